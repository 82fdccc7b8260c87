//! What can be measured. Each run starts servers of its own.

pub mod assignment;
pub mod console;
pub mod conversation;
mod heartbeat;
pub mod history;
pub mod history_page;
mod idle;
mod latency;
mod mailbox;
pub mod memory;
pub mod multitude;
mod post;
pub mod presence;
mod sweep;
mod tickets;

use std::time::Duration;

use self::conversation::Talk;
use self::memory::Burst;
use crate::Load;
use crate::figures::Sheet;
use crate::servers::{Sql, System};

/// Under load, before anything is timed.
const WARM_UP: Duration = Duration::from_secs(1);
const CHECKED: &str = "messages sent, each confirmed, and delivered once and in order";

#[derive(Clone, Copy)]
pub enum Work {
    Conversation(System, Talk),
    Latency(System),
    Idle(System),
    Memory(System, Burst),
    History(Sql),
    HistoryPage(Sql),
    Tickets,
    Assignment,
    Console,
    Sweep,
    Post,
    Presence,
    Replay,
    RedisBytes,
    Multitude,
    Heartbeat,
}

impl Work {
    /// The others hardly vary, or take all their runs on one set of servers.
    pub fn repeats(self) -> bool {
        !matches!(
            self,
            Self::Memory(..)
                | Self::RedisBytes
                | Self::Multitude
                | Self::Heartbeat
                | Self::HistoryPage(_)
                | Self::Sweep
        )
    }

    pub async fn run(self, load: &Load, core: usize, sheet: &mut Sheet) -> anyhow::Result<()> {
        match self {
            Self::Conversation(system, talk) => conversation::run(system, talk, core, load, sheet).await,
            Self::Latency(system) => latency::run(system, core, load, sheet).await,
            Self::Idle(system) => idle::run(system, core, load, sheet).await,
            Self::Memory(system, burst) => memory::run(system, burst, core, load, sheet).await,
            Self::History(sql) => history::run(sql, core, load, sheet).await,
            Self::Tickets => tickets::run(core, load, sheet).await,
            Self::HistoryPage(sql) => history_page::run(sql, core, load, sheet).await,
            Self::Assignment => assignment::run(core, load, sheet).await,
            Self::Console => console::run(core, load, sheet).await,
            Self::Sweep => sweep::run(core, load).await,
            Self::Post => post::run(core, load, sheet).await,
            Self::Presence => presence::run(core, sheet).await,
            Self::Replay => mailbox::replay(core, load, sheet).await,
            Self::RedisBytes => mailbox::redis_bytes(core, load, sheet).await,
            Self::Multitude => multitude::run(core, load, sheet).await,
            Self::Heartbeat => heartbeat::run(core, load).await,
        }
    }
}
