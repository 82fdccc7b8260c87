//! The commands that are not a role.

pub mod api;
pub mod beat;
pub mod chat;
pub mod completions;
pub mod config;
pub mod health;
pub mod reports;
pub mod token;

use std::io::{ErrorKind, Write};

/// Unlike `print!`, it lets a reader such as `head` stop early.
pub fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
