//! Waiting on conditions.

use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};

/// The limit on a wait for which the product promises no time. Generous, because only a failing test uses it up.
pub const PATIENCE: Duration = Duration::from_secs(20);

const POLL: Duration = Duration::from_millis(25);

/// Polls until `holds` is true.
pub async fn eventually(what: &str, holds: impl AsyncFnMut() -> bool) {
    within(PATIENCE, what, holds).await;
}

/// Polls until `holds` is true. Only a poll begun after `limit` can fail, so a stall of the test itself never does.
pub async fn within(limit: Duration, what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + limit;
    loop {
        let last_chance = Instant::now() >= deadline;
        if holds().await {
            return;
        }
        assert!(!last_chance, "not within {limit:?}: {what}");
        sleep(POLL).await;
    }
}

/// Awaits something that must not hang.
pub async fn in_time<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("not within {PATIENCE:?}: {what}"))
}
