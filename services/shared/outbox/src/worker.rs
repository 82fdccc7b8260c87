//! Claims jobs, has a destination attempt them, and settles them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use deskwire_store::Store;
use deskwire_store::steps::outbox::{ClaimJobs, Claimed, Job, Outcome, Queue, SettleJobs};
use deskwire_telemetry::metrics::{Label, METRICS};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

/// How long an idle worker waits before it looks again.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// Attempts under way at once, in a queue that keeps no order.
const AT_ONCE: usize = 64;
const SHORTEST_BACKOFF: Duration = Duration::from_secs(1);

pub enum Attempt {
    Settled(Outcome),
    /// Worth trying again. The cause goes to the log, so it holds no message text.
    Failed(String),
    /// It will never work.
    Refused(String),
}

pub trait Destination: Send + Sync + 'static {
    const QUEUE: Queue;
    /// Jobs in one attempt, for an ordered queue.
    const BATCH: usize = 1;
    const LONGEST_BACKOFF: Duration;
    const GIVE_UP_AFTER: Duration;

    /// Must end within 10 s.
    fn attempt(&self, jobs: &[Job]) -> impl Future<Output = Attempt> + Send;
}

/// Works until `finish`, and then for as long as an ordered queue has jobs that succeed. What is left stays stored.
pub async fn work<D: Destination>(store: Store, destination: D, finish: CancellationToken) {
    let worker = Worker { store, destination, failing: AtomicBool::new(false) };
    if D::QUEUE.is_ordered() { worker.work_in_order(&finish).await } else { worker.work_side_by_side(&finish).await }
}

struct Worker<D> {
    store: Store,
    destination: D,
    /// An outage is logged once, and not at each attempt.
    failing: AtomicBool,
}

impl<D: Destination> Worker<D> {
    async fn work_in_order(&self, finish: &CancellationToken) {
        loop {
            let finishing = finish.is_cancelled();
            let jobs = self.claim(D::BATCH).await;
            let pause = if jobs.is_empty() { Some(POLL_INTERVAL) } else { self.process(jobs).await };
            match pause {
                Some(_) if finishing => return,
                Some(pause) => drop(finish.run_until_cancelled(sleep(pause)).await),
                None => {}
            }
        }
    }

    async fn work_side_by_side(&self, finish: &CancellationToken) {
        let mut attempts = FuturesUnordered::new();
        while !finish.is_cancelled() {
            let room = AT_ONCE - attempts.len();
            let jobs = if room > 0 { self.claim(room).await } else { Vec::new() };
            attempts.extend(jobs.into_iter().map(|job| self.process(vec![job])));
            let half_are_done = async {
                while attempts.next().await.is_some() {
                    if attempts.len() <= AT_ONCE / 2 {
                        return;
                    }
                }
                std::future::pending().await
            };
            let _ = finish.run_until_cancelled(tokio::time::timeout(POLL_INTERVAL, half_are_done)).await;
        }
        attempts.count().await;
    }

    /// Nothing while the store is away.
    async fn claim(&self, limit: usize) -> Vec<Job> {
        let Ok(Claimed { jobs, depth, dropped }) = self.store.run(&ClaimJobs { queue: D::QUEUE, limit }).await else {
            return Vec::new();
        };
        let queue = [Label::new("queue", D::QUEUE.name())];
        METRICS.outbox_depth.record(depth, &queue);
        if depth == 0 || !jobs.is_empty() {
            METRICS.outbox_age.record(jobs.iter().map(|job| job.age).max().unwrap_or_default().as_secs_f64(), &queue);
        }
        if dropped > 0 {
            self.give_up(dropped, "the queue was full");
        }
        jobs
    }

    /// Gives the pause before these jobs are worth attempting again, if they are still there.
    async fn process(&self, jobs: Vec<Job>) -> Option<Duration> {
        let (age, count) = (jobs[0].age, jobs.len() as u64);
        let attempt = match age < D::GIVE_UP_AFTER {
            true => self.destination.attempt(&jobs).await,
            false => Attempt::Refused(format!("not done within {} minutes", D::GIVE_UP_AFTER.as_secs() / 60)),
        };
        let outcome = match attempt {
            Attempt::Settled(outcome) => {
                if self.failing.swap(false, Ordering::Relaxed) {
                    tracing::info!(queue = D::QUEUE.name(), "the outbox is moving again");
                }
                self.count("done", count);
                outcome
            }
            Attempt::Refused(cause) => self.give_up(count, &cause),
            Attempt::Failed(cause) => {
                if !self.failing.swap(true, Ordering::Relaxed) {
                    tracing::warn!(queue = D::QUEUE.name(), cause, "an outbox job failed, and will be tried again");
                }
                self.count("retried", count);
                Outcome::RetryAfter(backoff(age, D::LONGEST_BACKOFF))
            }
        };
        match (self.store.run(&SettleJobs { queue: D::QUEUE, jobs: &jobs, outcome: &outcome }).await, outcome) {
            (_, Outcome::RetryAfter(pause)) => Some(pause),
            (settled, _) => settled.err().map(|_| SHORTEST_BACKOFF),
        }
    }

    fn give_up(&self, jobs: u64, cause: &str) -> Outcome {
        tracing::warn!(queue = D::QUEUE.name(), jobs, cause, "gave up on outbox jobs");
        self.count("given_up", jobs);
        Outcome::GivenUp
    }

    fn count(&self, outcome: &'static str, jobs: u64) {
        METRICS.outbox_jobs.add(jobs, &[Label::new("queue", D::QUEUE.name()), Label::new("outcome", outcome)]);
    }
}

/// Grows with a job's age, which unlike a count of attempts needs no storing.
fn backoff(age: Duration, longest: Duration) -> Duration {
    age.mul_f64(rand::random_range(0.25..0.5)).clamp(SHORTEST_BACKOFF, longest)
}

#[cfg(test)]
mod tests;
