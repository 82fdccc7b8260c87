//! Deletes what has outlived `history_retention_days`.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use deskwire_schemas::unix_ms;
use tokio::time::{sleep, timeout};

use super::pool::Pool;

const INTERVAL: Duration = Duration::from_secs(10 * 60);

pub async fn enforce(pool: Arc<Pool>, retention: Duration) {
    loop {
        // What a timeout cuts short goes on the next time.
        let cutoff = unix_ms(SystemTime::now() - retention);
        if let Ok(Err(error)) = timeout(INTERVAL, delete_before(&pool, cutoff)).await {
            tracing::warn!("cannot delete old history, and will try again: {error:#}");
        }
        sleep(INTERVAL).await;
    }
}

async fn delete_before(pool: &Pool, cutoff: u64) -> anyhow::Result<()> {
    let mut database = pool.borrow().await?;
    // A number is a time in microseconds.
    let older = (cutoff * 1000).into();
    database.delete_gradually("deskwire_messages", "number < ?", older).await?;
    database.delete_gradually("deskwire_tickets", &format!("number < ? AND closed_at < {cutoff}"), older).await?;
    let readers = "DELETE FROM deskwire_readers WHERE active_at < ? AND read_at < ?
        AND NOT EXISTS (SELECT 1 FROM deskwire_messages WHERE conversation = deskwire_readers.conversation)";
    database.run(readers, &[cutoff.into(), cutoff.into()]).await?;
    database.give_back();
    Ok(())
}
