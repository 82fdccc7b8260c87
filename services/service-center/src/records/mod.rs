//! The region's SQL records. Only the active ServiceCenter touches them, and only from the outbox.

mod database;
mod engineer_log;
mod migrations;

use std::time::Duration;

pub use database::DatabaseAddress;
pub use engineer_log::EngineerLog;

#[derive(Clone)]
pub struct RecordSettings {
    pub address: DatabaseAddress,
    /// Must pass [`is_valid_table_name`], because it becomes part of statements.
    pub table: String,
    /// How often to ping a connection, so that the server does not close it as idle.
    pub keepalive: Duration,
}

/// Short enough to leave room for the names of its indexes.
pub fn is_valid_table_name(name: &str) -> bool {
    (1..=48).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
