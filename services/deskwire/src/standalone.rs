//! What only a standalone server has: a data folder, and a key of its own making.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;

use anyhow::Context;
use deskwire_gateway::random_secret;
use deskwire_store::{Backend, SqliteStore};

use crate::settings::{ApiKey, Settings};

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
