//! Lets a session's messages out once and in order, whatever the bus does to them. It does no I/O.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use deskwire_schemas::cluster::Mail;
use deskwire_store::steps::session::Page;
use tokio::time::Instant;

/// Messages from different nodes overtake each other, so a gap gets this long to close by itself.
const GAP_PATIENCE: Duration = Duration::from_millis(25);
/// What may wait behind a gap. The rest is read from the mailbox.
const EARLY_BYTES: usize = 256 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    /// It was accepted during this session.
    Live,
    /// It was waiting when an engineer logged in.
    Replayed,
    /// It was waiting when a user logged in.
    Offline,
}

/// Where messages go.
pub trait Outlet {
    /// False while the client is a whole window behind. Its backlog then stays in the store.
    fn has_room(&self) -> bool;
    fn message(&mut self, stored: Bytes, seq: u64, arrival: Arrival);
    fn missed(&mut self);
}

pub struct Delivery {
    /// Holds messages back, as a full window does.
    pub paused: bool,
    /// Everything up to this number was sent, or has left the mailbox.
    cursor: u64,
    /// The highest number known to exist.
    wanted: u64,
    /// Messages up to this number were waiting at the login, and arrive as `waiting`.
    waiting_through: u64,
    waiting: Arrival,
    early: BTreeMap<u64, Mail>,
    early_bytes: usize,
    /// When `cursor` was first seen stuck before a gap.
    stuck_since: Option<Instant>,
}

impl Delivery {
    pub fn start(first: Page, waiting: Arrival, outlet: &mut impl Outlet) -> Self {
        let mut delivery = Self {
            paused: false,
            cursor: first.acked,
            wanted: 0,
            waiting_through: first.newest,
            waiting,
            early: BTreeMap::new(),
            early_bytes: 0,
            stuck_since: None,
        };
        delivery.handle_page(first, outlet);
        delivery
    }

    pub fn cursor(&self) -> u64 {
        self.cursor
    }

    pub fn has_room(&self, outlet: &impl Outlet) -> bool {
        !self.paused && outlet.has_room()
    }

    pub fn expect(&mut self, seq: u64) {
        self.wanted = self.wanted.max(seq);
    }

    pub fn handle_mail(&mut self, mail: Mail, outlet: &mut impl Outlet) {
        self.expect(mail.seq);
        if mail.seq <= self.cursor || !self.has_room(outlet) {
            return;
        }
        // A predecessor below the cursor means that the store has lost writes; nothing lies between.
        if mail.previous <= self.cursor {
            self.send(mail.seq, mail.body, outlet);
            self.release_early(outlet);
        } else if self.early_bytes < EARLY_BYTES && !self.early.contains_key(&mail.seq) {
            self.early_bytes += mail.body.len();
            self.early.insert(mail.seq, mail);
        }
    }

    /// When the mailbox should be read, if the session is behind.
    pub fn read_due(&mut self, now: Instant) -> Option<Instant> {
        if self.wanted <= self.cursor {
            None
        } else if self.early.is_empty() {
            Some(now)
        } else {
            Some(*self.stuck_since.get_or_insert(now) + GAP_PATIENCE)
        }
    }

    /// The page on its way will cover all that is known now, or show that the store no longer has it.
    pub fn reading(&mut self) {
        self.wanted = 0;
    }

    pub fn handle_page(&mut self, page: Page, outlet: &mut impl Outlet) {
        if page.acked > self.cursor {
            outlet.missed();
            self.cursor = page.acked;
        }
        self.expect(page.newest);
        for (seq, body) in page.messages {
            if !self.has_room(outlet) {
                return;
            } else if seq > self.cursor {
                self.send(seq, body, outlet);
            }
        }
        if !page.more {
            self.cursor = self.cursor.max(page.newest);
        }
        self.stuck_since = None;
        self.release_early(outlet);
    }

    fn send(&mut self, seq: u64, body: Bytes, outlet: &mut impl Outlet) {
        outlet.message(body, seq, if seq <= self.waiting_through { self.waiting } else { Arrival::Live });
        (self.cursor, self.stuck_since) = (seq, None);
    }

    fn release_early(&mut self, outlet: &mut impl Outlet) {
        while let Some(next) = self.early.first_entry().filter(|next| next.get().previous <= self.cursor) {
            let mail = next.remove();
            self.early_bytes -= mail.body.len();
            if mail.seq > self.cursor && self.has_room(outlet) {
                self.send(mail.seq, mail.body, outlet);
            }
            // An emptied map would keep its node.
            if self.early.is_empty() {
                self.early = BTreeMap::new();
            }
        }
    }
}

#[cfg(test)]
mod tests;
