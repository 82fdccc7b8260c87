//! The monitor as a node of a region: it publishes its events on the bus.

use std::io;
use std::time::Duration;

use deskwire_bus::Bus;
use deskwire_liveness::session::{self, SessionName};
use deskwire_schemas::v1::{self, SourceKind, SourceState, Sources, SourcesRequest};
use deskwire_telemetry::metrics::{Label, METRICS};

use crate::{Dropped, EventKind, Hosts, Monitor, Settings, Source, State};

/// Bounds the time for which a listing holds up the monitor.
const LONGEST_LISTING: u32 = 10_000;

pub struct Service {
    monitor: Monitor,
}

impl Service {
    /// Opens `port`, and those of the hosts. Sessions may beat on any of them.
    pub fn bind<'a>(
        settings: Settings,
        port: u16,
        registered: impl Iterator<Item = (&'a str, u16)>,
    ) -> io::Result<Self> {
        let monitor = Monitor::new(Settings { always_admit: session::is_secret, ..settings });
        monitor.hosts().listen(port)?;
        for (identifier, port) in registered {
            monitor.hosts().add(identifier, port)?;
        }
        Ok(Self { monitor })
    }

    /// What the admin port serves.
    pub fn listing(&self) -> impl Fn(SourcesRequest) -> Sources + Send + Sync + use<> {
        let hosts = self.monitor.hosts();
        move |SourcesRequest { limit }| {
            let limit = if limit == 0 { 1000 } else { limit.min(LONGEST_LISTING) };
            Sources {
                sources: hosts.sources(limit as usize).into_iter().map(describe).collect(),
                total: hosts.count() as u32,
            }
        }
    }

    pub async fn run(mut self, bus: Bus) {
        let counting = count(self.monitor.hosts());
        let publishing = async {
            loop {
                let (identifier, event) = self.monitor.next().await;
                if !(event.kind == EventKind::Beat && session::is_secret(&identifier)) {
                    let (source, kind) = public_name(identifier);
                    bus.publish_heartbeat(source, kind, event).await;
                }
            }
        };
        tokio::join!(counting, publishing);
    }
}

/// A session's identifier is a secret, so it never leaves the monitor.
fn public_name(identifier: String) -> (String, SourceKind) {
    match SessionName::of(&identifier) {
        Some(name) => (name.to_string(), SourceKind::Session),
        None => (identifier, SourceKind::Host),
    }
}

fn describe(Source { identifier, state, silent_for, registered }: Source) -> v1::Source {
    let (source, kind) = public_name(identifier);
    let state = match state {
        Some(State::Awaited) => SourceState::Awaited,
        Some(State::Up) => SourceState::Up,
        Some(State::Lost) => SourceState::Lost,
        None => SourceState::Dead,
    };
    let silent_ms = silent_for.unwrap_or_default().as_millis() as u32;
    v1::Source { source, kind: kind.into(), state: state.into(), silent_ms, registered }
}

async fn count(hosts: Hosts) {
    let by_reason = |Dropped { empty, oversized, not_utf8, unregistered, over_cap }| {
        [
            ("empty", empty),
            ("oversized", oversized),
            ("not_utf8", not_utf8),
            ("unregistered", unregistered),
            ("over_cap", over_cap),
        ]
    };
    let mut counted = Dropped::default();
    loop {
        let dropped = hosts.dropped();
        for ((reason, now), (_, before)) in by_reason(dropped).into_iter().zip(by_reason(counted)) {
            METRICS.heartbeat_dropped.add(now - before, &[Label::new("reason", reason)]);
        }
        counted = dropped;
        METRICS.heartbeat_sources.record(hosts.count() as u64, &[]);
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
