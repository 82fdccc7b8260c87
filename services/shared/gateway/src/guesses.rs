//! Slows down whoever guesses tokens. Only failed logins count, so a crowd behind one address is not held up.

use std::hash::Hash;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use hashlink::LruCache;
use ipnet::IpNet;

/// Beyond this many addresses, or pairs of address and uid, those that failed longest ago are forgotten.
const REMEMBERED: usize = 16_384;

pub struct Guesses {
    at_account: Failures<(IpNet, Box<str>)>,
    at_any: Failures<IpNet>,
}

impl Default for Guesses {
    fn default() -> Self {
        Self {
            at_account: Failures::new(10, Duration::from_secs(1)),
            at_any: Failures::new(200, Duration::from_millis(50)),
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
        self.at_account.add((network(address), uid.into()), now);
        if !is_proxy {
            self.at_any.add(network(address), now);
        }
    }
}

/// One IPv6 subscriber has a whole /64.
fn network(address: IpAddr) -> IpNet {
    IpNet::new_assert(address, if address.is_ipv4() { 32 } else { 64 }).trunc()
}

/// Not a `governor` limiter, which cannot be asked without being charged.
struct Failures<K> {
    free: u32,
    each: Duration,
    paid_off: LruCache<K, Instant>,
}

impl<K: Eq + Hash> Failures<K> {
    fn new(free: u32, each: Duration) -> Self {
        Self { free, each, paid_off: LruCache::new(REMEMBERED) }
    }

    fn wait(&self, key: &K, now: Instant) -> Option<Duration> {
        let debt = self.paid_off.peek(key)?.saturating_duration_since(now);
        debt.checked_sub(self.each * (self.free - 1)).filter(|wait| !wait.is_zero())
    }

    fn add(&mut self, key: K, now: Instant) {
        let paid_off = self.paid_off.peek(&key).map_or(now, |&paid_off| paid_off.max(now));
        self.paid_off.insert(key, paid_off + self.each);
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
