//! Stops each node, and starts it again on all the data.

use std::time::{Duration, Instant};

use anyhow::Context;
use deskwire_e2e::in_time;

use super::table::Column;
use crate::servers::Servers;

/// The harness's own is too coarse to time a start.
const POLL: Duration = Duration::from_millis(2);

pub async fn time(servers: &mut Servers, column: &mut Column) -> anyhow::Result<()> {
    for (role, node) in &mut servers.deskwire_mut().context("the sweep is Deskwire's")?.nodes {
        // Only the first finds clients to send away.
        for order in ["--cmd=quit", "--cmd=stop", "--cmd=stop"] {
            let began = Instant::now();
            node.printed(&[order]).await;
            column.note(&format!("deskwire {order}, {role:?}"), None, began.elapsed());
            node.exited().await;

            let (admin, began) = (node.admin(), Instant::now());
            node.spawn();
            let ready = async {
                while !admin.is_ready().await {
                    tokio::time::sleep(POLL).await;
                }
            };
            in_time("the node is ready", ready).await;
            column.note(&format!("start-up to ready, {role:?}"), None, began.elapsed());
        }
    }
    Ok(())
}
