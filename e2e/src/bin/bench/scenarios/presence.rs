//! Presence queries about connected customers, one at a time, on servers that have nothing else to do.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use deskwire_e2e::Wire;
use deskwire_schemas::v1::{Presence, PresenceEntry, Status};
use serde_json::json;

use crate::api::Api;
use crate::figures::Sheet;
use crate::servers::{Population, Servers, Setup, System};

pub const ONE_ON_TCP: &str = "ms for 1 uid on TCP, p50";
pub const MANY_ON_TCP: &str = "ms for 500 uids on TCP, p50";
pub const ONE_ON_HTTP: &str = "ms for 1 uid on HTTP, p50";
pub const MANY_ON_HTTP: &str = "ms for 500 uids on HTTP, p50";

const MANY: u32 = 500;
const QUERIES: usize = 200;

pub async fn run(core: usize, sheet: &mut Sheet) -> anyhow::Result<()> {
    let servers =
        Servers::start(System::Deskwire(Setup::PLAIN), core, Population { customers: MANY, agents: 0 }).await?;
    let _connected = servers.customers.log_in().await?;
    let everyone: Vec<_> = servers.customers.accounts.iter().map(|account| account.uid.as_str()).collect();
    let center = &servers.deskwire().context("only Deskwire has presence")?.agents_center;
    let (mut engineer, api) = (center.login("asker").wire(Wire::Tcp).await, Api::new(&servers)?);

    for (uids, on_tcp, on_http) in [(&everyone[..1], ONE_ON_TCP, ONE_ON_HTTP), (&everyone, MANY_ON_TCP, MANY_ON_HTTP)] {
        let body = json!({ "uids": uids });
        let over_tcp = time(uids, async || Ok(engineer.presence(uids).await?)).await?;
        let over_http = time(uids, async || {
            let response = api.post("/v1/presence").json(&body).send().await?;
            Ok(response.error_for_status()?.json::<Presence>().await?.entries)
        });
        for (delays, p50) in [(over_tcp, on_tcp), (over_http.await?, on_http)] {
            sheet.note_delays(delays, p50, &p50.replace("p50", "p99"));
        }
    }
    Ok(())
}

async fn time(
    uids: &[&str],
    mut query: impl AsyncFnMut() -> anyhow::Result<Vec<PresenceEntry>>,
) -> anyhow::Result<Vec<Duration>> {
    let mut delays = Vec::new();
    for _ in 0..QUERIES {
        let began = Instant::now();
        let entries = query().await?;
        delays.push(began.elapsed());
        let online = entries.iter().filter(|entry| entry.status() == Status::Online).map(|entry| entry.uid.as_str());
        ensure!(online.eq(uids.iter().copied()), "not everyone who is connected was reported online");
    }
    Ok(delays)
}
