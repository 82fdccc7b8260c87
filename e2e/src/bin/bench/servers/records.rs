//! The SQL database of a deployment that keeps a history.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use deskwire_e2e::{MariaDb, Sandbox};
use serde_json::{Value, json};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, SqliteConnection};

#[derive(Clone, Copy)]
pub enum Sql {
    MariaDb,
    Sqlite,
}

/// Either kind works on the servers' core.
pub enum Records {
    MariaDb(Box<MariaDb>),
    Sqlite(PathBuf),
}

impl Records {
    pub async fn start(sql: Sql, sandbox: &Arc<Sandbox>) -> Self {
        match sql {
            Sql::MariaDb => Self::MariaDb(MariaDb::start_full_size(sandbox).await.into()),
            Sql::Sqlite => Self::Sqlite(sandbox.directory("records").join("records.db")),
        }
    }

    pub fn settings(&self) -> Value {
        let url = match self {
            Self::MariaDb(database) => database.url(),
            Self::Sqlite(file) => format!("sqlite://{}", file.display()),
        };
        json!({ "history": true, "db_url": url })
    }

    pub fn process(&self) -> Option<(&'static str, u32)> {
        match self {
            Self::MariaDb(database) => Some(("MariaDB", database.server.pid())),
            Self::Sqlite(_) => None,
        }
    }

    /// A table with the column `seq`, from 0 to below `count`.
    pub fn series(&self, count: u64) -> String {
        let last = count - 1;
        match self {
            Self::MariaDb(_) => format!("seq_0_to_{last}"),
            Self::Sqlite(_) => {
                format!(
                    "(WITH n(seq) AS (SELECT 0 UNION ALL SELECT seq + 1 FROM n WHERE seq < {last}) SELECT seq FROM n)"
                )
            }
        }
    }

    /// Runs a large `INSERT` into an empty table, in the database's fastest way.
    pub async fn load(&self, insert: &str) -> anyhow::Result<()> {
        match self {
            Self::MariaDb(database) => {
                database.execute(&format!("SET unique_checks = 0, foreign_key_checks = 0; {insert}")).await;
            }
            Self::Sqlite(file) => {
                let sql = format!("PRAGMA cache_size = -262144; {insert}; PRAGMA wal_checkpoint(TRUNCATE)");
                sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut open(file).await?).await?;
            }
        }
        Ok(())
    }

    pub async fn count_messages(&self) -> anyhow::Result<u64> {
        let sql = "SELECT count(*) FROM deskwire_messages";
        let count: i64 = match self {
            Self::MariaDb(database) => sqlx::query_scalar(sql).fetch_one(&mut database.connect().await).await?,
            Self::Sqlite(file) => sqlx::query_scalar(sql).fetch_one(&mut open(file).await?).await?,
        };
        Ok(count.try_into()?)
    }
}

async fn open(file: &Path) -> sqlx::Result<SqliteConnection> {
    SqliteConnectOptions::new().filename(file).connect().await
}
