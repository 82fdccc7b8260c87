//! The conversation loop: a customer and their agent have one message in flight, which its recipient acks and answers.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use deskwire_e2e::{Connection, PATIENCE, Wire, eventually};
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Ack, ClientFrame, Message, Send};
use futures_util::FutureExt;
use redis::AsyncTypedCommands;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::crowd::Crowd;
use crate::servers::Servers;
use crate::usage::cpu_time;
use crate::{Load, report};

const TEXT_BYTES: usize = 200;
const WARM_UP: Duration = Duration::from_secs(1);

pub async fn run(servers: &Servers, load: &Load, wire: Wire) -> anyhow::Result<()> {
    let agents = Crowd::register(servers.service_center.center(), "agent", load.agents).await;
    let customers = Crowd::register(servers.user_center.center(), "customer", load.customers).await;
    let turns = customers.uids.iter().map(|_| AtomicU64::new(0)).collect();
    let tally = Arc::new(Tally { turns, ..Tally::default() });

    let mut talkers = JoinSet::new();
    for connection in agents.log_in(wire).await? {
        talkers.spawn(Talker::new(connection, &tally).answer_forever());
    }
    let pairs = customers.log_in(wire).await?.into_iter().zip(agents.uids.iter().cycle());
    for (conversation, (connection, agent)) in pairs.enumerate() {
        let mut customer = Talker::new(connection, &tally);
        customer.say(agent.clone(), conversation, 0, "x".repeat(TEXT_BYTES)).await?;
        talkers.spawn(customer.answer_forever());
    }
    tokio::select! {
        Some(ended) = talkers.join_next() => match ended?? {},
        measured = measure(servers, load, &tally) => measured,
    }
}

async fn measure(servers: &Servers, load: &Load, tally: &Tally) -> anyhow::Result<()> {
    let (names, mut pids): (Vec<_>, Vec<_>) = servers.processes().into_iter().unzip();
    pids.push(std::process::id());
    sleep(WARM_UP).await;
    let mut runs = Vec::new();
    for _ in 0..load.runs {
        runs.push(TimedRun::take(Duration::from_secs(load.seconds), &pids, tally).await?);
    }
    let total = drain(servers, tally).await?;

    runs.sort_by(|a, b| a.per_second.total_cmp(&b.per_second));
    let rates: Vec<_> = runs.iter().map(|run| run.per_second.round() as u64).collect();
    let TimedRun { per_second, cpu_micros } = &runs[runs.len() / 2];
    let (generator_micros, server_micros) = cpu_micros.split_last().context("no process was measured")?;
    let busy = |micros: f64| format!("{:.0}% of a core", micros * per_second / 1e4);
    report(*per_second, 0, &format!("messages a second, the median of {rates:?}"));
    let all_servers = server_micros.iter().sum();
    report(all_servers, 1, &format!("CPU µs a message in all servers, {}", busy(all_servers)));
    for (name, &micros) in names.iter().zip(server_micros) {
        report(micros, 1, &format!("  in {name}"));
    }
    report(*generator_micros, 1, &format!("CPU µs a message in the load generator, {}", busy(*generator_micros)));
    report(total as f64, 0, "messages sent, each receipted, delivered once and acked");
    Ok(())
}

/// Lets the conversations end, checks that nothing was lost or left behind, and returns how many messages there were.
async fn drain(servers: &Servers, tally: &Tally) -> anyhow::Result<u64> {
    tally.stopping.store(true, Relaxed);
    let counts = || [&tally.sent, &tally.receipted, &tally.delivered].map(|count| count.load(Relaxed));
    let balanced = async {
        while counts() != [tally.sent.load(Relaxed); 3] {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(PATIENCE, balanced).await.with_context(|| format!("sent, receipted and delivered are {:?}", counts()))?;
    let mut redis = servers.infra.redis().await;
    eventually("every mailbox is empty", async || redis.keys("off:*").await.is_ok_and(|keys| keys.is_empty())).await;
    Ok(tally.sent.load(Relaxed))
}

struct TimedRun {
    per_second: f64,
    /// A message, for each process.
    cpu_micros: Vec<f64>,
}

impl TimedRun {
    async fn take(length: Duration, pids: &[u32], tally: &Tally) -> anyhow::Result<Self> {
        let cpu_times = || pids.iter().map(|&pid| cpu_time(pid)).collect::<anyhow::Result<Vec<_>>>();
        let (cpu_before, delivered_before, began) = (cpu_times()?, tally.delivered.load(Relaxed), Instant::now());
        sleep(length).await;
        let messages = (tally.delivered.load(Relaxed) - delivered_before) as f64;
        let per_second = messages / began.elapsed().as_secs_f64();
        ensure!(messages > 0.0, "no message was delivered in {length:?}");
        let used = cpu_times()?.into_iter().zip(cpu_before).map(|(after, before)| after - before);
        Ok(Self { per_second, cpu_micros: used.map(|time| time.as_secs_f64() * 1e6 / messages).collect() })
    }
}

#[derive(Default)]
struct Tally {
    sent: AtomicU64,
    receipted: AtomicU64,
    delivered: AtomicU64,
    /// The turn that each conversation is to deliver next.
    turns: Vec<AtomicU64>,
    stopping: AtomicBool,
}

/// A customer or an agent.
struct Talker {
    connection: Connection,
    tally: Arc<Tally>,
    last_id: u32,
}

impl Talker {
    fn new(connection: Connection, tally: &Arc<Tally>) -> Self {
        Self { connection, tally: tally.clone(), last_id: 0 }
    }

    /// Writes only once nothing more can be read, so that one write answers all that arrived together.
    async fn answer_forever(mut self) -> anyhow::Result<Infallible> {
        loop {
            let frame = match self.connection.read().now_or_never() {
                Some(frame) => frame,
                None => {
                    self.connection.flush().await?;
                    self.connection.read().await
                }
            };
            match frame.context("the server closed a connection")?.body {
                Some(Body::Message(message)) => self.answer(message).await?,
                Some(Body::Receipt(_)) => _ = self.tally.receipted.fetch_add(1, Relaxed),
                other => bail!("the server sent {other:?}"),
            }
        }
    }

    async fn answer(&mut self, message: Message) -> anyhow::Result<()> {
        let (conversation, turn) = message.client_id.split_once('-').context("a client id was changed")?;
        let (conversation, turn): (usize, u64) = (conversation.parse()?, turn.parse()?);
        let expected = self.tally.turns[conversation].fetch_add(1, Relaxed);
        ensure!(turn == expected, "conversation {conversation} delivered turn {turn} in place of {expected}");
        ensure!(message.text.len() == TEXT_BYTES, "a text was changed");
        self.tally.delivered.fetch_add(1, Relaxed);

        self.connection.feed(&ClientFrame { id: 0, request: Some(Request::Ack(Ack { seq: message.seq })) }).await?;
        if self.tally.stopping.load(Relaxed) {
            return Ok(());
        }
        self.say(message.from, conversation, turn + 1, message.text).await
    }

    async fn say(&mut self, to: String, conversation: usize, turn: u64, text: String) -> anyhow::Result<()> {
        let send = Send { to, client_id: format!("{conversation}-{turn}"), text, ..Send::default() };
        self.last_id += 1;
        self.tally.sent.fetch_add(1, Relaxed);
        Ok(self.connection.feed(&ClientFrame { id: self.last_id, request: Some(Request::Send(send)) }).await?)
    }
}
