//! The worker on a real store, with a destination whose patience is short enough to test.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use deskwire_store::steps::node::Sweep;
use deskwire_store::{Backend, Lease, Role, Rules, SqliteStore};

use super::*;

struct AlwaysDown(Arc<AtomicUsize>);

impl Destination for AlwaysDown {
    const QUEUE: Queue = Queue::EngineerLog;
    const LONGEST_BACKOFF: Duration = SHORTEST_BACKOFF;
    const GIVE_UP_AFTER: Duration = Duration::from_secs(2);

    async fn attempt(&self, _: &[Job]) -> Attempt {
        self.0.fetch_add(1, Ordering::Relaxed);
        Attempt::Failed("down".into())
    }
}

#[tokio::test]
async fn a_job_that_keeps_failing_is_given_up_on_and_counted() {
    let directory = tempfile::tempdir().unwrap();
    let rules = Rules::default();
    let store = Store::new(Backend::Sqlite(SqliteStore::open(&directory.path().join("db")).unwrap()), "sc", rules);
    let lease = Lease::acquire(&store, Role::Engineer).await.unwrap();
    store.run(&Sweep).await.unwrap();
    let attempts = Arc::new(AtomicUsize::new(0));
    tokio::spawn(work(store.clone(), AlwaysDown(attempts.clone()), CancellationToken::new()));

    let emptied = async {
        while store.run(&ClaimJobs { queue: Queue::EngineerLog, limit: 1 }).await.map_or(1, |claimed| claimed.depth) > 0
        {
            sleep(POLL_INTERVAL).await;
        }
    };
    tokio::select! {
        emptied = tokio::time::timeout(Duration::from_secs(30), emptied) => emptied.unwrap(),
        lost = lease.keep(|| {}) => panic!("{lost}"),
    }
    assert!((1..=2).contains(&attempts.load(Ordering::Relaxed)));
    assert!(METRICS.render().contains(r#"deskwire_outbox_jobs_total{outcome="given_up",queue="engineer-log"} 1"#));
}

/// Takes no more than `SMALLEST_BATCH` jobs at once, and counts those.
struct Narrow(Arc<AtomicUsize>);

impl Destination for Narrow {
    const QUEUE: Queue = Queue::EngineerLog;
    const BATCH: usize = 2 * SMALLEST_BATCH;
    const LONGEST_BACKOFF: Duration = SHORTEST_BACKOFF;
    const GIVE_UP_AFTER: Duration = Duration::MAX;

    async fn attempt(&self, jobs: &[Job]) -> Attempt {
        if jobs.len() > SMALLEST_BATCH {
            return Attempt::Failed("too many".into());
        }
        self.0.fetch_add(jobs.len(), Ordering::Relaxed);
        Attempt::Settled(Outcome::Done)
    }
}

#[tokio::test]
async fn a_batch_that_is_too_large_for_its_destination_is_split() {
    let directory = tempfile::tempdir().unwrap();
    let backend = Backend::Sqlite(SqliteStore::open(&directory.path().join("db")).unwrap());
    let store = Store::new(backend, "sc", Rules::default());
    let lease = Lease::acquire(&store, Role::Engineer).await.unwrap();
    for _ in 0..Narrow::BATCH {
        store.run(&Sweep).await.unwrap();
    }
    let taken = Arc::new(AtomicUsize::new(0));
    tokio::spawn(work(store, Narrow(taken.clone()), CancellationToken::new()));

    let all_taken = async {
        while taken.load(Ordering::Relaxed) < Narrow::BATCH {
            sleep(POLL_INTERVAL).await;
        }
    };
    tokio::select! {
        all_taken = tokio::time::timeout(Duration::from_secs(30), all_taken) => all_taken.unwrap(),
        lost = lease.keep(|| {}) => panic!("{lost}"),
    }
}

#[test]
fn backoff_grows_with_age_between_its_bounds() {
    let seconds = |age| backoff(Duration::from_secs(age), Duration::from_secs(60)).as_secs();
    assert_eq!((seconds(0), seconds(3000)), (1, 60));
    assert!((10..20).contains(&seconds(40)));
}
