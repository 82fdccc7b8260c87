//! A row for each engineer session. Each job carries its whole row, so doing jobs again in order changes nothing.

use std::sync::Arc;
use std::time::Duration;

use deskwire_outbox::{Attempt, Destination, Progress};
use deskwire_schemas::store::SessionRecord;
use deskwire_schemas::v1::{EngineerSession, Platform};
use deskwire_store::steps::outbox::{Job, LogEntry, Queue};

use super::RecordSettings;
use super::database::{Database, Value, text};
use super::migrations::Schema;
use super::pool::{self, Pool};

const COLUMNS: &str = "session_id, uid, platform, address, server_id, term, login_at, logout_at, duration_ms, reason";

#[derive(Clone)]
pub struct EngineerLog {
    table: Arc<str>,
    pub pool: Arc<Pool>,
    progress: Progress,
}

impl Destination for EngineerLog {
    const QUEUE: Queue = Queue::EngineerLog;
    const BATCH: usize = 256;
    const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
    const GIVE_UP_AFTER: Duration = Duration::MAX;

    async fn attempt(&self, jobs: &[Job]) -> Attempt {
        pool::attempt(self.write(jobs)).await
    }

    fn progress(&self) -> Progress {
        self.progress.clone()
    }
}

impl EngineerLog {
    pub fn new(RecordSettings { address, table, .. }: &RecordSettings) -> Self {
        let pool = Pool::new(address.clone(), Schema::engineer_log(table), 1);
        Self { table: table.as_str().into(), pool, progress: Progress::default() }
    }

    pub async fn sessions_of(&self, uid: &str) -> anyhow::Result<Vec<EngineerSession>> {
        let mut database = self.pool.borrow().await?;
        let table = &self.table;
        let sql =
            format!("SELECT platform, address, login_at, logout_at FROM `{table}` WHERE uid = ? ORDER BY login_at");
        type Columns = (Vec<u8>, Vec<u8>, i64, Option<i64>);
        let rows: Vec<Columns> = database.rows(&sql, &[uid.into()]).await?;
        database.give_back();
        let sessions = rows.into_iter().map(|(platform, address, login_at, logout_at)| EngineerSession {
            platform: Platform::from_str_name(&text(platform)).unwrap_or_default().into(),
            address: text(address),
            login_at: login_at as u64,
            logout_at: logout_at.unwrap_or_default() as u64,
        });
        Ok(sessions.collect())
    }

    async fn write(&self, jobs: &[Job]) -> anyhow::Result<()> {
        let (mut database, mut rows) = (self.pool.borrow().await?, Vec::new());
        for job in jobs {
            match job.log_entry() {
                Some(LogEntry::Row { term, record }) => rows.push((term, record)),
                Some(LogEntry::Sweep { term, at }) => {
                    self.replace(&mut database, &std::mem::take(&mut rows)).await?;
                    self.close_rows_before(&mut database, term, at).await?;
                }
                Some(LogEntry::Erase { uid }) => {
                    rows.retain(|(_, record)| record.uid != uid);
                    database.run(&format!("DELETE FROM `{}` WHERE uid = ?", self.table), &[(&*uid).into()]).await?;
                }
                None => tracing::error!(job = job.id, "skipped an entry of the engineer log that cannot be read"),
            }
        }
        self.replace(&mut database, &rows).await?;
        database.give_back();
        Ok(())
    }

    async fn replace(&self, database: &mut Database, rows: &[(u64, SessionRecord)]) -> sqlx::Result<()> {
        let rows: Vec<_> = rows.iter().map(|(term, record)| row(*term, record)).collect();
        database.insert(&format!("REPLACE INTO `{}` ({COLUMNS})", self.table), &rows, "").await
    }

    /// `at` is the last sign of life, so it may be just before a login.
    async fn close_rows_before(&self, database: &mut Database, term: u64, at: u64) -> sqlx::Result<()> {
        let logout_at = "CASE WHEN ? > login_at THEN ? ELSE login_at END";
        let sql = format!(
            "UPDATE `{}` SET logout_at = {logout_at}, duration_ms = {logout_at} - login_at, reason = 'crash'
             WHERE logout_at IS NULL AND term < ?",
            self.table
        );
        database.run(&sql, &[at, at, at, at, term].map(Value::from)).await
    }
}

fn row(term: u64, record: &SessionRecord) -> [Value<'_>; 10] {
    let logout_at = (record.logout_at > 0).then(|| record.logout_at.max(record.login_at) as i64);
    [
        record.session_id.as_str().into(),
        record.uid.as_str().into(),
        record.platform().as_str_name().into(),
        record.address.as_str().into(),
        record.server_id.as_str().into(),
        term.into(),
        record.login_at.into(),
        Value::Number(logout_at),
        Value::Number(logout_at.map(|at| at - record.login_at as i64)),
        Value::Text(logout_at.map(|_| record.reason.as_str())),
    ]
}
