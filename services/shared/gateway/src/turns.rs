//! A bound on how many do one thing at once, for each key. Only keys that are in use take memory.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

#[derive(Clone)]
pub struct Turns<K> {
    at_once: usize,
    lines: Arc<Mutex<HashMap<K, Arc<Semaphore>>>>,
}

/// Dropping it lets the next in its line go.
pub struct Turn<K: Eq + Hash> {
    turns: Turns<K>,
    key: K,
    permit: Option<OwnedSemaphorePermit>,
}

impl<K: Clone + Eq + Hash> Turns<K> {
    pub fn new(at_once: usize) -> Self {
        Self { at_once, lines: Arc::default() }
    }

    pub async fn take(&self, key: K) -> Turn<K> {
        // Made first, so that one who stops waiting also clears the line away.
        let mut turn = Turn { turns: self.clone(), key: key.clone(), permit: None };
        let line = self.lines.lock().entry(key).or_insert_with(|| Semaphore::new(self.at_once).into()).clone();
        turn.permit = line.acquire_owned().await.ok();
        turn
    }
}

impl<K: Eq + Hash> Drop for Turn<K> {
    fn drop(&mut self) {
        self.permit = None;
        let mut lines = self.turns.lines.lock();
        if lines.get(&self.key).is_some_and(|line| Arc::strong_count(line) == 1) {
            lines.remove(&self.key);
        }
    }
}

#[test]
fn only_the_same_key_waits_and_no_line_outlives_its_turns() {
    use futures_util::FutureExt;
    let turns = Turns::new(1);
    let first = turns.take("C1").now_or_never().unwrap();
    let mut second = Box::pin(turns.take("C1"));
    assert!(second.as_mut().now_or_never().is_none());
    assert!(turns.take("C2").now_or_never().is_some());
    drop(first);
    drop(second);
    assert!(turns.lines.lock().is_empty());
}
