//! Warns of a Redis that is set up to lose data.

use std::sync::atomic::{AtomicBool, Ordering};

use redis::aio::MultiplexedConnection;
use redis::{InfoDict, RedisResult};

/// Once in a process. It asks `INFO`, because hosted servers often forbid `CONFIG`. Fails if that is
/// forbidden too, since the script then cannot tell when memory runs out.
pub async fn check(connection: &mut MultiplexedConnection) -> RedisResult<()> {
    static CHECKED: AtomicBool = AtomicBool::new(false);
    let info: InfoDict = redis::cmd("INFO").query_async(connection).await?;
    if CHECKED.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    if info.get("aof_enabled") == Some(0) {
        tracing::warn!("Redis has no append-only file, so its restart loses receipted messages; set `appendonly yes`");
    }
    if let Some(policy) = info.get::<String>("maxmemory_policy").filter(|policy| policy != "noeviction") {
        tracing::warn!(policy, "Redis may evict receipted messages and logins; set `maxmemory-policy noeviction`");
    }
    Ok(())
}
