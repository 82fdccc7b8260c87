//! What the application has been told of tickets, so that it hears of each change once and never of an older one.

use std::collections::HashMap;

use hashlink::LruCache;

use crate::inbox::Inbox;
use crate::{Event, Ticket, TicketState};

/// A ticket that has closed or moved on is remembered only against news of it that is still on its way.
const REMEMBERED_PAST: usize = 1024;

/// Both maps have a user's latest ticket, by that user's uid.
pub(crate) struct KnownTickets {
    own_uid: String,
    open: HashMap<String, Open>,
    past: LruCache<String, Ticket>,
}

struct Open {
    ticket: Ticket,
    /// The `changed_at` of the first news that it was ours.
    since: u64,
}

impl KnownTickets {
    pub fn new(own_uid: String) -> Self {
        Self { own_uid, open: HashMap::new(), past: LruCache::new(REMEMBERED_PAST) }
    }

    /// The user and the id of each open ticket of this account.
    pub fn open(&self) -> impl Iterator<Item = (String, String)> {
        self.open.values().map(|open| (open.ticket.uid.clone(), open.ticket.ticket_id.clone()))
    }

    /// For the id of each open ticket, a time by which it was ours.
    pub fn held_since(&self) -> HashMap<String, u64> {
        self.open.values().map(|open| (open.ticket.ticket_id.clone(), open.since)).collect()
    }

    /// What does not fit into the inbox is not remembered either, so the next session finds it out again.
    pub fn learn(&mut self, ticket: Ticket, inbox: &mut Inbox) {
        let known = self.open.get(&ticket.uid).map(|open| &open.ticket).or_else(|| self.past.peek(&ticket.uid));
        if known.is_some_and(|known| !is_news(&ticket, known)) {
            return;
        }
        // A user has one ticket at a time.
        if let Some(earlier) = self.open.get(&ticket.uid).filter(|open| open.ticket.ticket_id != ticket.ticket_id) {
            self.learn(closed(&earlier.ticket), inbox);
        }
        let since = self.open.get(&ticket.uid).map(|open| open.since);
        let is_ours = ticket.uid == self.own_uid || ticket.engineer == self.own_uid;
        if is_ours || since.is_some() {
            inbox.push(Event::Ticket(ticket.clone()));
        }
        if inbox.has_overflowed() {
            return;
        }
        if is_ours && ticket.state() != TicketState::Closed {
            self.open.insert(ticket.uid.clone(), Open { since: since.unwrap_or(ticket.changed_at), ticket });
        } else {
            self.open.remove(&ticket.uid);
            self.past.insert(ticket.uid.clone(), ticket);
        }
    }

    /// The store has no ticket of this user any more, as after an erasure.
    pub fn vanished(&mut self, uid: &str, ticket_id: &str, inbox: &mut Inbox) {
        if let Some(open) = self.open.get(uid).filter(|open| open.ticket.ticket_id == ticket_id) {
            self.learn(closed(&open.ticket), inbox);
        }
    }
}

fn is_news(ticket: &Ticket, known: &Ticket) -> bool {
    // The time comes before the version, which falls back if the store loses writes.
    let edition = |ticket: &Ticket| (ticket.ticket_id.parse::<u64>().ok(), ticket.changed_at, ticket.version);
    edition(ticket) > edition(known) || edition(ticket) == edition(known) && ticket.position != known.position
}

/// For a ticket that must have closed, though nobody says when or by whom.
fn closed(ticket: &Ticket) -> Ticket {
    let (state, version) = (TicketState::Closed.into(), ticket.version + 1);
    Ticket { state, version, change: "closed".into(), position: 0, ..ticket.clone() }
}
