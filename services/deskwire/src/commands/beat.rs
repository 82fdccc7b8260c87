//! `deskwire beat`

use std::num::NonZeroU32;

use anyhow::Context;
use deskwire_heartbeat::{Sender, mac_address};

use crate::settings::milliseconds;

#[derive(clap::Args)]
pub struct Args {
    /// The monitor
    #[arg(value_name = "HOST:PORT")]
    address: String,
    /// What to call this source [default: this machine's MAC address]
    id: Option<String>,
    /// The time between beats
    #[arg(long, value_name = "MS", default_value = "1000")]
    interval_ms: NonZeroU32,
}

pub async fn run(Args { address, id, interval_ms }: Args) -> anyhow::Result<()> {
    let id = id.map_or_else(mac_address, Ok).context("give an identifier")?;
    let sender = Sender::connect(&address, &id).await.with_context(|| format!("cannot beat to {address}"))?;
    eprintln!("Beating to {address} as {id:?}. Stop with Ctrl-C.");
    sender.interval(milliseconds(interval_ms)).run().await;
    Ok(())
}
