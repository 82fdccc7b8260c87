//! `deskwire completions`

use clap::CommandFactory;
use clap_complete::{Shell, generate};

use crate::cli::Cli;

pub fn run(shell: Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    generate(shell, &mut Cli::command(), "deskwire", &mut script);
    super::print(&String::from_utf8(script)?)
}
