//! The one binary: its command line, its settings, and the wiring of each role.

mod cli;
mod commands;
mod logging;
mod node;
mod settings;
mod standalone;

use std::process::ExitCode;

use clap::Parser;

use cli::{Cli, Command, Role};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let _ = rustls::crypto::ring::default_provider().install_default();
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("deskwire: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { config, command }: Cli) -> anyhow::Result<()> {
    let load = || settings::load(config.as_deref());
    match command.unwrap_or(Command::Run(Role::Standalone)) {
        Command::Run(role) => {
            let loaded = load()?;
            block_on(std::thread::available_parallelism().map_or(1, usize::from), node::run(role, loaded))
        }
        Command::Token(args) => block_on(1, commands::token::run(args, &load()?.settings)),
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
