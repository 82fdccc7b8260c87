//! The conversation loop: a customer and their agent have one message in flight, which its recipient acks and answers.

use std::time::Duration;

use anyhow::ensure;
use tokio::time::sleep;

use super::{CHECKED, WARM_UP};
use crate::Load;
use crate::figures::{RATE, Sheet};
use crate::servers::{Population, Servers, System};
use crate::traffic::{TEXT_BYTES, Traffic};
use crate::usage::{Meter, Usage};

/// Who talks, and how much they say.
#[derive(Clone, Copy)]
pub struct Talk {
    pub text_bytes: usize,
    /// One in this many of the load's customers takes part.
    pub one_customer_in: u32,
    pub most_agents: u32,
}

impl Talk {
    pub const USUAL: Self = Self { text_bytes: TEXT_BYTES, one_customer_in: 1, most_agents: u32::MAX };
    pub const SMALL: Self = Self { text_bytes: 20, ..Self::USUAL };
    pub const LARGE: Self = Self { text_bytes: 60 * 1024, one_customer_in: 10, ..Self::USUAL };
    pub const ONE_AGENT: Self = Self { most_agents: 1, ..Self::USUAL };

    /// Starts the servers, and logs everyone in.
    pub async fn gather(self, system: System, core: usize, load: &Load) -> anyhow::Result<(Servers, Traffic)> {
        let (customers, agents) = (load.customers.div_ceil(self.one_customer_in), load.agents.min(self.most_agents));
        let servers = Servers::start(system, core, Population { customers, agents }).await?;
        let traffic = Traffic::connect(&servers, self.text_bytes).await?;
        Ok((servers, traffic))
    }
}

pub async fn run(system: System, talk: Talk, core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let (servers, mut traffic) = talk.gather(system, core, load).await?;
    traffic.converse();
    let timed = TimedRun::take(&servers, &mut traffic, load.length()).await?;
    timed.note(sheet, RATE);
    sheet.note(traffic.settle(&servers).await? as f64, CHECKED);
    if let Some(deployment) = servers.deskwire()
        && let Some((count, meaning)) = deployment.neighbour.evidence()?
    {
        ensure!(count > 0, "there were no {meaning}");
        sheet.note(count as f64, meaning);
    }
    Ok(())
}

pub struct TimedRun {
    messages: f64,
    usage: Usage,
}

impl TimedRun {
    /// Counts the deliveries of traffic that has just begun.
    pub async fn take(servers: &Servers, traffic: &mut Traffic, length: Duration) -> anyhow::Result<Self> {
        traffic.during(sleep(WARM_UP)).await?;
        let (meter, before) = (Meter::start(servers)?, traffic.books.delivered());
        traffic.during(sleep(length)).await?;
        let messages = traffic.books.delivered() - before;
        ensure!(messages > 0, "no message was delivered in {length:?}");
        Ok(Self { messages: messages as f64, usage: meter.stop()? })
    }

    pub fn per_second(&self) -> f64 {
        self.messages / self.usage.seconds
    }

    pub fn note(&self, sheet: &mut Sheet, rate: &str) {
        sheet.note(self.per_second(), rate);
        self.usage.note(sheet, self.messages, "message");
    }
}
