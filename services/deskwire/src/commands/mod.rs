//! The commands that are not a role.

mod api;
pub mod beat;
pub mod chat;
pub mod completions;
pub mod config;
pub mod health;
pub mod order;
pub mod reports;
pub mod token;

use std::io::{ErrorKind, Write};

/// Unlike `print!`, it lets a reader such as `head` stop early.
fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// `NODE_ROLE_USER_CENTER` becomes `user-center`.
fn word(name: &str, prefix: &str) -> String {
    name.trim_start_matches(prefix).to_lowercase().replace('_', "-")
}
