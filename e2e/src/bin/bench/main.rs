//! Benchmarks of real processes, with every server on one core and this load generator on another. `e2e/bench` runs it.

mod crowd;
mod scenarios;
mod servers;
mod usage;

use anyhow::Context;
use clap::{Parser, ValueEnum, value_parser};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::scenarios::Scenario;

/// Measures Deskwire, with every server on one core and the load generator on another.
#[derive(Parser)]
#[command(bin_name = "e2e/bench")]
struct Args {
    /// What to measure [default: everything]
    scenarios: Vec<Scenario>,
    #[command(flatten)]
    load: Load,
}

#[derive(clap::Args)]
struct Load {
    /// Customers, each in one conversation
    #[arg(long, default_value_t = 2000, value_parser = value_parser!(u32).range(1..))]
    customers: u32,
    /// Agents, who share the customers evenly
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    agents: u32,
    /// Idle connections
    #[arg(long, default_value_t = 15_000, value_parser = value_parser!(u32).range(1..))]
    connections: u32,
    /// Heartbeat sources
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    sources: u32,
    /// The length of one timed run
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u64).range(1..))]
    seconds: u64,
    /// Timed runs, of which the median is shown
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let Args { scenarios, load } = Args::parse();
    rlimit::increase_nofile_limit(u64::MAX)?;
    let server_core = divide_cores()?;
    for &scenario in if scenarios.is_empty() { Scenario::value_variants() } else { &scenarios } {
        let name = scenario.to_possible_value().context("a scenario has a name")?;
        println!("{}", name.get_name());
        scenario.run(&load, server_core).await?;
    }
    Ok(())
}

/// Pins this process to one core, and returns another for the servers.
fn divide_cores() -> anyhow::Result<usize> {
    let allowed = sched_getaffinity(None)?;
    let mut cores = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core));
    let (servers, generator) = cores.next().zip(cores.next_back()).context("the benchmarks need two cores")?;
    let mut own = CpuSet::new();
    own.set(generator);
    sched_setaffinity(None, &own)?;
    Ok(servers)
}

/// One line of results.
fn report(figure: f64, decimals: usize, meaning: &str) {
    println!("{figure:>12.decimals$}  {meaning}");
}
