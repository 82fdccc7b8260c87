//! Slows down whoever guesses tokens. Only failed logins count, so a crowd behind one address is not held up.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use ipnet::IpNet;

use crate::allowance::{Allowance, network};
use crate::turns::{Turn, Turns};

/// An address and the uid that it tries.
type Pair = (IpNet, Box<str>);

pub struct Guesses {
    at_account: Allowance<Pair>,
    at_any: Allowance<IpNet>,
}

impl Default for Guesses {
    fn default() -> Self {
        Self {
            at_account: Allowance::new(10, Duration::from_secs(1)),
            at_any: Allowance::new(200, Duration::from_millis(50)),
        }
    }
}

impl Guesses {
    /// How long this login must wait, if at all.
    pub fn wait(&self, address: IpAddr, uid: &str, now: Instant) -> Option<Duration> {
        let network = network(address);
        self.at_account.wait(&(network, uid.into()), now).max(self.at_any.wait(&network, now))
    }

    /// A proxy's own address stands for all its clients, so it is never barred as a whole.
    pub fn failed(&mut self, address: IpAddr, is_proxy: bool, uid: &str, now: Instant) {
        self.at_account.charge((network(address), uid.into()), now);
        if !is_proxy {
            self.at_any.charge(network(address), now);
        }
    }
}

/// One address's logins to one account take turns, so that each is judged by the failures of all before it. Charging
/// them in advance would refuse a burst of good ones.
pub struct Logins(Turns<Pair>);

impl Default for Logins {
    fn default() -> Self {
        Self(Turns::new(1))
    }
}

impl Logins {
    pub async fn take(&self, address: IpAddr, uid: &str) -> Turn<Pair> {
        self.0.take((network(address), uid.into())).await
    }
}

#[test]
fn ten_failures_are_free_and_then_one_a_second() {
    let (mut guesses, now) = (Guesses::default(), Instant::now());
    let [guesser, neighbour, stranger] = ["2001:db8::1", "2001:db8::2", "2001:db8:1::1"].map(|ip| ip.parse().unwrap());
    for _ in 0..10 {
        assert_eq!(guesses.wait(guesser, "C1", now), None);
        guesses.failed(guesser, false, "C1", now);
    }
    let second = Duration::from_secs(1);
    assert_eq!(guesses.wait(neighbour, "C1", now), Some(second));
    assert_eq!(guesses.wait(guesser, "C1", now + second), None);
    assert_eq!((guesses.wait(guesser, "C2", now), guesses.wait(stranger, "C1", now)), (None, None));
}
