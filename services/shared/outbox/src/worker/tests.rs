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

#[test]
fn backoff_grows_with_age_between_its_bounds() {
    let seconds = |age| backoff(Duration::from_secs(age), Duration::from_secs(60)).as_secs();
    assert_eq!((seconds(0), seconds(3000)), (1, 60));
    assert!((10..20).contains(&seconds(40)));
}
