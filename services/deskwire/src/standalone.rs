//! What only a standalone server has: a data folder, a key of its own making, and a greeting.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::net::SocketAddr;
use std::os::unix::fs::DirBuilderExt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use deskwire_admin::{Admin, random_secret};
use deskwire_gateway::Gateway;
use deskwire_store::{Backend, SqliteStore};

use crate::cli::Role;
use crate::commands::api::reachable;
use crate::settings::{ApiKey, Mode, Settings};

pub fn open_store(settings: &Settings) -> anyhow::Result<Backend> {
    let folder = &settings.data_dir;
    let open = || {
        // It holds tokens and messages, so it is its owner's alone.
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        SqliteStore::open(&folder.join("store.db"))
    };
    Ok(Backend::Sqlite(open().with_context(|| format!("cannot open `data_dir` {}", folder.display()))?))
}

/// The key in the settings, else the one kept in the data folder, which the first start makes.
pub fn api_key(settings: &Settings) -> anyhow::Result<String> {
    let path = settings.api_key_file();
    if settings.api_key.is_none() && !path.exists() {
        // Written whole or not at all, and readable by its owner only.
        let mut file = tempfile::NamedTempFile::new_in(&settings.data_dir)?;
        writeln!(file, "{}", random_secret())?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
    }
    known_api_key(settings)
}

pub fn known_api_key(settings: &Settings) -> anyhow::Result<String> {
    if let Some(key) = &settings.api_key {
        return Ok(key.to_string());
    }
    let path = settings.api_key_file();
    let read = || anyhow::Ok(serde_json::from_value::<ApiKey>(fs::read_to_string(&path)?.trim().into())?.to_string());
    read().with_context(|| {
        format!("`api_key` is not set, and cannot be read from {}; is this the node's directory?", path.display())
    })
}

pub async fn greet_when_ready(admin: Admin, settings: Settings) {
    while !admin.is_ready() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    // A closed standard output is no reason to stop serving.
    let _ = std::io::stdout().write_all(greeting(&settings, &admin.gateways).as_bytes());
}

fn greeting(settings: &Settings, gateways: &[Arc<Gateway>]) -> String {
    let program = std::env::args().next().unwrap_or_default();
    let (users, engineers) = (gateways[0].settings(), gateways[gateways.len() - 1].settings());
    let (tcp, ws) = if settings.tls_cert_file.is_some() { ("tls", "wss") } else { ("tcp", "ws") };
    let chat = |uid: &str, flags: &str, more: &str, address: SocketAddr| {
        let server = format!("--server {tcp}://{}", reachable(address));
        format!("  {program} chat {uid}{flags}{more} {server} --token \"$({program} token {uid}{flags})\"\n")
    };
    let mut text = format!("\nDeskwire is running, with its data in {}.\n\n", settings.data_dir.display());
    text += &format!("  users      {tcp}://{}  {ws}://{}\n", users.tcp_address, users.ws_address);
    if settings.mode == Mode::Support {
        text += &format!("  engineers  {tcp}://{}  {ws}://{}\n", engineers.tcp_address, engineers.ws_address);
    }
    text +=
        &format!("  heartbeats udp://{}\n", settings.listen_address(Role::Standalone, settings.heartbeat_port.get()));
    text += &format!("  HTTP API   http://{}", settings.admin_address(Role::Standalone));
    if settings.api_key.is_none() {
        text += &format!("  (its key is in {})", settings.api_key_file().display());
    }
    text += "\n\nTo try it, run each of these in a terminal of its own, in this directory:\n\n";
    text += &match settings.mode {
        Mode::Support => {
            chat("alice", " --engineer", "", engineers.tcp_address) + &chat("bob", "", "", users.tcp_address)
        }
        Mode::Im => {
            chat("alice", "", " --to bob", users.tcp_address) + &chat("bob", "", " --to alice", users.tcp_address)
        }
    };
    text + "\n"
}
