//! Lets a reader wait until a worker has done all that its queue has now.

use std::sync::Arc;

use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Progress(Arc<Rounds>);

/// Each wait starts a round.
#[derive(Default)]
struct Rounds {
    asked: watch::Sender<u64>,
    done: watch::Sender<u64>,
}

impl Progress {
    /// Wakes the worker. It has no time limit.
    pub async fn caught_up(&self) {
        let mut round = 0;
        self.0.asked.send_modify(|asked| (*asked, round) = (*asked + 1, *asked + 1));
        let _ = self.0.done.subscribe().wait_for(|&done| done >= round).await;
    }

    /// The worker reads this before it looks at its queue, and finishes it once all that it found there is done.
    pub fn latest_round(&self) -> u64 {
        *self.0.asked.borrow()
    }

    pub fn finish(&self, round: u64) {
        self.0.done.send_replace(round);
    }

    pub(crate) async fn awaited(&self) {
        let done = *self.0.done.borrow();
        let _ = self.0.asked.subscribe().wait_for(|&asked| asked > done).await;
    }
}
