//! The fault run: SDK clients use a whole region while its parts fail, and a checker then holds it to its promises.
//!
//! A seed fixes the [`Plan`] and the dice of each client. It cannot fix how real processes interleave, so a seed that
//! failed once may need several runs to fail again.

mod checker;
mod clients;
mod journal;
mod plan;
mod region;
mod report;
mod servers;
mod storm;
mod webhook;

use std::time::{Duration, Instant};

use redis::aio::MultiplexedConnection;

pub use checker::{Promise, RECOVERY_LIMIT, Violation};
use clients::Crowd;
pub use plan::{Destination, Fault, Link, Plan, Planned, Server, Size};
use region::Region;
pub use report::{Report, Totals};

pub struct Run {
    plan: Plan,
    crowd: Crowd,
    region: Region,
    began: Instant,
}

impl Run {
    /// Starts the region, and logs everyone in.
    pub async fn start(plan: Plan) -> Self {
        let began = Instant::now();
        let region = Region::start(&plan).await;
        let crowd = Crowd::gather(&plan, &region).await;
        Self { plan, crowd, region, began }
    }

    /// For a test that does damage of its own.
    pub async fn redis(&self) -> MultiplexedConnection {
        self.region.redis().await.expect("a connection to Redis")
    }

    /// Inflicts the faults, and judges what follows.
    pub async fn finish(self) -> Report {
        let Self { plan, crowd, region, began } = &self;
        let judged = async {
            // The clients fall silent with the last fault, so that no later traffic can hide a failure to heal.
            let struck = tokio::select! {
                struck = storm::rage(plan, region) => struck,
                never = crowd.bustle() => match never {},
            };
            let receipted_amid_faults = crowd.journal.lock().receipted();
            (struck, receipted_amid_faults, checker::judge(region, &crowd.journal).await)
        };
        let (struck, receipted_amid_faults, verdict) = tokio::select! {
            judged = judged => judged,
            never = region.servers.supervise() => match never {},
            never = crowd.stay_connected() => match never {},
        };
        let mut logs = region.servers.logs().await;
        let journal = crowd.journal.lock();
        logs.push(("timeline".into(), report::timeline(&struck, &journal)));
        Report {
            seed: plan.seed,
            faults: struck.iter().map(|struck| struck.fault).collect(),
            receipted: journal.receipted(),
            receipted_amid_faults,
            ticket_changes: report::ticket_changes(region),
            sessions: journal.devices.iter().map(|device| device.welcomed_by.len()).sum(),
            recovery: verdict.recovery,
            straggler: verdict.straggler,
            violations: verdict.violations,
            took: began.elapsed(),
            logs,
        }
    }
}

fn between(dice: &mut impl rand::RngExt, least_ms: u64, most_ms: u64) -> Duration {
    Duration::from_millis(dice.random_range(least_ms..=most_ms))
}

fn pick<'a, T>(dice: &mut impl rand::RngExt, choices: &'a [T]) -> &'a T {
    &choices[dice.random_range(0..choices.len())]
}
