//! A deployment of either kind, with a view of all that it stores. The cluster has MariaDB, and standalone SQLite.

use std::fs;
use std::path::{Path, PathBuf};

use deskwire_e2e::{Cluster, Desk, Infra, MariaDb, Node, Sandbox, Standalone};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, Row, SqliteConnection};

/// Turns `async fn name(site: Site)` into the tests `name::cluster` and `name::standalone`.
macro_rules! on_each_site {
    (settings: $settings:tt, $($name:ident),+ $(,)?) => {$(
        mod $name {
            use crate::desk::site::Site;

            #[tokio::test]
            async fn cluster() {
                super::$name(Site::cluster(serde_json::json!($settings)).await.started().await).await;
            }

            #[tokio::test]
            async fn standalone() {
                super::$name(Site::standalone(serde_json::json!($settings)).started().await).await;
            }
        }
    )+};
}

const TABLES: [&str; 4] = ["deskwire_messages", "deskwire_readers", "deskwire_tickets", "engineer_log"];

pub struct Site {
    pub desk: Desk,
    pub attachments: PathBuf,
    servers: Servers,
}

enum Servers {
    Cluster(Box<Cluster>, Box<MariaDb>),
    Standalone(Box<Standalone>),
}

impl Site {
    /// No node is running yet.
    pub async fn cluster(mut settings: Value) -> Self {
        let infra = Infra::start().await;
        let (mariadb, attachments) = (MariaDb::start(&infra.sandbox).await, infra.sandbox.directory("attachments"));
        settings["attachment_store"] = json!(attachments);
        let mut cluster = Cluster::on(infra, settings);
        cluster.sc.configure(mariadb.settings());
        Self { desk: cluster.desk(), attachments, servers: Servers::Cluster(cluster.into(), mariadb.into()) }
    }

    /// It is not running yet.
    pub fn standalone(settings: Value) -> Self {
        let standalone = Standalone::on(&Sandbox::new(), settings);
        let attachments = standalone.node.directory().join("deskwire-data/attachments");
        Self { desk: standalone.desk(), attachments, servers: Servers::Standalone(standalone.into()) }
    }

    pub async fn started(mut self) -> Self {
        match &mut self.servers {
            Servers::Cluster(cluster, _) => cluster.launch().await,
            Servers::Standalone(standalone) => standalone.node.start().await,
        }
        self
    }

    pub fn service_center(&mut self) -> &mut Node {
        match &mut self.servers {
            Servers::Cluster(cluster, _) => &mut cluster.sc,
            Servers::Standalone(standalone) => &mut standalone.node,
        }
    }

    pub fn parts(&mut self) -> (&mut Cluster, &mut MariaDb) {
        let Servers::Cluster(cluster, mariadb) = &mut self.servers else { panic!("this site is standalone") };
        (cluster, mariadb)
    }

    /// Restarts all that stores or serves with its clock this far ahead.
    pub async fn wake_after(&mut self, seconds: i64) {
        let mut nodes = match &mut self.servers {
            Servers::Cluster(cluster, _) => {
                let Cluster { uc1, uc2, sc, infra, .. } = &mut **cluster;
                infra.redis_server.terminate().await;
                [&mut *uc1, uc2, sc].into_iter().for_each(|node| node.kill());
                infra.redis_server.shift_clock(seconds);
                infra.redis_server.spawn();
                infra.ready().await;
                vec![sc, uc1, uc2]
            }
            Servers::Standalone(standalone) => {
                standalone.node.kill();
                vec![&mut standalone.node]
            }
        };
        for node in &mut nodes {
            node.shift_clock(seconds);
            node.start().await;
        }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.attachments).into_iter().flatten().map(|entry| entry.unwrap().path());
        entries.filter(|path| !path.ends_with("marks")).collect()
    }

    /// The names of the keys, tables and files in which `text` occurs.
    pub async fn traces_of(&self, text: &str) -> Vec<String> {
        let mut places: Vec<_> = self.files().iter().map(|file| ("a file".into(), fs::read(file).unwrap())).collect();
        match &self.servers {
            Servers::Cluster(cluster, mariadb) => {
                places.extend(redis_contents(&cluster.infra).await);
                places.extend(mariadb_contents(mariadb).await);
            }
            Servers::Standalone(standalone) => {
                for file in ["store.db", "records.db"] {
                    places.extend(sqlite_contents(&standalone.node.directory().join("deskwire-data").join(file)).await);
                }
            }
        }
        let holding = places.into_iter().filter(|(_, bytes)| memchr::memmem::find(bytes, text.as_bytes()).is_some());
        holding.map(|(name, _)| name).collect()
    }
}

async fn redis_contents(infra: &Infra) -> Vec<(String, Vec<u8>)> {
    let (mut redis, mut contents) = (infra.redis().await, Vec::new());
    for key in infra.ask_redis::<Vec<String>>("KEYS *").await {
        let kind: String = redis::cmd("TYPE").arg(&key).query_async(&mut redis).await.unwrap();
        let (command, range) = match &*kind {
            "hash" => ("HGETALL", &[][..]),
            "set" => ("SMEMBERS", &[][..]),
            "list" => ("LRANGE", &[0, -1][..]),
            "zset" => ("ZRANGE", &[0, -1][..]),
            "none" => continue,
            other => panic!("{key} is a {other}"),
        };
        let values: Vec<Vec<u8>> = redis::cmd(command).arg(&key).arg(range).query_async(&mut redis).await.unwrap();
        contents.push((key.clone(), [key.into_bytes(), values.concat()].concat()));
    }
    contents
}

async fn mariadb_contents(mariadb: &MariaDb) -> Vec<(String, Vec<u8>)> {
    let (mut sql, mut contents) = (mariadb.connect().await, Vec::new());
    for table in TABLES {
        let rows = sqlx::raw_sql(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch_all(&mut sql).await.unwrap();
        contents.extend(rows.iter().map(|row| (table.into(), cells(row))));
    }
    contents
}

async fn sqlite_contents(file: &Path) -> Vec<(String, Vec<u8>)> {
    let mut sql = SqliteConnection::connect(&format!("sqlite://{}?mode=ro", file.display())).await.unwrap();
    let tables = sqlx::query_scalar("SELECT name FROM sqlite_schema WHERE type = 'table'").fetch_all(&mut sql).await;
    let (tables, mut contents): (Vec<String>, _) = (tables.unwrap(), Vec::new());
    for table in tables {
        let rows = sqlx::raw_sql(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch_all(&mut sql).await.unwrap();
        contents.extend(rows.iter().map(|row| (table.clone(), cells(row))));
    }
    contents
}

fn cells<R: Row>(row: &R) -> Vec<u8>
where
    usize: sqlx::ColumnIndex<R>,
    Vec<u8>: for<'r> sqlx::Decode<'r, R::Database>,
{
    (0..row.len()).flat_map(|column| row.try_get_unchecked::<Vec<u8>, _>(column).unwrap_or_default()).collect()
}
