//! The one binary: its command line, its settings, and the wiring of each role.

mod cli;
mod commands;
mod greeting;
mod memory;
mod node;
mod settings;
mod shell;
mod standalone;

use std::process::ExitCode;

use clap::Parser;
use deskwire_telemetry::Telemetry;

use cli::{Cli, Command, Role};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("deskwire: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { config, cmd, command }: Cli) -> anyhow::Result<()> {
    let load = || settings::load(config.as_deref());
    let give = |order, role| {
        let settings = config.is_some().then(load).transpose()?.map(|loaded| loaded.settings);
        block_on(1, commands::order::run(order, role, settings))
    };
    let command = match (cmd, command) {
        (None, command) => command.unwrap_or(Command::Run(Role::Standalone)),
        (Some(order), None) => return give(order, None),
        (Some(order), Some(Command::Run(role))) => return give(order, Some(role)),
        (Some(_), Some(_)) => anyhow::bail!("--cmd goes with a role, or alone"),
    };
    match command {
        Command::Run(role) => {
            let loaded = load()?;
            let (server_id, level) = (loaded.settings.server_id(role), loaded.settings.console_log_level.into());
            let telemetry = Telemetry::start(&format!("deskwire-{role}"), &server_id, level)?;
            block_on(loaded.settings.threads(), node::run(role, loaded, telemetry.log.clone()))
        }
        Command::Token(args) => block_on(1, commands::token::run(args, &load()?.settings)),
        Command::Presence { uids } => block_on(1, commands::reports::presence(uids, &load()?.settings)),
        Command::Nodes => block_on(1, commands::reports::nodes(&load()?.settings)),
        Command::Health { role, alive } => block_on(1, commands::health::run(role, alive, &load()?.settings)),
        Command::Completions { shell } => commands::completions::run(shell),
        Command::MsgRecord { limit } => block_on(1, commands::reports::msg_record(limit, &load()?.settings)),
        Command::Config { role } => commands::config::run(role, load()?),
        Command::Beat(args) => block_on(1, commands::beat::run(args)),
        Command::Chat(args) => block_on(1, commands::chat::run(args)),
    }
}

fn block_on(threads: usize, task: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let mut builder = match threads {
        1 => tokio::runtime::Builder::new_current_thread(),
        _ => tokio::runtime::Builder::new_multi_thread(),
    };
    let runtime = builder.worker_threads(threads).enable_all().build()?;
    let outcome = runtime.block_on(task);
    // A thread that is reading the terminal, or looking up a name, would hold up the exit.
    runtime.shutdown_background();
    outcome
}
