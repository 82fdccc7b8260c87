//! What the application has been told of tickets, so that it hears of each change once and never of an older one.

use std::collections::HashMap;

use hashlink::LruCache;

use crate::inbox::Inbox;
use crate::{Event, Ticket, TicketState};

/// A ticket that has closed or moved on is remembered only for news of it that is still on its way, and for a gap.
const REMEMBERED_PAST: usize = 1024;

pub(crate) struct KnownTickets {
    own_uid: String,
    /// This and `past` have a user's latest ticket, by that user's uid.
    open: HashMap<String, Open>,
    past: LruCache<String, Ticket>,
    /// By the id of a ticket that is no longer ours.
    ended: LruCache<String, Tenure>,
    /// By ticket id. A ticket's messages may come before the ticket does.
    users: LruCache<String, String>,
}

/// Times in ms: a ticket was ours by the first, and went to nobody else before the second, as far as we have heard.
#[derive(Clone, Copy)]
pub(crate) struct Tenure {
    pub since: u64,
    pub until: u64,
}

struct Open {
    ticket: Ticket,
    /// The `changed_at` of the first news that it was ours.
    since: u64,
}

impl KnownTickets {
    pub fn new(own_uid: String) -> Self {
        Self {
            own_uid,
            open: HashMap::new(),
            past: LruCache::new(REMEMBERED_PAST),
            ended: LruCache::new(REMEMBERED_PAST),
            users: LruCache::new(REMEMBERED_PAST),
        }
    }

    /// The user and the id of each open ticket of this account.
    pub fn open(&self) -> impl Iterator<Item = (String, String)> {
        self.open.values().map(|open| (open.ticket.uid.clone(), open.ticket.ticket_id.clone()))
    }

    /// By ticket id, for the tickets that are or lately were ours.
    pub fn tenures(&self) -> HashMap<String, Tenure> {
        let open =
            self.open.values().map(|open| (&open.ticket.ticket_id, Tenure { since: open.since, until: u64::MAX }));
        let ended = self.ended.iter().map(|(id, &tenure)| (id, tenure));
        ended.chain(open).map(|(id, tenure)| (id.clone(), tenure)).collect()
    }

    pub fn note_user(&mut self, ticket_id: &str, uid: &str) {
        if uid != self.own_uid {
            self.users.insert(ticket_id.into(), uid.into());
        }
    }

    /// `None` for this account's own ticket.
    pub fn user_of(&self, ticket_id: &str) -> Option<String> {
        self.users.peek(ticket_id).cloned()
    }

    /// What does not fit into the inbox is not remembered either, so the next session finds it out again.
    pub fn learn(&mut self, ticket: Ticket, inbox: &mut Inbox) {
        self.note_user(&ticket.ticket_id, &ticket.uid);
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
            if let Some(Open { since, .. }) = self.open.remove(&ticket.uid) {
                let until = if is_ours { u64::MAX } else { ticket.changed_at };
                self.ended.insert(ticket.ticket_id.clone(), Tenure { since, until });
            }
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
    ticket.edition() > known.edition() || ticket.edition() == known.edition() && ticket.position != known.position
}

/// For a ticket that must have closed, though nobody says when or by whom.
fn closed(ticket: &Ticket) -> Ticket {
    let (state, version) = (TicketState::Closed.into(), ticket.version + 1);
    Ticket { state, version, change: "closed".into(), position: 0, ..ticket.clone() }
}
