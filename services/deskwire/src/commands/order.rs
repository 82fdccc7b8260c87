//! `deskwire --cmd`

use std::{env, fs, io};

use anyhow::{Context, bail};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use crate::cli::Role;
use crate::settings::Settings;
use crate::shell::{Order, owner_of};

/// Gives the order to the one running node that fits. Where several share a directory, a role or an id picks one.
/// `settings` are those of `--config`, and then they give the id.
pub async fn run(order: Order, wanted_role: Option<Role>, settings: Option<Settings>) -> anyhow::Result<()> {
    let wanted_id = |role| match &settings {
        Some(settings) => Some(settings.server_id(role)),
        None => env::var("DESKWIRE_SERVER_ID").ok().filter(|id| !id.is_empty()),
    };
    let mut running = Vec::new();
    for entry in fs::read_dir(".")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let Some((role, server_id)) = owner_of(&name) else { continue };
        if wanted_role.is_none_or(|wanted| wanted == role) && wanted_id(role).is_none_or(|id| id == server_id) {
            match UnixStream::connect(&name).await {
                Ok(stream) => running.push((format!("{role} {server_id}"), stream)),
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    bail!("{name} belongs to another user")
                }
                Err(_) => {}
            }
        }
    }
    if running.len() > 1 {
        let names: Vec<_> = running.into_iter().map(|(name, _)| name).collect();
        bail!("several nodes run in this directory ({}); name a role, or set DESKWIRE_SERVER_ID", names.join(", "));
    }
    let (_, mut stream) = running.pop().context("no such node is running in this directory")?;
    stream.write_u8(order as u8).await?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await?;
    super::print(&answer)
}
