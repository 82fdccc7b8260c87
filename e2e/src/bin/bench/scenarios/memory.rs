//! The centers' memory with everyone connected: before a burst of messages, at its end, and after a rest.

use tokio::time::sleep;

use super::conversation::Talk;
use super::{CHECKED, WARM_UP};
use crate::Load;
use crate::figures::Sheet;
use crate::servers::System;
use crate::usage::resident_kib;

/// Large frames in flight at once.
const WAVE: usize = 200;

#[derive(Clone, Copy)]
pub enum Burst {
    Conversation,
    /// One each way on every connection, so that a buffer that stays large shows.
    LargeFrames,
}

pub async fn run(system: System, burst: Burst, core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let talk = match burst {
        Burst::Conversation => Talk::USUAL,
        Burst::LargeFrames => Talk { one_customer_in: 1, ..Talk::LARGE },
    };
    let (servers, mut traffic) = talk.gather(system, core, load).await?;
    let centers: Vec<_> = servers.processes().into_iter().filter(|(name, _)| name.ends_with("Center")).collect();
    let sizes = || centers.iter().map(|&(_, pid)| resident_kib(pid)).collect::<anyhow::Result<Vec<_>>>();
    traffic.during(sleep(WARM_UP)).await?;
    let before = sizes()?;

    match burst {
        Burst::Conversation => {
            traffic.converse();
            traffic.during(sleep(load.length())).await?;
        }
        Burst::LargeFrames => {
            for wave in Vec::from_iter(0..traffic.books.lanes()).chunks(WAVE) {
                wave.iter().for_each(|&lane| traffic.books.order(lane));
                traffic.settle(&servers).await?;
            }
        }
    }
    let busy = sizes()?;
    let total = traffic.settle(&servers).await?;
    let rest = 2 * load.length();
    traffic.during(sleep(rest)).await?;
    let after = sizes()?;

    for (place, (name, _)) in centers.iter().enumerate() {
        let [before, busy, after] = [&before, &busy, &after].map(|sizes| sizes[place] as f64);
        sheet.note(before, &format!("KiB of the {name} before"));
        sheet.note(busy, &format!("KiB of the {name} at the end of the burst"));
        sheet.note(after, &format!("KiB of the {name} {rest:?} later"));
        sheet.note(after / before, &format!("  × the {name}'s idle level"));
    }
    sheet.note(total as f64, CHECKED);
    Ok(())
}
