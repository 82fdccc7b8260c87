//! The command line.

use std::fmt;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::commands::{chat, token};

/// A self-hosted real-time messaging cluster for customer support.
///
/// With no command, it runs standalone.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    /// The settings file [default: deskwire.json, else servicecenter.json]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Run(Role),
    /// Make a login token, and the account if it is new
    Token(token::Args),
    /// Chat in the terminal, as a customer or an engineer
    Chat(chat::Args),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Subcommand)]
pub enum Role {
    /// Run every role in one process, with its data in a folder
    Standalone,
    /// Run a node that customers connect to
    UserCenter,
    /// Run the node that engineers connect to
    ServiceCenter,
    /// Run the relay between UserCenters
    MessageRouter,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Standalone => "standalone",
            Self::UserCenter => "user-center",
            Self::ServiceCenter => "service-center",
            Self::MessageRouter => "message-router",
        })
    }
}
