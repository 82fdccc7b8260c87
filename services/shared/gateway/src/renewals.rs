//! Remembers whose receipts were lately given another day in the store, since doing that at each send is costly.

use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use parking_lot::Mutex;

/// Within the quarter of an hour that the store allows.
const MEMORY: Duration = Duration::from_mins(10);
const MOST_PAIRS: usize = 100_000;

/// A sender and a recipient, hashed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pair(u64);

pub struct Renewals(Mutex<(HashSet<Pair>, Instant)>);

impl Renewals {
    pub fn new(now: Instant) -> Self {
        Self(Mutex::new((HashSet::default(), now)))
    }

    /// The pair, if its receipts need renewing.
    pub fn due(&self, from: &str, to: &str, now: Instant) -> Option<Pair> {
        let (renewed, since) = &mut *self.0.lock();
        if now - *since > MEMORY || renewed.len() >= MOST_PAIRS {
            renewed.clear();
            *since = now;
        }
        Some(Pair(renewed.hasher().hash_one((from, to)))).filter(|pair| !renewed.contains(pair))
    }

    pub fn done(&self, pair: Pair) {
        self.0.lock().0.insert(pair);
    }
}

#[test]
fn a_pair_is_due_until_it_is_renewed_and_again_later() {
    let now = Instant::now();
    let renewals = Renewals::new(now);
    assert!(renewals.due("C1", "alice", now).is_some());
    renewals.done(renewals.due("C1", "alice", now).unwrap());
    assert!(renewals.due("C1", "alice", now + MEMORY).is_none());
    assert!(renewals.due("alice", "C1", now).is_some());
    assert!(renewals.due("C1", "alice", now + MEMORY + Duration::from_secs(1)).is_some());
}
