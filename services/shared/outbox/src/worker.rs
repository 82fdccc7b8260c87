//! Claims jobs, has a destination attempt them, and settles them.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use deskwire_store::Store;
use deskwire_store::steps::outbox::{ClaimJobs, Claimed, Job, Outcome, Queue, SettleJobs};
use deskwire_telemetry::metrics::{Label, METRICS};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::Progress;

/// How long a worker that has done all there was waits before it looks again.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// Attempts under way at once, in a queue that keeps no order.
const AT_ONCE: usize = 64;
/// Of the largest messages, this is 1 MiB.
const SMALLEST_BATCH: usize = 16;
const SHORTEST_BACKOFF: Duration = Duration::from_secs(1);

pub enum Attempt {
    Settled(Outcome),
    /// What became of single jobs of an ordered queue, by id. The others stay, and the destination paces their retries.
    Each(Vec<(u64, Attempt)>),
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

    /// In a queue that keeps no order it must end within 10 s, or another worker takes the job.
    fn attempt(&self, jobs: &[Job]) -> impl Future<Output = Attempt> + Send;

    /// What the worker of an ordered queue reports to.
    fn progress(&self) -> Progress {
        Progress::default()
    }
}

/// Works until `finish`, and then for as long as an ordered queue has jobs that succeed. What is left stays stored.
pub async fn work<D: Destination>(store: Store, destination: D, finish: CancellationToken) {
    let worker = Worker { store, destination, failing: AtomicBool::new(false), batch: D::BATCH.into() };
    if D::QUEUE.is_ordered() { worker.work_in_order(&finish).await } else { worker.work_side_by_side(&finish).await }
}

struct Worker<D> {
    store: Store,
    destination: D,
    /// An outage is logged once, and not at each attempt.
    failing: AtomicBool,
    /// Halved at each failure and doubled at each success, since a slow link may never carry a whole one in time.
    batch: AtomicUsize,
}

impl<D: Destination> Worker<D> {
    async fn work_in_order(&self, finish: &CancellationToken) {
        let progress = self.destination.progress();
        // A round of `progress`, and how many jobs are left of those that were queued when it began.
        let mut goal = None;
        loop {
            let (finishing, round) = (finish.is_cancelled(), progress.latest_round());
            match self.work_off_some().await {
                Ok((done, depth)) => {
                    let (round, left) = goal.filter(|_| done < depth).unwrap_or((round, depth));
                    goal = (left > done).then(|| (round, left - done));
                    if goal.is_none() {
                        progress.finish(round);
                    }
                    if done == depth && finishing {
                        return;
                    } else if done == depth {
                        let _ = finish.run_until_cancelled(timeout(POLL_INTERVAL, progress.awaited())).await;
                    }
                }
                Err(_) if finishing => return,
                Err(pause) => drop(finish.run_until_cancelled(sleep(pause)).await),
            }
        }
    }

    /// Gives how many jobs it settled and how many there were, or how long to pause.
    async fn work_off_some(&self) -> Result<(u64, u64), Duration> {
        let Some(Claimed { mut jobs, depth, .. }) = self.claim(self.batch.load(Ordering::Relaxed)).await else {
            self.resize_batch(true);
            return Err(POLL_INTERVAL);
        };
        // Those that are given up on take no younger ones with them.
        let overdue = jobs.iter().take_while(|job| job.age >= D::GIVE_UP_AFTER).count();
        if overdue > 0 {
            jobs.truncate(overdue);
        }
        Ok((if jobs.is_empty() { 0 } else { self.process(jobs).await? }, depth))
    }

    async fn work_side_by_side(&self, finish: &CancellationToken) {
        let mut attempts = FuturesUnordered::new();
        while !finish.is_cancelled() {
            let room = AT_ONCE - attempts.len();
            let claimed = if room > 0 { self.claim(room).await } else { None };
            attempts.extend(claimed.into_iter().flat_map(|claimed| claimed.jobs).map(|job| self.process(vec![job])));
            let half_are_done = async {
                while attempts.next().await.is_some() {
                    if attempts.len() <= AT_ONCE / 2 {
                        return;
                    }
                }
                std::future::pending().await
            };
            let _ = finish.run_until_cancelled(timeout(POLL_INTERVAL, half_are_done)).await;
        }
        attempts.count().await;
    }

    /// `None` while the store is away.
    async fn claim(&self, limit: usize) -> Option<Claimed> {
        let Claimed { jobs, depth, dropped } = self.store.run(&ClaimJobs { queue: D::QUEUE, limit }).await.ok()?;
        let queue = [Label::new("queue", D::QUEUE.name())];
        METRICS.outbox_depth.record(depth, &queue);
        if depth == 0 || !jobs.is_empty() {
            METRICS.outbox_age.record(jobs.iter().map(|job| job.age).max().unwrap_or_default().as_secs_f64(), &queue);
        }
        if dropped > 0 {
            self.give_up(dropped, "the queue was full");
        }
        Some(Claimed { jobs, depth, dropped })
    }

    /// Gives how many of the jobs have left the queue, or the pause before they are worth attempting again.
    async fn process(&self, jobs: Vec<Job>) -> Result<u64, Duration> {
        let (age, count) = (jobs[0].age, jobs.len() as u64);
        let attempt = match age < D::GIVE_UP_AFTER {
            true => self.destination.attempt(&jobs).await,
            false => Attempt::Refused(format!("not done within {} minutes", D::GIVE_UP_AFTER.as_secs() / 60)),
        };
        let outcome = self.judge(attempt, count, age);
        self.resize_batch(matches!(outcome, Outcome::RetryAfter(_)));
        let settled = match &outcome {
            Outcome::RetryAfter(pause) => Err(*pause),
            Outcome::Only(ids) if ids.is_empty() => return Err(POLL_INTERVAL),
            Outcome::Only(ids) => Ok(ids.len() as u64),
            _ => Ok(count),
        };
        let has_worked = settled == Ok(count) && !matches!(outcome, Outcome::GivenUp);
        if has_worked && self.failing.swap(false, Ordering::Relaxed) {
            tracing::info!(queue = D::QUEUE.name(), "the outbox is moving again");
        }
        let stored = self.store.run(&SettleJobs { queue: D::QUEUE, jobs: &jobs, outcome: &outcome }).await;
        settled.and_then(|count| stored.map(|()| count).map_err(|_| SHORTEST_BACKOFF))
    }

    fn resize_batch(&self, has_failed: bool) {
        let size = self.batch.load(Ordering::Relaxed);
        let size = if has_failed { size / 2 } else { size * 2 };
        self.batch.store(size.max(SMALLEST_BATCH).min(D::BATCH), Ordering::Relaxed);
    }

    /// Counts and logs an attempt at `count` jobs, and gives what the store is to do with them.
    fn judge(&self, attempt: Attempt, count: u64, age: Duration) -> Outcome {
        match attempt {
            Attempt::Settled(outcome) => {
                self.count("done", count);
                outcome
            }
            Attempt::Each(attempts) => {
                let outcomes = attempts.into_iter().map(|(id, attempt)| (id, self.judge(attempt, 1, age)));
                let settled = outcomes.filter(|(_, outcome)| !matches!(outcome, Outcome::RetryAfter(_)));
                Outcome::Only(settled.map(|(id, _)| id).collect())
            }
            Attempt::Refused(cause) => self.give_up(count, &cause),
            Attempt::Failed(cause) => {
                if !self.failing.swap(true, Ordering::Relaxed) {
                    tracing::warn!(queue = D::QUEUE.name(), cause, "an outbox job failed, and will be tried again");
                }
                self.count("retried", count);
                Outcome::RetryAfter(backoff(age, D::LONGEST_BACKOFF))
            }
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
pub(crate) fn backoff(age: Duration, longest: Duration) -> Duration {
    age.mul_f64(rand::random_range(0.25..0.5)).clamp(SHORTEST_BACKOFF, longest)
}

#[cfg(test)]
mod tests;
