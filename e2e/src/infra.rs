//! The NATS and Redis that nodes run on.

use std::sync::Arc;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, FromRedisValue};
use serde_json::{Value, json};
use tokio::net::TcpStream;

use crate::sandbox::loopback;
use crate::{Accounts, Bus, Node, PATIENCE, Process, Relay, Role, Sandbox, binary, eventually};

pub struct Infra {
    pub nats_server: Process,
    pub redis_server: Process,
    pub nats_port: u16,
    pub redis_port: u16,
    pub sandbox: Arc<Sandbox>,
}

impl Infra {
    pub async fn start() -> Self {
        Self::start_in(Sandbox::new()).await
    }

    pub async fn start_in(sandbox: Arc<Sandbox>) -> Self {
        let (nats_port, redis_port) = (sandbox.port(), sandbox.port());
        let mut nats_server = Process::new(&sandbox, "nats", &binary::server("nats-server"));
        nats_server.command.args(["--addr", "127.0.0.1", "--port", &nats_port.to_string()]);
        nats_server.spawn();
        let mut redis_server = redis_server(&sandbox, "redis", redis_port);
        redis_server.spawn();

        let infra = Self { nats_server, redis_server, nats_port, redis_port, sandbox };
        infra.ready().await;
        infra
    }

    /// Waits until both servers answer, as after a restart of one.
    pub async fn ready(&self) {
        eventually("NATS listens", async || TcpStream::connect(loopback(self.nats_port)).await.is_ok()).await;
        eventually("Redis answers", async || ask_redis::<()>(self.redis_port, "DBSIZE").await.is_ok()).await;
    }

    /// Prepares a node on this NATS and Redis; `Node::start` starts it. `settings` go over the harness's own.
    pub fn node(&self, role: Role, server_id: &str, settings: Value) -> Node {
        let mut node = Node::new(&self.sandbox, role, server_id, self.accounts());
        node.configure(json!({
            "nats_url": format!("nats://{}", loopback(self.nats_port)),
            "redis_port": self.redis_port,
            "db_url": format!("sqlite://{}", self.sandbox.file("records.db").display()),
        }));
        node.configure(settings);
        node
    }

    /// A new connection, which does not survive a restart of Redis.
    pub async fn redis(&self) -> MultiplexedConnection {
        connect_redis(self.redis_port).await.expect("a connection to Redis")
    }

    /// Runs a command that must succeed. Its words have spaces between them.
    pub async fn ask_redis<T: FromRedisValue>(&self, command: &str) -> T {
        ask_redis(self.redis_port, command).await.expect(command)
    }

    pub async fn bus(&self) -> Bus {
        Bus::connect(loopback(self.nats_port)).await
    }

    pub fn accounts(&self) -> Accounts {
        Accounts::in_redis(self.redis_port)
    }

    /// Puts a relay between `node` and NATS, from the node's next start.
    pub async fn relay_nats(&self, node: &mut Node) -> Relay {
        let relay = Relay::start(&self.sandbox, loopback(self.nats_port)).await;
        node.configure(json!({ "nats_url": format!("nats://{}", relay.address) }));
        relay
    }

    /// Puts a relay between `node` and Redis, from the node's next start.
    pub async fn relay_redis(&self, node: &mut Node) -> Relay {
        let relay = Relay::start(&self.sandbox, loopback(self.redis_port)).await;
        node.configure(json!({ "redis_port": relay.address.port() }));
        relay
    }
}

pub(crate) fn redis_server(sandbox: &Arc<Sandbox>, name: &str, port: u16) -> Process {
    let mut server = Process::new(sandbox, name, &binary::server("redis-server"));
    server.command.args(["--bind", "127.0.0.1", "--port", &port.to_string()]);
    server.command.args(["--appendonly", "yes", "--save", "", "--repl-diskless-sync-delay", "0"]);
    server
}

pub(crate) async fn ask_redis<T: FromRedisValue>(port: u16, command: &str) -> redis::RedisResult<T> {
    let words: Vec<_> = command.split(' ').collect();
    redis::cmd(words[0]).arg(&words[1..]).query_async(&mut connect_redis(port).await?).await
}

pub(crate) async fn connect_redis(port: u16) -> redis::RedisResult<MultiplexedConnection> {
    let config =
        AsyncConnectionConfig::new().set_connection_timeout(Some(PATIENCE)).set_response_timeout(Some(PATIENCE));
    redis::Client::open(("127.0.0.1", port))?.get_multiplexed_async_connection_with_config(&config).await
}
