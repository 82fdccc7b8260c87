//! A MariaDB server with unhelpful defaults: latin1, a collation that ignores case, and a time zone of its own.

use std::fs;
use std::net::SocketAddr;
use std::sync::Arc;

use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, MySqlConnection};

use crate::sandbox::loopback;
use crate::{Process, Sandbox, binary, eventually};

const SETUP: &str = "CREATE DATABASE IF NOT EXISTS desk;\n";

const OPTIONS: [&str; 8] = [
    "--bind-address=127.0.0.1",
    "--socket=socket",
    // Installing the system tables takes seconds. Without them, any user may log in.
    "--skip-grant-tables",
    "--character-set-server=latin1",
    "--collation-server=latin1_swedish_ci",
    "--default-time-zone=-08:00",
    "--innodb-use-native-aio=0",
    // Lets root run it. For anyone else it is only a warning.
    "--user=root",
];

pub struct MariaDb {
    pub server: Process,
    pub address: SocketAddr,
}

impl MariaDb {
    /// A small one, so that many can run side by side.
    pub async fn start(sandbox: &Arc<Sandbox>) -> Self {
        Self::start_with(
            sandbox,
            &["--innodb-buffer-pool-size=16M", "--innodb-log-file-size=4M", "--max-allowed-packet=2M"],
        )
        .await
    }

    /// With MariaDB's default buffer pool and log. Like the small one, it syncs the log at each commit.
    pub async fn start_full_size(sandbox: &Arc<Sandbox>) -> Self {
        Self::start_with(sandbox, &[]).await
    }

    async fn start_with(sandbox: &Arc<Sandbox>, sizes: &[&str]) -> Self {
        let address = loopback(sandbox.port());
        let mut server = Process::new(sandbox, "mariadb", &binary::server("mariadbd"));
        let (data, setup) = (server.directory().join("data"), server.directory().join("setup.sql"));
        fs::create_dir(&data).and_then(|()| fs::write(&setup, SETUP)).expect("MariaDB's files");
        server.command.arg("--no-defaults").args(OPTIONS).args(sizes).arg(format!("--port={}", address.port()));
        server.command.arg("--datadir").arg(&data).arg("--tmpdir").arg(&data).arg("--init-file").arg(setup);
        let mut database = Self { server, address };
        database.restart().await;
        database
    }

    /// Starts the server on the files that it left, and waits until it answers.
    pub async fn restart(&mut self) {
        self.server.spawn();
        eventually("MariaDB answers", async || {
            assert!(self.server.is_running(), "MariaDB exited");
            MySqlConnection::connect(&self.url()).await.is_ok()
        })
        .await;
    }

    pub fn url(&self) -> String {
        format!("mysql://deskwire@{}/desk", self.address)
    }

    /// The settings that lead a ServiceCenter here, by the separate keys.
    pub fn settings(&self) -> Value {
        json!({
            "db_url": null,
            "db_host": "127.0.0.1",
            "db_port": self.address.port(),
            "db_user": "deskwire",
            "db_name": "desk",
        })
    }

    pub async fn connect(&self) -> MySqlConnection {
        MySqlConnection::connect(&self.url()).await.expect("a connection to MariaDB")
    }

    pub async fn execute(&self, sql: &str) {
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut self.connect().await).await.expect(sql);
    }
}
