//! A connection to a site's SQL database.

use deskwire_e2e::eventually;
use sqlx::{MySqlConnection, SqliteConnection};

pub enum Records {
    MariaDb(MySqlConnection),
    Sqlite(SqliteConnection),
}

/// A session's uid, address and time of login, and why it ended.
pub type Row = (String, String, i64, String);

impl Records {
    /// Keeps the ServiceCenter's rows in the outbox until this is dropped. Reading goes on.
    pub async fn hold_up_writes(&mut self) {
        match self {
            Self::MariaDb(sql) => drop(sqlx::raw_sql("LOCK TABLES engineer_log READ").execute(sql).await.unwrap()),
            Self::Sqlite(sql) => drop(sqlx::raw_sql("BEGIN IMMEDIATE").execute(sql).await.unwrap()),
        }
    }

    /// Waits until this many sessions have ended, and gives those in the order of login.
    pub async fn ended_sessions(&mut self, count: usize) -> Vec<Row> {
        const QUERY: &str =
            "SELECT uid, address, login_at, reason FROM engineer_log WHERE logout_at IS NOT NULL ORDER BY login_at";
        type Columns = (Vec<u8>, Vec<u8>, i64, Vec<u8>);
        let mut rows: Vec<Columns> = Vec::new();
        eventually(&format!("the engineer log has {count} ended sessions"), async || {
            rows = match self {
                Self::MariaDb(sql) => sqlx::query_as(QUERY).fetch_all(sql).await.unwrap_or_default(),
                Self::Sqlite(sql) => sqlx::query_as(QUERY).fetch_all(sql).await.unwrap_or_default(),
            };
            rows.len() == count
        })
        .await;
        let text = |bytes| String::from_utf8(bytes).unwrap();
        rows.into_iter().map(|(uid, address, at, reason)| (text(uid), text(address), at, text(reason))).collect()
    }
}
