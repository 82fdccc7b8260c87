//! A row for each engineer session. Each job carries its whole row, so doing jobs again in order changes nothing.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use deskwire_outbox::{Attempt, Destination};
use deskwire_schemas::store::SessionRecord;
use deskwire_store::steps::outbox::{Job, LogEntry, Outcome, Queue};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::RecordSettings;
use super::database::{Database, Value};
use super::migrations::migrate;

/// A link that hangs for this long is replaced.
const TIMEOUT: Duration = Duration::from_secs(8);
const COLUMNS: &str = "session_id, uid, platform, address, server_id, term, login_at, logout_at, duration_ms, reason";

#[derive(Clone)]
pub struct EngineerLog {
    settings: Arc<RecordSettings>,
    /// Taken out for each use and put back only after a success, so that any fault ends in a new connection.
    connection: Arc<Mutex<Option<Database>>>,
}

impl Destination for EngineerLog {
    const QUEUE: Queue = Queue::EngineerLog;
    const BATCH: usize = 256;
    const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
    const GIVE_UP_AFTER: Duration = Duration::MAX;

    async fn attempt(&self, jobs: &[Job]) -> Attempt {
        match timeout(TIMEOUT, self.write(jobs)).await {
            Ok(Ok(())) => Attempt::Settled(Outcome::Done),
            Ok(Err(error)) => Attempt::Failed(format!("{error:#}")),
            Err(_) => Attempt::Failed(format!("the database did not answer in {TIMEOUT:?}")),
        }
    }
}

impl EngineerLog {
    pub fn new(settings: RecordSettings) -> Self {
        Self { settings: settings.into(), connection: Arc::default() }
    }

    pub async fn keep_alive(self) {
        loop {
            sleep(self.settings.keepalive).await;
            let mut slot = self.connection.lock().await;
            if let Some(mut database) = slot.take()
                && let Ok(Ok(())) = timeout(TIMEOUT, database.ping()).await
            {
                *slot = Some(database);
            }
        }
    }

    async fn write(&self, jobs: &[Job]) -> anyhow::Result<()> {
        let mut slot = self.connection.lock().await;
        let mut database = match slot.take() {
            Some(database) => database,
            None => self.connect().await?,
        };
        let mut rows = Vec::new();
        for job in jobs {
            match job.log_entry() {
                Some(LogEntry::Row { term, record }) => rows.push((term, record)),
                Some(LogEntry::Sweep { term, at }) => {
                    self.replace(&mut database, &std::mem::take(&mut rows)).await?;
                    self.close_rows_before(&mut database, term, at).await?;
                }
                None => tracing::error!(job = job.id, "skipped an entry of the engineer log that cannot be read"),
            }
        }
        self.replace(&mut database, &rows).await?;
        *slot = Some(database);
        Ok(())
    }

    async fn connect(&self) -> anyhow::Result<Database> {
        let mut database = Database::connect(&self.settings.address).await.context("cannot connect to the database")?;
        migrate(&mut database, &self.settings.table).await?;
        Ok(database)
    }

    async fn replace(&self, database: &mut Database, rows: &[(u64, SessionRecord)]) -> sqlx::Result<()> {
        if !rows.is_empty() {
            let placeholders = vec!["(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"; rows.len()].join(", ");
            let values: Vec<_> = rows.iter().flat_map(|(term, record)| row(*term, record)).collect();
            database
                .run(format!("REPLACE INTO `{}` ({COLUMNS}) VALUES {placeholders}", self.settings.table), &values)
                .await?;
        }
        Ok(())
    }

    /// `at` is the last sign of life, so it may be just before a login.
    async fn close_rows_before(&self, database: &mut Database, term: u64, at: u64) -> sqlx::Result<()> {
        let logout_at = "CASE WHEN ? > login_at THEN ? ELSE login_at END";
        let sql = format!(
            "UPDATE `{}` SET logout_at = {logout_at}, duration_ms = {logout_at} - login_at, reason = 'crash'
             WHERE logout_at IS NULL AND term < ?",
            self.settings.table
        );
        database.run(sql, &[at, at, at, at, term].map(Value::from)).await.map(drop)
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
