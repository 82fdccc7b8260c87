//! A ServiceCenter with its database, on MariaDB or on SQLite, and a way to read the rows.

use std::path::{Path, PathBuf};

use deskwire_e2e::{Center, Infra, MariaDb, Node, Role, Sandbox, Standalone, eventually};
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, MySqlConnection, SqliteConnection};

use crate::support::*;

#[derive(Debug, PartialEq)]
pub struct Row {
    pub uid: String,
    pub platform: String,
    pub address: String,
    pub login_at: u64,
    pub logout_at: Option<u64>,
    pub duration_ms: Option<u64>,
    /// Empty while the session lasts.
    pub reason: String,
}

/// A ServiceCenter, and the database that it writes to.
pub struct Office {
    pub node: Node,
    pub engineers: Center,
    database: Database,
    pub table: &'static str,
    _infra: Option<Infra>,
}

enum Database {
    Maria(Box<MariaDb>),
    Sqlite(PathBuf),
}

impl Office {
    /// Not started. The node, the database and UTC are all hours apart.
    pub async fn on_mariadb() -> Self {
        let infra = Infra::start().await;
        let mariadb = MariaDb::start(&infra.sandbox).await;
        let mut node = infra.node(Role::ServiceCenter, "sc", mariadb.settings());
        node.command.env("TZ", "ICT-7");
        Self {
            engineers: node.center(),
            node,
            database: Database::Maria(mariadb.into()),
            table: "engineer_log",
            _infra: Some(infra),
        }
    }

    /// Not started.
    pub fn standalone() -> Self {
        let standalone = Standalone::on(&Sandbox::new(), json!({}));
        let (engineers, mut node) = (standalone.desk().sc, standalone.node);
        node.command.env("TZ", "ICT-7");
        let database = Database::Sqlite(node.directory().join("deskwire-data/records.db"));
        Self { node, engineers, database, table: "engineer_log", _infra: None }
    }

    pub fn mariadb(&mut self) -> &mut MariaDb {
        let Database::Maria(mariadb) = &mut self.database else { panic!("this office is on SQLite") };
        mariadb
    }

    pub async fn execute(&self, sql: &'static str) {
        match &self.database {
            Database::Maria(mariadb) => mariadb.execute(sql).await,
            Database::Sqlite(file) => drop(sqlx::raw_sql(sql).execute(&mut sqlite(file).await.unwrap()).await.unwrap()),
        }
    }

    /// In the order of login.
    pub async fn rows_where(&self, condition: &str) -> sqlx::Result<Vec<Row>> {
        type Columns = (Vec<u8>, Vec<u8>, Vec<u8>, i64, Option<i64>, Option<i64>, Option<Vec<u8>>);
        let columns = "uid, platform, address, login_at, logout_at, duration_ms, reason";
        let sql = AssertSqlSafe(format!("SELECT {columns} FROM {} WHERE {condition} ORDER BY login_at", self.table));
        let rows: Vec<Columns> = match &self.database {
            Database::Maria(mariadb) => {
                sqlx::query_as(sql).fetch_all(&mut MySqlConnection::connect(&mariadb.url()).await?).await?
            }
            Database::Sqlite(file) => sqlx::query_as(sql).fetch_all(&mut sqlite(file).await?).await?,
        };
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let row = |(uid, platform, address, login_at, logout_at, duration_ms, reason): Columns| Row {
            uid: text(uid),
            platform: text(platform),
            address: text(address),
            login_at: login_at as u64,
            logout_at: logout_at.map(|at| at as u64),
            duration_ms: duration_ms.map(|ms| ms as u64),
            reason: text(reason.unwrap_or_default()),
        };
        Ok(rows.into_iter().map(row).collect())
    }

    /// Waits until the table holds just these uids and reasons, in any order.
    pub async fn rows_become(&self, expected: &[(&str, &str)]) -> Vec<Row> {
        let (mut rows, mut expected) = (Vec::new(), expected.to_vec());
        expected.sort();
        eventually(&format!("the rows are {expected:?}"), async || {
            rows = self.rows_where("1 = 1").await.unwrap_or_default();
            let mut found: Vec<_> = rows.iter().map(|row| (&*row.uid, &*row.reason)).collect();
            found.sort();
            found == expected
        })
        .await;
        rows
    }

    pub async fn assert_serves_clients(&self) {
        assert!(self.node.admin().is_ready().await);
        let (mut alice, mut bob) = (self.engineers.login("alice").await, self.engineers.login("bob").await);
        assert_no_more_mail(&mut alice, "bob", &mut bob).await;
        alice.logout().await;
        bob.logout().await;
    }
}

async fn sqlite(file: &Path) -> sqlx::Result<SqliteConnection> {
    SqliteConnection::connect(&format!("sqlite://{}", file.display())).await
}
