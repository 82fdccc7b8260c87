//! Slows down whoever guesses tokens. Only failed logins count, so a crowd behind one address is not held up.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ipnet::IpNet;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::allowance::{Allowance, network};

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
#[derive(Default)]
pub struct Turns {
    /// Only pairs that have a login under way, so the seats bound it.
    lines: Mutex<HashMap<Pair, Arc<Semaphore>>>,
}

/// Dropping it lets the next login go.
pub struct Turn<'a> {
    turns: &'a Turns,
    pair: Pair,
    permit: Option<OwnedSemaphorePermit>,
}

impl Turns {
    pub async fn take(&self, address: IpAddr, uid: &str) -> Turn<'_> {
        // Made first, so that a login that stops waiting also clears its line away.
        let mut turn = Turn { turns: self, pair: (network(address), uid.into()), permit: None };
        let line = self.lines.lock().entry(turn.pair.clone()).or_insert_with(|| Semaphore::new(1).into()).clone();
        turn.permit = line.acquire_owned().await.ok();
        turn
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.permit = None;
        let mut lines = self.turns.lines.lock();
        if lines.get(&self.pair).is_some_and(|line| Arc::strong_count(line) == 1) {
            lines.remove(&self.pair);
        }
    }
}

#[test]
fn only_the_same_pair_waits_and_no_line_outlives_its_logins() {
    use futures_util::FutureExt;
    let (turns, address) = (Turns::default(), IpAddr::from([192, 0, 2, 1]));
    let first = turns.take(address, "C1").now_or_never().unwrap();
    let mut second = Box::pin(turns.take(address, "C1"));
    assert!(second.as_mut().now_or_never().is_none());
    assert!(turns.take(address, "C2").now_or_never().is_some());
    drop(first);
    drop(second);
    assert!(turns.lines.lock().is_empty());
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
