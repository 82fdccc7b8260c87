//! The command line.

use std::fmt;
use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};

use crate::commands::{beat, chat, token};
use crate::shell::Order;

/// A self-hosted real-time messaging cluster for customer support.
///
/// With no command, it runs standalone.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    /// The settings file [default: deskwire.json, else servicecenter.json]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Control the node that was started in this directory, or with --config the one of that file
    #[arg(long, global = true, value_name = "COMMAND")]
    pub cmd: Option<Order>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Run(Role),
    /// Make a login token, and the account if it is new
    Token(token::Args),
    /// Show the true status of accounts
    Presence {
        #[arg(required = true, value_name = "UID")]
        uids: Vec<String>,
    },
    /// Show the nodes of the region
    Nodes,
    /// Succeed if the node that these settings describe is ready
    Health {
        /// The node's role
        #[arg(value_enum, default_value_t = Role::Standalone)]
        role: Role,
        /// Ask only whether it runs, which a standby does too
        #[arg(long)]
        alive: bool,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Show the latest forwards and pushes, if `msg_record` is on
    MsgRecord {
        /// How many entries
        #[arg(long, default_value_t = 100)]
        limit: u32,
    },
    /// Check the settings, and print the values in effect with the secrets hidden
    Config {
        /// The role to check them for
        #[arg(value_enum, default_value_t = Role::Standalone)]
        role: Role,
    },
    /// Chat in the terminal, as a customer or an engineer
    Chat(chat::Args),
    /// Send UDP heartbeats until stopped
    Beat(beat::Args),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Subcommand, ValueEnum)]
pub enum Role {
    /// Run every role in one process, with its data in a folder
    Standalone,
    /// Run a node that customers connect to
    UserCenter,
    /// Run the node that engineers connect to
    ServiceCenter,
    /// Run the relay between UserCenters
    MessageRouter,
    /// Run the monitor of UDP heartbeats
    Heartbeat,
}

impl Role {
    pub fn has_clients(self) -> bool {
        matches!(self, Self::Standalone | Self::UserCenter | Self::ServiceCenter)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no role is hidden").get_name())
    }
}
