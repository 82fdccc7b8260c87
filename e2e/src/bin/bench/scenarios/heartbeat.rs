//! The monitor follows many sources that beat once a second, and then all fall silent.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use deskwire_e2e::{Infra, Listener, Role, Sandbox};
use deskwire_schemas::v1::HeartbeatEvent;
use serde_json::json;
use tokio::time::{sleep, sleep_until, timeout};

use crate::usage::{cpu_time, resident_kib};
use crate::{Load, report};

const LOST_AFTER: Duration = Duration::from_secs(3);
const DEAD_AFTER: Duration = Duration::from_secs(5);
const QUIET: Duration = Duration::from_millis(1500);

pub async fn run(core: usize, load: &Load) -> anyhow::Result<()> {
    let infra = Infra::start_in(Sandbox::pinned(core)).await;
    let monitor = infra.node(Role::Heartbeat, "monitor", json!({})).started().await;
    let (pid, nats_pid, bus) = (monitor.pid(), infra.nats_server.pid(), infra.bus().await);
    let mut events = bus.listen("deskwire.default.heartbeat.*").await;
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    socket.connect(("127.0.0.1", monitor.port("heartbeat_port")))?;
    let empty_kib = resident_kib(pid)?;
    let empty_cpu = quiet_cpu(pid).await?;

    let (sources, rounds) = (load.sources as usize, load.seconds as usize * load.runs as usize);
    let (cpu_before, nats_before, began) = (cpu_time(pid)?, cpu_time(nats_pid)?, Instant::now());
    let mut heard = 0;
    let last_beats = tokio::select! {
        last_beats = beat(&socket, sources, rounds) => last_beats?,
        false_alarm = count_beats(&mut events, &mut heard) => bail!("a source that was beating went {false_alarm}"),
    };
    let share = |used: Duration| 100.0 * used.as_secs_f64() / began.elapsed().as_secs_f64();
    let (monitor_share, nats_share) = (share(cpu_time(pid)? - cpu_before), share(cpu_time(nats_pid)? - nats_before));
    let full_kib = resident_kib(pid)?;
    while let Ok(message) = timeout(Duration::from_millis(100), events.next()).await {
        ensure!(is_beat(&message.subject), "a source that was beating went {}", message.subject);
        heard += 1;
    }
    let full_cpu = quiet_cpu(pid).await?;
    let latest = latest_verdict(&mut events, &last_beats).await?;

    report(sources as f64, 0, &format!("sources for {rounds} s, with no false `lost`"));
    report(100.0 * heard as f64 / (sources * rounds) as f64, 2, "% of the beats came out of NATS as events");
    report(monitor_share, 0, &format!("% of the core in the monitor, and {nats_share:.0}% in NATS"));
    report((full_kib - empty_kib) as f64 * 1024.0 / sources as f64, 0, "bytes of the monitor a source");
    report(latest.as_secs_f64() * 1e3, 0, "ms from a deadline to its event at a listener, at worst");
    report(full_cpu, 1, &format!("CPU ms a second between beats, and {empty_cpu:.1} with no sources"));
    Ok(())
}

/// Spreads each round evenly over its second. Gives each source's last beat.
async fn beat(socket: &UdpSocket, sources: usize, rounds: usize) -> anyhow::Result<Vec<Instant>> {
    // As long as a MAC address.
    let identifiers: Vec<_> = (0..sources).map(|source| format!("{source:017}")).collect();
    let (began, mut last_beats) = (Instant::now(), vec![Instant::now(); sources]);
    for turn in 0..sources * rounds {
        if turn % 100 == 0 {
            sleep_until((began + Duration::from_secs_f64(turn as f64 / sources as f64)).into()).await;
        }
        last_beats[turn % sources] = Instant::now();
        socket.send(identifiers[turn % sources].as_bytes())?;
    }
    let took = began.elapsed();
    ensure!(took.as_secs_f64() < rounds as f64 * 1.05, "the load generator took {took:?} for {rounds} rounds");
    Ok(last_beats)
}

fn is_beat(subject: &str) -> bool {
    subject.ends_with(".beat") || subject.ends_with(".acquired")
}

/// Returns at the first event that is not a beat.
async fn count_beats(events: &mut Listener, heard: &mut usize) -> String {
    events
        .find(|message| {
            !is_beat(&message.subject) || {
                *heard += 1;
                false
            }
        })
        .await
        .subject
        .to_string()
}

async fn latest_verdict(events: &mut Listener, last_beats: &[Instant]) -> anyhow::Result<Duration> {
    let mut latest = Duration::ZERO;
    for _ in 0..2 * last_beats.len() {
        let message = events.next().await;
        let source: usize = serde_json::from_slice::<HeartbeatEvent>(&message.payload)?.source.parse()?;
        let allowed = if message.subject.ends_with(".lost") { LOST_AFTER } else { DEAD_AFTER };
        latest = latest.max((last_beats[source] + allowed).elapsed());
    }
    Ok(latest)
}

async fn quiet_cpu(pid: u32) -> anyhow::Result<f64> {
    let before = cpu_time(pid)?;
    sleep(QUIET).await;
    Ok((cpu_time(pid)? - before).as_secs_f64() * 1e3 / QUIET.as_secs_f64())
}
