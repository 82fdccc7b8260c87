//! Benchmarks of real processes, with every server on one core and this load generator on another. `e2e/bench` runs it.

mod api;
mod archive;
mod catalog;
mod chart;
mod crowd;
mod figures;
mod link;
mod scenarios;
mod servers;
mod targets;
mod texts;
mod traffic;
mod usage;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Parser, value_parser};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::catalog::Scenario;
use crate::figures::Results;

/// Measures Deskwire beside its peers, with every server on one core and the load generator on another.
#[derive(Parser)]
#[command(bin_name = "e2e/bench")]
struct Args {
    /// What to measure [default: everything]
    #[arg(value_parser = PossibleValuesParser::new(catalog::names()))]
    scenarios: Vec<String>,
    /// Write the conversation loop's rates to this file as an SVG chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Be a child process that holds idle connections to this address
    #[arg(long, hide = true)]
    hold: Option<SocketAddr>,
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
    /// Idle connections over all UserCenters, in `multitude`
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    multitude: u32,
    /// Messages a second, where the rate is fixed
    #[arg(long, default_value_t = 5000, value_parser = value_parser!(u32).range(1..))]
    rate: u32,
    /// Waiting messages, in `replay` and `redis-bytes`
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=10_000))]
    mailbox: u32,
    /// Heartbeat sources
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    sources: u32,
    /// Waiting tickets, in `assignment`
    #[arg(long, default_value_t = 10_000)]
    waiting: u32,
    /// Engineers, in `assignment`
    #[arg(long, default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    engineers: u32,
    /// Messages in the history, in `history-page`
    #[arg(long, default_value_t = 5_000_000, value_parser = value_parser!(u64).range(1..))]
    rows: u64,
    /// Accounts at the usual size of `sweep`, from which its other numbers follow
    #[arg(long, default_value_t = 2000, value_parser = value_parser!(u32).range(200..=2400))]
    accounts: u32,
    /// The length of one timed run
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u64).range(1..))]
    seconds: u64,
    /// Runs of each scenario, on fresh servers, of which the median and the range are shown
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
}

impl Load {
    fn length(&self) -> Duration {
        Duration::from_secs(self.seconds)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let Args { scenarios, chart, hold, load } = Args::parse();
    rlimit::increase_nofile_limit(u64::MAX)?;
    if let Some(address) = hold {
        return scenarios::multitude::hold(address).await;
    }
    let (results, failed) = run_rounds(&catalog::select(&scenarios), &load, divide_cores()?).await;
    targets::print(&results);
    if let Some(file) = chart {
        std::fs::write(&file, chart::draw(&results)?).with_context(|| file.display().to_string())?;
    }
    ensure!(failed.is_empty(), "these scenarios failed: {}", failed.join(", "));
    Ok(())
}

/// Each round runs each scenario once, so that what is compared ran close together. The last round prints.
async fn run_rounds(scenarios: &[Scenario], load: &Load, server_core: usize) -> (Results, Vec<&'static str>) {
    let (mut results, mut failed) = (Results::default(), Vec::new());
    for round in 1..=load.runs {
        let is_last = round == load.runs;
        for &Scenario { name, baseline, work, .. } in scenarios {
            if failed.contains(&name) || !(is_last || work.repeats()) {
                continue;
            }
            if is_last {
                println!("{name}");
            } else {
                eprintln!("run {round} of {}: {name}", load.runs);
            }
            if let Err(error) = work.run(load, server_core, results.0.entry(name).or_default()).await {
                eprintln!("{name} failed: {error:#}");
                results.0.remove(name);
                failed.push(name);
            } else if is_last {
                results.print(name, baseline);
            }
        }
    }
    (results, failed)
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
