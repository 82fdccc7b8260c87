//! Deskwire's deployments. In each cluster, every message is stored and crosses nodes.

use std::fs;
use std::sync::Arc;

use anyhow::Context;
use deskwire_e2e::{Center, Infra, Node, Role, Sandbox, Standalone, eventually};
use futures_util::future::OptionFuture;
use redis::AsyncTypedCommands;
use redis::aio::MultiplexedConnection;
use rustls::client::Resumption;
use rustls::{ClientConfig, RootCertStore};
use serde_json::{Value, json};

use super::records::{Records, Sql};
use super::surroundings::{Neighbour, Surroundings};
use super::{Population, Running, Servers};
use crate::crowd::{AGENT, CUSTOMER, Crowd, uids};
use crate::link::{Door, Protocol};

#[derive(Clone, Copy)]
pub struct Setup {
    pub shape: Shape,
    pub transport: Transport,
    pub surroundings: Surroundings,
    /// Where messages are kept. Without it `history` is off, since the peers keep none.
    pub history: Option<Sql>,
    /// Further settings, for each center.
    pub settings: fn() -> Value,
}

#[derive(Clone, Copy)]
pub enum Shape {
    /// Customers on the first UserCenter, and agents on the ServiceCenter.
    Support {
        user_centers: u32,
    },
    /// Customers and agents are users of two UserCenters, with the router between them.
    Im,
    Standalone,
}

#[derive(Clone, Copy)]
pub enum Transport {
    Tcp,
    WebSocket,
    Tls,
}

impl Setup {
    pub const PLAIN: Self = Self {
        shape: Shape::Support { user_centers: 1 },
        transport: Transport::Tcp,
        surroundings: Surroundings::None,
        history: None,
        settings: || json!({}),
    };
}

pub struct Deployment {
    pub neighbour: Neighbour,
    /// The customers' node comes first.
    pub nodes: Vec<(Role, Node)>,
    pub agents_center: Center,
    infra: Option<Infra>,
    records: Option<Records>,
}

pub async fn start(sandbox: Arc<Sandbox>, setup: Setup, population: Population) -> anyhow::Result<Servers> {
    let mut neighbour = Neighbour::start(setup.surroundings, &sandbox).await;
    let records = OptionFuture::from(setup.history.map(|sql| Records::start(sql, &sandbox))).await;
    let mut settings = json!({ "send_rate_limit": 0, "history": false });
    settings["attachment_store"] = json!(sandbox.directory("attachments"));
    let protocol = match setup.transport {
        Transport::Tcp => Protocol::Deskwire,
        Transport::WebSocket => Protocol::DeskwireWebSocket,
        Transport::Tls => certify(&sandbox, &mut settings)?,
    };
    let (mut nodes, agents_center, infra) = prepare(sandbox, setup.shape, settings).await;
    let mut announcements = match (&infra, setup.shape) {
        (Some(infra), Shape::Im) => Some(infra.bus().await.listen("deskwire.default.peers").await),
        _ => None,
    };
    for (_, node) in nodes.iter_mut().rev() {
        node.configure((setup.settings)());
        neighbour.introduce(node);
        records.iter().for_each(|records| node.configure(records.settings()));
        node.start().await;
    }
    if let Some(announcements) = &mut announcements {
        announcements.peers_up(&["uc0", "uc1"]).await;
    }

    let mut customers = register(&nodes[0].1.center(), &protocol, CUSTOMER, population.customers).await;
    let agents = register(&agents_center, &protocol, AGENT, population.agents).await;
    neighbour.begin(&mut customers, &agents_center).await;
    let deployment = Deployment { neighbour, nodes, agents_center, infra, records };
    Ok(Servers { customers, agents, running: Running::Deskwire(deployment.into()) })
}

async fn prepare(
    sandbox: Arc<Sandbox>,
    shape: Shape,
    mut settings: Value,
) -> (Vec<(Role, Node)>, Center, Option<Infra>) {
    let (user_centers, last_role, agents_node) = match shape {
        Shape::Standalone => {
            let standalone = Standalone::on(&sandbox, settings);
            let agents_center = standalone.desk().sc;
            return (vec![(Role::Standalone, standalone.node)], agents_center, None);
        }
        Shape::Support { user_centers } => (user_centers, Role::ServiceCenter, user_centers as usize),
        Shape::Im => {
            settings["mode"] = "im".into();
            (2, Role::MessageRouter, 1)
        }
    };
    let infra = Infra::start_in(sandbox).await;
    let roles = uids("uc", user_centers).into_iter().map(|id| (Role::UserCenter, id));
    let nodes: Vec<_> = (roles.chain([(last_role, "hub".into())]))
        .map(|(role, id)| (role, infra.node(role, &id, settings.clone())))
        .collect();
    let agents_center = nodes[agents_node].1.center();
    (nodes, agents_center, Some(infra))
}

/// Gives the nodes a new certificate. Its clients make a full handshake each, as strangers do.
fn certify(sandbox: &Sandbox, settings: &mut Value) -> anyhow::Result<Protocol> {
    let identity = rcgen::generate_simple_self_signed(["localhost".into()])?;
    let file = sandbox.directory("tls").join("identity.pem");
    fs::write(&file, identity.cert.pem() + &identity.signing_key.serialize_pem())?;
    settings["tls_cert_file"] = json!(file);

    let mut roots = RootCertStore::empty();
    roots.add(identity.cert.der().clone())?;
    let builder = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let mut config = builder.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
    config.resumption = Resumption::disabled();
    Ok(Protocol::DeskwireTls(Arc::new(config).into()))
}

pub async fn register(center: &Center, protocol: &Protocol, prefix: &str, count: u32) -> Crowd {
    let uids = uids(prefix, count);
    let tokens = if count == 0 { Vec::new() } else { center.accounts.tokens(&uids, center.serves_engineers).await };
    let address = if matches!(protocol, Protocol::DeskwireWebSocket) { center.websocket } else { center.tcp };
    Crowd::new(Door { address, protocol: protocol.clone() }, uids, tokens)
}

impl Deployment {
    pub fn processes(&self) -> Vec<(&'static str, u32)> {
        let name = |role| match role {
            Role::UserCenter => "UserCenter",
            Role::ServiceCenter => "ServiceCenter",
            Role::MessageRouter => "MessageRouter",
            Role::Heartbeat => "the heartbeat monitor",
            Role::Standalone => "the standalone server",
        };
        let infra = self
            .infra
            .iter()
            .flat_map(|infra| [("Redis", infra.redis_server.pid()), ("NATS", infra.nats_server.pid())]);
        let database = self.records.as_ref().and_then(Records::process);
        self.nodes.iter().map(|(role, node)| (name(*role), node.pid())).chain(infra).chain(database).collect()
    }

    /// Starts one more node of a cluster. A standalone server needs none.
    pub async fn add(&mut self, role: Role, server_id: &str) {
        if let Some(infra) = &self.infra {
            self.nodes.push((role, infra.node(role, server_id, json!({})).started().await));
        }
    }

    pub fn records(&self) -> anyhow::Result<&Records> {
        self.records.as_ref().context("this deployment keeps no history")
    }

    pub async fn redis(&self) -> anyhow::Result<MultiplexedConnection> {
        Ok(self.infra.as_ref().context("a standalone server has no Redis")?.redis().await)
    }

    /// How many sessions Redis has on the UserCenters.
    pub async fn users_present(&self) -> anyhow::Result<usize> {
        let (mut redis, mut present) = (self.redis().await?, 0);
        for number in 0..self.nodes.iter().filter(|(role, _)| *role == Role::UserCenter).count() {
            present += redis.hlen(format!("uc{number}")).await?;
        }
        Ok(present)
    }

    /// Shows that every ack took effect, where there is a Redis to look into.
    pub async fn mailboxes_empty(&self) {
        if let Ok(mut redis) = self.redis().await {
            let empty = async || redis.keys("off:*").await.is_ok_and(|keys| keys.is_empty());
            eventually("every mailbox is empty", empty).await;
        }
    }
}
