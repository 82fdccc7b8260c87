//! The conversation loop with customers who write to their ticket, and name no engineer.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::json;

use super::CHECKED;
use super::conversation::{Talk, TimedRun};
use crate::Load;
use crate::api::Api;
use crate::figures::{RATE, Sheet};
use crate::servers::{Setup, System};

pub async fn run(core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let (servers, mut traffic) = Talk::USUAL.gather(System::Deskwire(Setup::PLAIN), core, load).await?;
    let api = Api::new(&servers)?;
    let tickets = api.open_tickets(&servers.customers.accounts).await?;
    // Each goes to the agent that its customer has in the plain loop.
    let transfers = (tickets.iter().zip(servers.agents.accounts.iter().cycle()))
        .map(|(ticket, agent)| (format!("/v1/tickets/{}/transfer", ticket.ticket_id), json!({ "to": agent.uid })));
    api.post_all(transfers).await?;

    traffic.books.to_tickets.store(true, Relaxed);
    traffic.converse();
    TimedRun::take(&servers, &mut traffic, load.length()).await?.note(sheet, RATE);
    sheet.note(traffic.settle(&servers).await? as f64, CHECKED);
    Ok(())
}
