//! What only a standalone server has: a data folder, a key of its own making, and an engineer to try it as.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::time::Duration;

use anyhow::Context;
use deskwire_admin::Admin;
use deskwire_gateway::random_secret;
use deskwire_schemas::DeviceClass;
use deskwire_store::steps::account::IssueToken;
use deskwire_store::{Backend, SqliteStore};
use sha2::{Digest, Sha256};

use crate::cli::Role;
use crate::greeting;
use crate::settings::{ApiKey, Mode, Settings};

const DEMO_UID: &str = "demo";
const DEMO_TOKEN_MS: u64 = 24 * 3600 * 1000;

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

pub async fn open_for_trial(admin: Admin, settings: Settings) {
    while !admin.is_ready() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let sign_in = make_demo_engineer(&admin, &settings).await;
    greeting::print(&admin, &settings, sign_in);
}

/// Gives the fragment that signs the console in. The token is the same at each start, so an open console survives one.
async fn make_demo_engineer(admin: &Admin, settings: &Settings) -> Option<String> {
    let is_private = settings.listen_address(Role::Standalone, 0).ip().is_loopback() && !settings.enable_proxy_protocol;
    let key =
        admin.api_key.as_ref().filter(|_| settings.demo_engineer && settings.mode == Mode::Support && is_private)?;
    let token = hex::encode(&Sha256::digest(format!("{DEMO_UID} {key}"))[..16]);
    let step = IssueToken {
        uid: DEMO_UID,
        role: deskwire_store::Role::Engineer,
        classes: &[DeviceClass::Desktop],
        token: &token,
        ttl_ms: DEMO_TOKEN_MS,
        profile: &Default::default(),
        queues: &[],
    };
    admin.gateways[0].store().run(&step).await.ok().map(|()| format!("#uid={DEMO_UID}&token={token}"))
}
