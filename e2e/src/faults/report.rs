//! What a seed came to, and what many came to together.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, SystemTime};

use deskwire_schemas::unix_ms;

use super::journal::Journal;
use super::region::Region;
use super::storm::Struck;
use super::{Destination, Fault, Violation};

/// One cause can break a promise thousands of times.
const SHOWN_OF_EACH_PROMISE: usize = 5;
/// Beyond this, a recovery is explained.
const SLOW_RECOVERY: Duration = Duration::from_secs(10);

pub struct Report {
    pub seed: u64,
    /// Those that took place. A reply is not lost, for example, if the node is down and asks nothing.
    pub faults: Vec<Fault>,
    pub receipted: usize,
    /// Those whose receipt came before the last fault ended.
    pub receipted_amid_faults: usize,
    pub sessions: usize,
    /// How often each kind took place.
    pub ticket_changes: BTreeMap<String, usize>,
    /// From the end of the last fault until every promise held, if they ever did.
    pub recovery: Option<Duration>,
    /// The last thing that the recovery waited for.
    pub straggler: Option<Violation>,
    pub violations: Vec<Violation>,
    pub took: Duration,
    /// Each server's name and log, and a timeline of the faults and the devices.
    pub logs: Vec<(String, String)>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, receipted, sessions, took, .. } = self;
        let recovery = self.recovery.map_or("no recovery".into(), |recovery| format!("recovery in {recovery:.1?}"));
        write!(f, "seed {seed}: {} faults, {receipted} messages, {sessions} sessions, ", self.faults.len())?;
        write!(f, "{recovery}, {} violations ({took:.0?})", self.violations.len())?;
        if let Some(straggler) = self.straggler.as_ref().filter(|_| self.recovery > Some(SLOW_RECOVERY)) {
            write!(f, "\n    waited longest because {}", straggler.detail)?;
        }
        let promises = self.violations.chunk_by(|one, next| one.promise == next.promise);
        let mut shown = promises.flat_map(|violations| violations.iter().take(SHOWN_OF_EACH_PROMISE));
        shown.try_for_each(|violation| write!(f, "\n    {violation}"))
    }
}

#[derive(Default)]
pub struct Totals {
    pub failed_seeds: Vec<u64>,
    seeds: usize,
    faults: BTreeMap<&'static str, usize>,
    receipted: usize,
    receipted_amid_faults: usize,
    sessions: usize,
    ticket_changes: BTreeMap<String, usize>,
    violations: usize,
    /// Each with its seed, shortest first.
    recoveries: Vec<(Duration, u64)>,
}

impl Totals {
    pub fn add(&mut self, report: &Report) {
        self.seeds += 1;
        report.faults.iter().for_each(|fault| *self.faults.entry(fault.kind()).or_default() += 1);
        self.receipted += report.receipted;
        self.receipted_amid_faults += report.receipted_amid_faults;
        self.sessions += report.sessions;
        for (change, count) in &report.ticket_changes {
            *self.ticket_changes.entry(change.clone()).or_default() += count;
        }
        self.violations += report.violations.len();
        self.failed_seeds.extend((!report.violations.is_empty()).then_some(report.seed));
        self.recoveries.extend(report.recovery.map(|recovery| (recovery, report.seed)));
        self.recoveries.sort();
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut row = |name: &str, figure: &dyn fmt::Display| writeln!(f, "{name:<24}{figure:>9}");
        row("seeds", &self.seeds)?;
        row("faults", &self.faults.values().sum::<usize>())?;
        self.faults.iter().try_for_each(|(kind, count)| row(&format!("  {kind}"), count))?;
        row("receipted messages", &self.receipted)?;
        row("  before faults ended", &self.receipted_amid_faults)?;
        row("sessions", &self.sessions)?;
        row("changes of tickets", &self.ticket_changes.values().sum::<usize>())?;
        self.ticket_changes.iter().try_for_each(|(change, count)| row(&format!("  {change}"), count))?;
        row("violations", &self.violations)?;
        if let Some((slowest, seed)) = self.recoveries.last() {
            row("median recovery", &format!("{:.1?}", self.recoveries[self.recoveries.len() / 2].0))?;
            row("slowest recovery", &format!("{slowest:.1?}"))?;
            row("  in seed", seed)?;
        }
        Ok(())
    }
}

pub(super) fn ticket_changes(region: &Region) -> BTreeMap<String, usize> {
    let (mut counts, posts) = (BTreeMap::new(), region.webhook(Destination::Events).accepted.lock());
    for change in posts.iter().filter_map(|post| post["type"].as_str()?.strip_prefix("ticket.")) {
        *counts.entry(change.into()).or_default() += 1;
    }
    counts
}

/// In UTC, like the nodes' logs.
pub(super) fn timeline(struck: &[Struck], journal: &Journal) -> String {
    let faults = struck.iter().flat_map(|Struck { fault, began, ended }| {
        [(*began, format!("FAULT {fault:?} begins")), (*ended, format!("FAULT {fault:?} ends"))]
    });
    let devices = (journal.devices.iter())
        .flat_map(|device| device.diary.iter().map(move |(at, entry)| (*at, format!("{device} {entry}"))));
    let mut entries: Vec<_> = faults.chain(devices).collect();
    entries.sort();
    entries.into_iter().map(|(at, entry)| format!("{} {entry}\n", time_of_day(at))).collect()
}

fn time_of_day(at: SystemTime) -> String {
    let ms = unix_ms(at);
    format!("{:02}:{:02}:{:02}.{:03}", ms / 3_600_000 % 24, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000)
}
