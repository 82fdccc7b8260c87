//! The conversation loop with every message going into SQL, and whether the writing keeps up.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use deskwire_e2e::PATIENCE;
use redis::AsyncTypedCommands;
use redis::aio::MultiplexedConnection;
use tokio::time::sleep;

use super::CHECKED;
use super::conversation::{Talk, TimedRun};
use crate::Load;
use crate::figures::{RATE, Sheet};
use crate::servers::{Setup, Sql, System, Transport};

pub const COMPLETE_AFTER: &str = "ms after the last delivery, the history was complete";

const LOOK_INTERVAL: Duration = Duration::from_millis(20);

pub async fn run(sql: Sql, core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let setup = Setup { transport: Transport::WebSocket, history: Some(sql), ..Setup::PLAIN };
    let (servers, mut traffic) = Talk::USUAL.gather(System::Deskwire(setup), core, load).await?;
    let deployment = servers.deskwire().context("only Deskwire has a history")?;
    let mut backlog = Backlog { redis: deployment.redis().await?, deepest: 0 };

    traffic.converse();
    let talking = async {
        let timed = TimedRun::take(&servers, &mut traffic, load.length()).await?;
        anyhow::Ok((timed, traffic.settle(&servers).await?))
    };
    let (timed, messages) = tokio::select! {
        outcome = talking => outcome?,
        error = backlog.watch() => return Err(error),
    };
    let ended = Instant::now();
    backlog.written().await?;
    let lag = ended.elapsed();
    let rows = deployment.records()?.count_messages().await?;
    ensure!(rows == messages, "the history has {rows} rows for {messages} messages");

    timed.note(sheet, RATE);
    sheet.note(messages as f64, &format!("{CHECKED}, and each a row"));
    sheet.note(backlog.deepest as f64, "messages waited to be written, at most");
    sheet.note(lag.as_secs_f64() * 1e3, COMPLETE_AFTER);
    Ok(())
}

/// The history's outbox, which a message leaves once it is committed.
struct Backlog {
    redis: MultiplexedConnection,
    deepest: usize,
}

impl Backlog {
    async fn depth(&mut self) -> anyhow::Result<usize> {
        let depth = self.redis.llen("deskwire:outbox:history").await?;
        self.deepest = self.deepest.max(depth);
        Ok(depth)
    }

    /// Ends only if Redis fails.
    async fn watch(&mut self) -> anyhow::Error {
        loop {
            match self.depth().await {
                Ok(_) => sleep(LOOK_INTERVAL).await,
                Err(error) => return error,
            }
        }
    }

    /// Waits for as long as the backlog shrinks.
    async fn written(&mut self) -> anyhow::Result<()> {
        let (mut least, mut moved) = (usize::MAX, Instant::now());
        while let depth @ 1.. = self.depth().await? {
            if depth < least {
                (least, moved) = (depth, Instant::now());
            }
            ensure!(moved.elapsed() < PATIENCE, "{depth} messages are never written");
            sleep(LOOK_INTERVAL).await;
        }
        Ok(())
    }
}
