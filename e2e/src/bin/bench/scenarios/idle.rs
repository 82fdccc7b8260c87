//! Customers log in and then do nothing.

use std::time::{Duration, Instant};

use anyhow::ensure;
use deskwire_e2e::Wire;
use redis::AsyncTypedCommands;

use crate::crowd::Crowd;
use crate::servers::{Servers, USER_CENTER_ID};
use crate::usage::resident_kib;
use crate::{Load, report};

/// Time for the allocator to return what the logins used only in passing.
const SETTLING: Duration = Duration::from_secs(3);

pub async fn run(servers: &Servers, load: &Load, wire: Wire) -> anyhow::Result<()> {
    let gateway = servers.user_center.pid();
    let crowd = Crowd::register(servers.user_center.center(), "customer", load.connections).await;
    let empty_kib = resident_kib(gateway)?;

    let began = Instant::now();
    let connections = crowd.log_in(wire).await?;
    let login_time = began.elapsed();
    tokio::time::sleep(SETTLING).await;
    let full_kib = resident_kib(gateway)?;
    let present = servers.infra.redis().await.hlen(USER_CENTER_ID).await?;
    ensure!(present == connections.len(), "{present} of {} sessions are present", connections.len());

    let count = f64::from(load.connections);
    report(count / login_time.as_secs_f64(), 0, "logins a second");
    let growth_kib = full_kib as f64 - empty_kib as f64;
    report(growth_kib / count, 2, &format!("KiB of the UserCenter per idle connection, at {present}"));
    report(empty_kib as f64, 0, "KiB of the UserCenter with none");
    Ok(())
}
