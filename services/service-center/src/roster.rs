//! Makes the roster from this node's sessions, and publishes it to the UserCenters.

use std::collections::HashMap;
use std::sync::Arc;

use deskwire_bus::{Bus, subjects};
use deskwire_gateway::{Observer, Roster};
use deskwire_liveness::BEAT_INTERVAL;
use deskwire_schemas::cluster::{RosterUpdate, SnapshotPart};
use deskwire_schemas::v1::{Engineer, Status};
use deskwire_store::Store;
use deskwire_store::steps::Badge;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{MissedTickBehavior, interval};

/// Fits a NATS message even with the longest uids.
const ENGINEERS_PER_UPDATE: usize = 4096;

pub struct RosterSource {
    roster: Arc<Roster>,
    store: Store,
    bus: Bus,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    /// For each device class, its latest login's number and status.
    devices: HashMap<Box<str>, [([u8; 16], Status); 3]>,
    /// Changes not yet published. Beyond one update's worth they are dropped, and the gap in versions shows it.
    changes: Vec<Engineer>,
    version: u64,
}

impl Observer for RosterSource {
    fn status_changed(&self, badge: &Badge, status: Status) {
        let mut state = self.state.lock();
        let devices = state.devices.entry(badge.uid.clone()).or_default();
        let before = Status::most_available(devices.map(|(_, status)| status));
        // A replaced session may take a moment to learn of it.
        if badge.login_number() >= devices[badge.class as usize].0 {
            devices[badge.class as usize] = (badge.login_number(), status);
        }
        let after = Status::most_available(devices.map(|(_, status)| status));
        if after == Status::Offline {
            state.devices.remove(&badge.uid);
        }
        if after != before {
            let change = Engineer { uid: badge.uid.to_string(), status: after.into() };
            if state.changes.len() == ENGINEERS_PER_UPDATE {
                state.changes.clear();
                state.version += 1;
            }
            state.changes.push(change.clone());
            self.roster.apply([change]);
            self.changed.notify_one();
        }
    }
}

impl RosterSource {
    pub fn new(roster: Arc<Roster>, store: Store, bus: Bus) -> Self {
        Self { roster, store, bus, state: Mutex::default(), changed: Notify::new() }
    }

    /// Publishes changes as they come, a beat every second, and a snapshot when asked.
    pub async fn publish(self: Arc<Self>) {
        let mut requests = self.bus.subscribe(&subjects::roster_requests()).await;
        let mut beats = interval(BEAT_INTERVAL);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        self.bus.connected().await;
        let mut wants_snapshot = true;
        loop {
            self.publish_now(wants_snapshot).await;
            wants_snapshot = tokio::select! {
                _ = beats.tick() => false,
                () = self.changed.notified() => false,
                _ = requests.next() => {
                    // One snapshot answers everyone who has asked so far.
                    while let Some(Some(_)) = requests.next().now_or_never() {}
                    true
                }
            };
        }
    }

    /// After a drain, so that the UserCenters need not wait to find that everyone has gone.
    pub async fn publish_last(&self) {
        self.publish_now(true).await;
        self.bus.flush().await;
    }

    async fn publish_now(&self, with_snapshot: bool) {
        let (change, everyone) = {
            let mut state = self.state.lock();
            let engineers = std::mem::take(&mut state.changes);
            state.version += u64::from(!engineers.is_empty());
            let change =
                RosterUpdate { term: self.store.generation(), version: state.version, engineers, snapshot: None };
            (change, with_snapshot.then(|| self.roster.engineers()))
        };
        self.bus.publish(&subjects::roster_updates(), &change).await;
        let Some(mut everyone) = everyone else { return };
        let count = everyone.len().div_ceil(ENGINEERS_PER_UPDATE).max(1) as u32;
        for index in 0..count {
            let engineers = everyone.drain(..everyone.len().min(ENGINEERS_PER_UPDATE)).collect();
            let part = RosterUpdate { engineers, snapshot: Some(SnapshotPart { index, count }), ..change };
            self.bus.publish(&subjects::roster_updates(), &part).await;
        }
    }
}
