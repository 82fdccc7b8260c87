//! A deployment with accounts, engineers, tickets, a history and a deep mailbox in it.

use std::fmt;

use anyhow::Context;
use deskwire_e2e::{Role, Wire, message_to};
use serde_json::json;
use tokio::task::JoinSet;

use crate::api::Api;
use crate::archive::Archive;
use crate::crowd::{AGENT, CUSTOMER, Crowd, uids};
use crate::link::Account;
use crate::servers::{Population, Servers, Setup, Shape, Sql, System};
use crate::texts;

#[derive(Clone, Copy)]
pub struct Size {
    accounts: u32,
    engineers: u32,
    /// More than the engineers can hold, so that a new ticket waits.
    tickets: u32,
    rows: u32,
    pub mailbox: u32,
}

impl Size {
    pub fn with(accounts: u32) -> Self {
        Self {
            accounts,
            engineers: accounts / 100,
            tickets: accounts / 4,
            rows: accounts * 25,
            mailbox: accounts * 2 / 5,
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { accounts, engineers, tickets, rows, mailbox } = self;
        write!(f, "{accounts} accounts, {engineers} engineers, {tickets} open tickets of connected customers, ")?;
        write!(f, "{rows} rows of history, a mailbox of {mailbox}")
    }
}

pub struct Stage {
    pub size: Size,
    pub api: Api,
    /// The first ones have a history and no ticket.
    pub customers: Vec<Account>,
    /// The engineer of the whole history, who is not connected.
    pub host: Account,
    /// A customer with a deep mailbox.
    pub absentee: Account,
    _connected: JoinSet<()>,
    pub servers: Servers,
}

impl Stage {
    pub async fn build(shape: Shape, sql: Sql, size: Size, core: usize) -> anyhow::Result<Self> {
        let settings = || json!({ "guest_login": true, "heartbeat_timeout_ms": 720_000 });
        let system = System::Deskwire(Setup { shape, history: Some(sql), settings, ..Setup::PLAIN });
        let mut servers = Servers::start(system, core, Population { customers: 0, agents: 0 }).await?;
        let api = Api::new(&servers)?;
        let deployment = servers.deskwire_mut().context("the sweep is Deskwire's")?;
        deployment.add(Role::MessageRouter, "router").await;
        deployment.add(Role::Heartbeat, "monitor").await;
        Archive::write(size.rows.into(), deployment.records()?, &api).await?;
        let engineers_center = deployment.agents_center.clone();

        let mut customers = enrol(&api, &servers.customers, CUSTOMER, size.accounts).await?;
        let mut engineers = enrol(&api, &servers.agents, AGENT, size.engineers).await?;
        let (host, absentee) = (engineers.accounts.remove(0), customers.accounts.pop().context("no customers")?);
        let mut sender = engineers_center.login(&host.uid).token(&host.token).wire(Wire::Tcp).await;
        sender.submit_all((0..size.mailbox).map(|_| message_to(&absentee.uid, &texts::any()))).await;
        sender.logout().await;

        let accounts = customers.accounts.split_off(customers.accounts.len() - size.tickets as usize);
        api.open_tickets(&accounts).await?;
        let mut links = Crowd { door: customers.door, accounts }.log_in().await?;
        links.extend(engineers.log_in().await?);
        // They hang up at a goodbye, as real clients do, so that no stop waits for them.
        let _connected = links.into_iter().map(async |mut link| while link.next().await.is_ok() {}).collect();
        Ok(Self { size, api, customers: customers.accounts, host, absentee, _connected, servers })
    }
}

/// Accounts with a profile, made by the API, at the door of `like`.
async fn enrol(api: &Api, like: &Crowd, prefix: &str, count: u32) -> anyhow::Result<Crowd> {
    let uids = uids(prefix, count);
    let calls = uids.iter().zip(texts::SENTENCES.iter().cycle()).map(|(uid, sentence)| {
        let profile =
            json!({ "name": sentence.chars().take(12).collect::<String>(), "email": format!("{uid}@shop.example") });
        ("/v1/tokens".into(), json!({ "uid": uid, "engineer": prefix == AGENT, "profile": profile }))
    });
    let answers = api.post_all(calls).await?;
    let tokens = answers.iter().map(|answer| answer["token"].as_str().unwrap_or_default().into());
    Ok(Crowd::new(like.door.clone(), uids, tokens))
}
