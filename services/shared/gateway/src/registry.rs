//! The sessions of this node, by id.

use std::sync::Arc;

use deskwire_store::steps::SessionId;
use foldhash::{HashMap, HashSet};
use parking_lot::RwLock;

use crate::inbox::{Event, Inbox};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// Accounts with at least one session.
    pub users: usize,
    pub connections: usize,
}

#[derive(Default)]
pub struct Registry(RwLock<Sessions>);

#[derive(Default)]
struct Sessions {
    by_id: HashMap<SessionId, Entry>,
    closed: bool,
}

struct Entry {
    inbox: Arc<Inbox>,
    /// Set once the store has accepted the login.
    uid: Option<Box<str>>,
}

impl Registry {
    /// Comes before the login step, since a message can overtake that step's reply. `None` once the node drains.
    pub fn add(&self, id: SessionId) -> Option<Arc<Inbox>> {
        let mut sessions = self.0.write();
        let inbox = (!sessions.closed).then(Arc::<Inbox>::default)?;
        sessions.by_id.insert(id, Entry { inbox: inbox.clone(), uid: None });
        Some(inbox)
    }

    pub fn confirm(&self, id: SessionId, uid: &str) {
        if let Some(entry) = self.0.write().by_id.get_mut(&id) {
            entry.uid = Some(uid.into());
        }
    }

    pub fn remove(&self, id: SessionId) {
        self.0.write().by_id.remove(&id);
    }

    /// Does nothing for a session that is gone.
    pub fn with(&self, id: SessionId, act: impl FnOnce(&Inbox)) {
        if let Some(entry) = self.0.read().by_id.get(&id) {
            act(&entry.inbox);
        }
    }

    pub fn ids(&self) -> Vec<SessionId> {
        self.0.read().by_id.keys().copied().collect()
    }

    /// Tells every session to finish, and admits no more.
    pub fn close(&self) {
        let mut sessions = self.0.write();
        sessions.closed = true;
        sessions.by_id.values().for_each(|entry| entry.inbox.push(Event::Shutdown));
    }

    pub fn count(&self) -> usize {
        self.0.read().by_id.len()
    }

    pub fn census(&self) -> Census {
        let sessions = self.0.read();
        let uids = || sessions.by_id.values().filter_map(|entry| entry.uid.as_deref());
        Census { users: uids().collect::<HashSet<_>>().len(), connections: uids().count() }
    }
}
