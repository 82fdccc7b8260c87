//! The connected engineers as this node knows them, and the sessions that watch them.

use std::collections::BTreeMap;
use std::sync::Arc;

use deskwire_schemas::v1::{Engineer, Status};
use deskwire_store::steps::SessionId;
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::inbox::{Event, Inbox};

/// Holds true statuses. Clients are shown invisible engineers as offline.
#[derive(Default)]
pub struct Roster(Mutex<State>);

#[derive(Default)]
struct State {
    statuses: BTreeMap<String, Status>,
    watchers: HashMap<SessionId, Arc<Inbox>>,
}

impl Roster {
    /// `Offline` removes an engineer.
    pub fn apply(&self, changes: impl IntoIterator<Item = Engineer>) {
        self.0.lock().apply(changes);
    }

    /// Makes these the whole roster. Watchers hear only the difference.
    pub fn replace(&self, engineers: Vec<Engineer>) {
        let mut state = self.0.lock();
        let mut all: BTreeMap<_, _> = state.statuses.keys().map(|uid| (uid.clone(), Status::Offline.into())).collect();
        all.extend(engineers.into_iter().map(|engineer| (engineer.uid, engineer.status)));
        state.apply(all.into_iter().map(|(uid, status)| Engineer { uid, status }));
    }

    /// Sorted by uid, invisible engineers included.
    pub fn engineers(&self) -> Vec<Engineer> {
        self.0.lock().list(|_| true)
    }

    /// What a client is shown. Every later change goes to `watcher`.
    pub(crate) fn show(&self, session: SessionId, watcher: Option<Arc<Inbox>>) -> Vec<Engineer> {
        let mut state = self.0.lock();
        match watcher {
            Some(inbox) => state.watchers.insert(session, inbox),
            None => state.watchers.remove(&session),
        };
        state.list(|status| status.public() != Status::Offline)
    }

    pub(crate) fn unwatch(&self, session: SessionId) {
        self.0.lock().watchers.remove(&session);
    }
}

impl State {
    fn apply(&mut self, changes: impl IntoIterator<Item = Engineer>) {
        let mut visible = Vec::new();
        for engineer in changes {
            let status = engineer.status();
            let before = match status {
                Status::Offline => self.statuses.remove(&engineer.uid),
                _ => self.statuses.insert(engineer.uid.clone(), status),
            };
            if before.unwrap_or(Status::Offline).public() != status.public() {
                visible.push(Engineer { uid: engineer.uid, status: status.public().into() });
            }
        }
        if !visible.is_empty() {
            let visible = Arc::<[Engineer]>::from(visible);
            self.watchers.values().for_each(|inbox| inbox.push(Event::RosterChanges(visible.clone())));
        }
    }

    fn list(&self, shown: impl Fn(Status) -> bool) -> Vec<Engineer> {
        let listed = self.statuses.iter().filter(|(_, status)| shown(**status));
        listed.map(|(uid, &status)| Engineer { uid: uid.clone(), status: status.into() }).collect()
    }
}
