//! Evenly spaced messages, half each way. A delay counts from when its message was due, so a stall hides nothing.

use std::num::NonZero;
use std::thread;
use std::time::Instant;

use rustix::thread::set_current_timer_slack;
use tokio::task::spawn_blocking;

use super::conversation::{Talk, TimedRun};
use super::{CHECKED, WARM_UP};
use crate::Load;
use crate::figures::{P50, P99, Sheet};
use crate::servers::System;
use crate::traffic::{Books, Timetable};

pub async fn run(system: System, core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let (servers, mut traffic) = Talk::USUAL.gather(system, core, load).await?;
    let books = traffic.books.clone();
    let timetable = *books.timetable.get_or_init(|| Timetable { began: Instant::now(), per_second: load.rate });
    let messages = (WARM_UP + load.length()).as_secs() * u64::from(load.rate);
    let ordering = spawn_blocking(move || keep_time(&books, timetable, messages));
    let timed = TimedRun::take(&servers, &mut traffic, load.length()).await?;
    traffic.during(ordering).await???;
    let total = traffic.settle(&servers).await?;

    let delays = std::mem::take(&mut *traffic.books.delays.lock());
    let warm = delays.into_iter().filter(|&(due, _)| due >= timetable.began + WARM_UP);
    sheet.note_delays(warm.map(|(_, delay)| delay).collect(), P50, P99);
    timed.note(sheet, &format!("messages delivered a second, of {} offered", load.rate));
    sheet.note(total as f64, CHECKED);
    Ok(())
}

/// Needs a thread, because tokio's timers tick once a millisecond and would send in bursts.
fn keep_time(books: &Books, timetable: Timetable, messages: u64) -> std::io::Result<()> {
    set_current_timer_slack(Some(NonZero::<u64>::MIN))?;
    for (number, lane) in (0..messages).zip((0..books.lanes()).cycle()) {
        thread::sleep(timetable.due(number).saturating_duration_since(Instant::now()));
        books.order(lane);
    }
    Ok(())
}
