//! Warns of a Redis that is set up to lose data.

use std::sync::atomic::{AtomicBool, Ordering};

use redis::InfoDict;
use redis::aio::MultiplexedConnection;

/// Once in a process. It asks `INFO`, because hosted servers often forbid `CONFIG`.
pub async fn check(connection: &mut MultiplexedConnection) {
    static CHECKED: AtomicBool = AtomicBool::new(false);
    let Ok(info) = redis::cmd("INFO").query_async::<InfoDict>(connection).await else { return };
    if CHECKED.swap(true, Ordering::Relaxed) {
        return;
    }
    if info.get("aof_enabled") == Some(0) {
        tracing::warn!("Redis has no append-only file, so its restart loses receipted messages; set `appendonly yes`");
    }
    if let Some(policy) = info.get::<String>("maxmemory_policy").filter(|policy| policy != "noeviction") {
        tracing::warn!(policy, "Redis may evict receipted messages and logins; set `maxmemory-policy noeviction`");
    }
}
