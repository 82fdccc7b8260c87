//! The fault run's command line. `e2e/faults` runs it.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io, thread};

use anyhow::{Context, ensure};
use clap::{Parser, value_parser};
use deskwire_e2e::faults::{Plan, Report, Run, Size, Totals};
use parking_lot::Mutex;

/// Has SDK clients use a region of real processes while its parts fail, and checks that nothing is lost.
///
/// It builds in release, or in the profile that E2E_PROFILE names. It exits with 1 if a seed shows a violation.
#[derive(Parser)]
#[command(bin_name = "e2e/faults")]
struct Args {
    /// Run this seed [default: a random one]
    #[arg(long, conflicts_with = "seeds")]
    seed: Option<u64>,
    /// Run these seeds, such as 1..=100
    #[arg(long, value_name = "FIRST..=LAST", value_parser = parse_seeds)]
    seeds: Option<RangeInclusive<u64>>,
    /// How many seeds run side by side
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u8).range(1..=16))]
    parallel: u8,
    /// Messages that the clients of a seed try to send each second
    #[arg(long, default_value_t = Size::FULL.messages_per_second, value_parser = value_parser!(u32).range(1..))]
    rate: u32,
    /// Where a seed that fails leaves its logs and its timeline
    #[arg(long, value_name = "DIRECTORY", default_value = "target/faults")]
    logs: PathBuf,
}

fn parse_seeds(text: &str) -> anyhow::Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once("..=").context("expected a range such as 1..=100")?;
    let seeds = first.parse()?..=last.parse()?;
    ensure!(!seeds.is_empty(), "the range is empty");
    Ok(seeds)
}

fn main() -> io::Result<ExitCode> {
    let args = Args::parse();
    rlimit::increase_nofile_limit(u64::MAX)?;
    let seed = args.seed.unwrap_or_else(|| rand::random::<u32>().into());
    let (seeds, totals) = (Mutex::new(args.seeds.clone().unwrap_or(seed..=seed)), Mutex::default());
    thread::scope(|scope| {
        let workers: Vec<_> = (0..args.parallel).map(|_| scope.spawn(|| work(&args, &seeds, &totals))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("the harness holds up"))
    })?;

    let totals = totals.into_inner();
    print!("\n{totals}");
    if totals.failed_seeds.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    println!("\nSeeds {:?} failed. Their logs are in {}.", totals.failed_seeds, args.logs.display());
    Ok(ExitCode::FAILURE)
}

fn work(args: &Args, seeds: &Mutex<RangeInclusive<u64>>, totals: &Mutex<Totals>) -> io::Result<()> {
    loop {
        let Some(seed) = seeds.lock().next() else { return Ok(()) };
        println!("seed {seed} begins");
        let plan = Plan::new(seed, Size { messages_per_second: args.rate, ..Size::FULL });
        // A runtime for each seed, so that none of its tasks outlives it.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let report = runtime.block_on(async { Run::start(plan).await.finish().await });
        println!("{report}");
        if !report.violations.is_empty() {
            keep_logs(&report, &args.logs.join(format!("seed-{seed}")))?;
        }
        totals.lock().add(&report);
    }
}

fn keep_logs(report: &Report, directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    let violations: String = report.violations.iter().map(|violation| format!("{violation}\n")).collect();
    fs::write(directory.join("violations.log"), violations)?;
    report.logs.iter().try_for_each(|(name, log)| fs::write(directory.join(format!("{name}.log")), log))
}
