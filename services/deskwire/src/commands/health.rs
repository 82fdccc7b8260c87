//! `deskwire health`, for an image that has no other HTTP client.

use std::time::Duration;

use anyhow::{Context, ensure};

use super::api::admin_client;
use crate::cli::Role;
use crate::settings::{Settings, reachable};

pub async fn run(role: Role, alive: bool, settings: &Settings) -> anyhow::Result<()> {
    let address = reachable(settings.admin_address(role));
    let client = admin_client(Duration::from_secs(3))?;
    let request = client.get(format!("http://{address}/{}", if alive { "healthz" } else { "readyz" }));
    let response = request.send().await.with_context(|| format!("no node answers at {address}"))?;
    let (status, answer) = (response.status(), response.text().await?);
    ensure!(status.is_success(), "{status}: {answer}");
    super::print(&answer)
}
