//! Customers log in and then do nothing.

use anyhow::ensure;
use tokio::time::sleep;

use super::WARM_UP;
use crate::Load;
use crate::figures::{IDLE_KIB, LOGINS, Sheet};
use crate::servers::{Population, Servers, System};
use crate::usage::{Meter, resident_kib};

pub async fn run(system: System, core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let servers = Servers::start(system, core, Population { customers: load.connections, agents: 0 }).await?;
    let (name, gateway) = servers.processes()[0];
    // What a server used only to start must not count as its empty size.
    sleep(WARM_UP).await;
    let empty_kib = resident_kib(gateway)? as f64;

    let meter = Meter::start(&servers)?;
    let links = servers.customers.log_in().await?;
    let usage = meter.stop()?;
    // Time for the allocator to return what the logins used only in passing.
    sleep(load.length()).await;
    let full_kib = resident_kib(gateway)? as f64;
    if let Some(deployment) = servers.deskwire() {
        let present = deployment.users_present().await?;
        ensure!(present == links.len(), "{present} of {} sessions are present", links.len());
    }

    let count = links.len() as f64;
    sheet.note(count / usage.seconds, LOGINS);
    usage.note(sheet, count, "login");
    sheet.note((full_kib - empty_kib) / count, IDLE_KIB);
    sheet.note(empty_kib, &format!("KiB of {name} with none"));
    Ok(())
}
