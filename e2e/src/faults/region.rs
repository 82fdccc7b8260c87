//! Every role and all that it depends on, with a relay on each link.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use redis::RedisResult;
use redis::aio::MultiplexedConnection;
use serde_json::json;
use sqlx::{Connection, MySqlConnection};

use super::plan::NETWORKS;
use super::servers::{Program, Servers};
use super::webhook::Webhook;
use super::{Destination, Link, Plan, Server};
use crate::infra::connect_redis;
use crate::{Accounts, Admin, Infra, MariaDb, Node, Relay, Role, Sandbox, loopback};

/// Redis writes before it replies and never waits for the disk. To `kill -9` that is the same as `always`, whereas
/// `everysec` puts writes off during a sync, and so may lose some that it has acknowledged.
const APPEND_FSYNC: &str = "no";
/// A few clients write for many. At the default limit their backlogs would take longer to send than any recovery.
const SEND_RATE_LIMIT: u32 = 500;
/// Low enough for tickets to queue.
pub const ENGINEER_CAPACITY: usize = 4;
/// Short enough for an ordinary fault to cost engineers their tickets.
const TICKET_GRACE_MS: u64 = 1000;

pub struct Region {
    pub servers: Servers,
    pub links: BTreeMap<Link, Relay>,
    pub admins: BTreeMap<Server, Admin>,
    pub accounts: Accounts,
    pub redis_port: u16,
    pushes: Webhook,
    engineer_states: Webhook,
    events: Webhook,
    database_url: String,
}

impl Region {
    pub async fn start(plan: &Plan) -> Self {
        let sandbox = Sandbox::new();
        let (mut infra, database) = tokio::join!(Infra::start_in(sandbox.clone()), MariaDb::start(&sandbox));
        infra.redis_server.command.args(["--appendfsync", APPEND_FSYNC]);
        infra.ask_redis::<()>(&format!("CONFIG SET appendfsync {APPEND_FSYNC}")).await;

        let mut region = Self {
            servers: Servers::default(),
            links: BTreeMap::from([(Link::ToSql, Relay::start(&sandbox, database.address).await)]),
            admins: BTreeMap::new(),
            accounts: infra.accounts(),
            pushes: Webhook::start().await,
            engineer_states: Webhook::start().await,
            events: Webhook::start().await,
            redis_port: infra.redis_port,
            database_url: database.url(),
        };
        let (mut nodes, heartbeat_port) = (BTreeMap::new(), sandbox.port());
        for server in plan.nodes() {
            nodes.insert(server, region.prepare(server, &infra, heartbeat_port).await);
        }
        region.open_networks(&infra, &nodes).await;
        launch(&mut nodes).await;

        nodes.into_iter().for_each(|(server, node)| region.servers.add(server, Program::Node(node)));
        region.servers.add(Server::Nats, Program::Other(infra.nats_server));
        region.servers.add(Server::Redis, Program::Other(infra.redis_server));
        region.servers.add(Server::Sql, Program::Database(database));
        region
    }

    pub fn webhook(&self, destination: Destination) -> &Webhook {
        match destination {
            Destination::Pushes => &self.pushes,
            Destination::EngineerStates => &self.engineer_states,
            Destination::Events => &self.events,
        }
    }

    /// A new connection that passes no relay.
    pub async fn redis(&self) -> RedisResult<MultiplexedConnection> {
        connect_redis(self.redis_port).await
    }

    /// A new connection that passes no relay.
    pub async fn database(&self) -> sqlx::Result<MySqlConnection> {
        MySqlConnection::connect(&self.database_url).await
    }

    async fn prepare(&mut self, server: Server, infra: &Infra, heartbeat_port: u16) -> Node {
        let role = match server {
            Server::Router => Role::MessageRouter,
            Server::Monitor => Role::Heartbeat,
            Server::UserCenter(_) => Role::UserCenter,
            Server::ServiceCenter(_) => Role::ServiceCenter,
            Server::Nats | Server::Redis | Server::Sql => unreachable!("{server} is not a node"),
        };
        let settings = json!({
            "db_url": format!("mysql://deskwire@{}/desk", self.links[&Link::ToSql].address),
            "push_server_url": self.pushes.url,
            "public_user_state_push_url": self.engineer_states.url,
            "event_webhook_url": self.events.url,
            "engineer_capacity": ENGINEER_CAPACITY,
            "ticket_grace_ms": TICKET_GRACE_MS,
            "send_rate_limit": SEND_RATE_LIMIT,
            "heartbeat_port": heartbeat_port,
            "heartbeat_address": loopback(heartbeat_port),
        });
        let mut node = infra.node(role, &server.to_string(), settings);
        self.links.insert(Link::ToNats(server), infra.relay_nats(&mut node).await);
        if matches!(role, Role::UserCenter | Role::ServiceCenter) {
            self.links.insert(Link::ToRedis(server), infra.relay_redis(&mut node).await);
        }
        self.admins.insert(server, node.admin());
        node
    }

    /// Each network is also the load balancer, which lets a client find the centers that are left.
    async fn open_networks(&mut self, infra: &Infra, nodes: &BTreeMap<Server, Node>) {
        for link in (0..NETWORKS).flat_map(|network| [Link::Users(network), Link::Engineers(network)]) {
            let centers = nodes.iter().filter_map(|(server, node)| match (link, server) {
                (Link::Users(_), Server::UserCenter(_)) | (Link::Engineers(_), Server::ServiceCenter(_)) => {
                    Some(if link.is_websocket() { node.center().websocket } else { node.center().tcp })
                }
                _ => None,
            });
            self.links.insert(link, Relay::balancing(&infra.sandbox, centers.collect()).await);
        }
    }

    /// Where the SDK connects to on this network.
    pub fn url(&self, network: Link) -> String {
        format!("{}://{}", if network.is_websocket() { "ws" } else { "tcp" }, self.links[&network].address)
    }
}

impl Link {
    fn is_websocket(self) -> bool {
        matches!(self, Self::Users(1) | Self::Engineers(1))
    }
}

async fn launch(nodes: &mut BTreeMap<Server, Node>) {
    const STANDBY: Server = Server::ServiceCenter(1);
    join_all(nodes.iter_mut().filter(|(server, _)| **server != STANDBY).map(|(_, node)| node.start())).await;
    let standby = nodes.get_mut(&STANDBY).expect("a second ServiceCenter");
    standby.spawn();
    standby.logs("standing by").await;
}
