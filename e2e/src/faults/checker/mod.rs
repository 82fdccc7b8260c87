//! Holds the region to its promises. Each is a file that lists what is amiss, and a line in `look`.

mod delivery;
mod engineer_log;
mod history;
mod nodes;
mod presence;
mod queues;
mod records;
#[cfg(test)]
mod sample;
mod sessions;
mod tickets;

use std::fmt;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio::time::{sleep, timeout};

use super::journal::Journal;
use super::region::Region;
use records::Records;

/// From the end of the last fault until every promise holds.
pub const RECOVERY_LIMIT: Duration = Duration::from_secs(15);
/// They must then go on holding for this long, or something that was still on its way could undo them unseen.
const STAYING_TIME: Duration = Duration::from_secs(1);
const LOOK_INTERVAL: Duration = Duration::from_millis(250);
const LOOK_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    Nodes,
    Sessions,
    Delivery,
    Presence,
    EngineerLog,
    Queues,
    Tickets,
    History,
    Recovery,
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub promise: Promise,
    pub detail: String,
}

pub struct Verdict {
    /// `None` if the promises never all held.
    pub recovery: Option<Duration>,
    /// The last thing that it waited for.
    pub straggler: Option<Violation>,
    pub violations: Vec<Violation>,
}

/// What is amiss. An error means that the checker could not see, which is never taken for a pass.
type Findings = anyhow::Result<Vec<String>>;

/// To be called as the last fault ends.
pub async fn judge(region: &Region, journal: &Mutex<Journal>) -> Verdict {
    let (calm, mut recovery, mut straggler) = (Instant::now(), None, None);
    let mut violations = loop {
        let is_last_chance = calm.elapsed() >= RECOVERY_LIMIT;
        let violations = look(region, journal, is_last_chance).await;
        recovery = violations.is_empty().then(|| recovery.unwrap_or(calm.elapsed()));
        if recovery.map_or(is_last_chance, |recovery| calm.elapsed() >= recovery + STAYING_TIME) {
            break violations;
        }
        straggler = violations.into_iter().next().or(straggler);
        sleep(LOOK_INTERVAL).await;
    };
    if let Some(late) = recovery.filter(|&recovery| recovery > RECOVERY_LIMIT) {
        violations.push(Promise::Recovery.broken(format!("all was well only after {late:.1?}")));
    }
    violations.extend(region.servers.crashes().await.into_iter().map(|crash| Promise::Nodes.broken(crash)));
    Verdict { recovery, straggler, violations }
}

/// Unless it is to be thorough, it stops at the first broken promise, which leaves the processor to the recovery.
async fn look(region: &Region, journal: &Mutex<Journal>, is_thorough: bool) -> Vec<Violation> {
    let mut look = Look { violations: Vec::new(), is_thorough };
    look.at(Promise::Queues, queues::check(region, journal)).await;
    look.at(Promise::Sessions, sessions::check(region, journal)).await;
    look.at(Promise::Nodes, nodes::check(region)).await;
    look.at(Promise::Presence, presence::check(region, journal)).await;
    look.at(Promise::EngineerLog, engineer_log::check(region, journal)).await;
    look.at(Promise::Delivery, async { Ok(delivery::check(&journal.lock())) }).await;
    let gathered = OnceCell::new();
    let records = || gathered.get_or_try_init(|| Records::gather(region));
    look.at(Promise::Tickets, async { Ok(tickets::check(records().await?, &journal.lock())) }).await;
    look.at(Promise::History, async { Ok(history::check(records().await?, &journal.lock())) }).await;
    look.violations
}

struct Look {
    violations: Vec<Violation>,
    is_thorough: bool,
}

impl Look {
    async fn at(&mut self, promise: Promise, check: impl Future<Output = Findings>) {
        if self.is_thorough || self.violations.is_empty() {
            let findings = timeout(LOOK_TIMEOUT, check).await.unwrap_or_else(|late| Err(late.into()));
            let findings = findings.unwrap_or_else(|error| vec![format!("cannot be checked: {error:#}")]);
            self.violations.extend(findings.into_iter().map(|detail| promise.broken(detail)));
        }
    }
}

impl Promise {
    fn broken(self, detail: String) -> Violation {
        Violation { promise: self, detail }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.promise, self.detail)
    }
}

fn mismatch<T: PartialEq + fmt::Debug>(what: impl fmt::Display, found: T, truth: T) -> Option<String> {
    (found != truth).then(|| format!("{what} is {found:?}, and should be {truth:?}"))
}
