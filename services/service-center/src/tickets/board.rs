//! A copy of the open tickets. Changes, the roster and the time go in, and orders come out. It does no I/O.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Instant;

use deskwire_schemas::v1::{Engineer, Status, Ticket, TicketState, Tickets};
use deskwire_store::steps::ticket::{Action, Order};

use super::Policy;
use super::assignment::{Candidate, assign};
use super::line::{Line, Rank, Serves, covers};

/// More come with the next round, so that no batch holds up the store.
const ORDERS_AT_ONCE: usize = 256;
/// Clients name the queues, and must not be able to fill the log.
const MOST_UNSERVED: usize = 64;

pub struct Board {
    policy: Policy,
    /// By ticket id.
    places: HashMap<String, Place>,
    pub line: Line,
    holders: HashMap<String, Holder>,
    /// Of the engineers who do not serve all.
    pub queues: HashMap<String, Vec<String>>,
    /// The queues that `newly_unserved` has given.
    unserved: HashSet<String>,
}

enum Place {
    Waiting(Rank),
    HeldBy(String),
}

#[derive(Default)]
struct Holder {
    /// By id, each with the time to ask the store whether it is idle.
    tickets: BTreeMap<String, (Ticket, Instant)>,
    offline_since: Option<Instant>,
}

impl Board {
    pub fn new(policy: Policy) -> Self {
        let (places, line, holders, queues, unserved) = Default::default();
        Self { policy, places, line, holders, queues, unserved }
    }

    /// Gives the ticket as it was before.
    pub fn apply(&mut self, ticket: &Ticket, now: Instant) -> Option<Ticket> {
        let (id, before) = (ticket.ticket_id.clone(), self.take(&ticket.ticket_id));
        match ticket.state() {
            TicketState::Queued => {
                self.places.insert(id, Place::Waiting(Rank::of(ticket)));
                self.line.add(ticket.clone());
            }
            TicketState::Assigned => {
                self.places.insert(id.clone(), Place::HeldBy(ticket.engineer.clone()));
                self.holders.entry(ticket.engineer.clone()).or_default().tickets.insert(id, (ticket.clone(), now));
            }
            TicketState::Closed | TicketState::Unspecified => {}
        }
        before
    }

    /// The tickets that must have been closed unheard, given that these are all the open ones.
    pub fn closed_besides<'a>(&self, open: impl Iterator<Item = &'a Ticket>) -> Vec<Ticket> {
        let open: HashSet<_> = open.map(|ticket| &ticket.ticket_id).collect();
        let held = self.holders.values().flat_map(|holder| holder.tickets.values()).map(|(ticket, _)| ticket);
        let gone = held.chain(self.line.positions().map(|(ticket, _)| ticket));
        let closed = |ticket: &Ticket| Ticket {
            state: TicketState::Closed.into(),
            version: ticket.version + 1,
            change: "closed".into(),
            position: 0,
            ..ticket.clone()
        };
        gone.filter(|ticket| !open.contains(&ticket.ticket_id)).map(closed).collect()
    }

    /// `roster` has every connected engineer. The same orders come again until their changes are applied.
    pub fn decide(&mut self, roster: &[Engineer], now: Instant) -> Vec<Order> {
        let connected: HashSet<_> = roster.iter().map(|engineer| &engineer.uid).collect();
        self.holders.retain(|_, holder| !holder.tickets.is_empty());
        for (uid, holder) in &mut self.holders {
            holder.offline_since = (!connected.contains(uid)).then(|| holder.offline_since.unwrap_or(now));
        }
        let online = roster.iter().filter(|engineer| engineer.status() == Status::Online);
        let free = online.map(|engineer| self.candidate(&engineer.uid)).collect();
        let assignments = assign(&self.line, free, self.policy.capacity)
            .map(|(ticket, uid)| order(ticket, Action::Assign(uid.into())));
        let abandoned = self.holders.values().filter(|holder| holder.has_left(&self.policy, now));
        let requeues: Vec<_> = (abandoned.flat_map(|holder| holder.tickets.values()))
            .map(|(ticket, _)| order(ticket, Action::Requeue))
            .take(ORDERS_AT_ONCE)
            .collect();
        // They go to the head of the line, so nothing is assigned until they are there.
        if !requeues.is_empty() {
            return requeues;
        }
        assignments.chain(self.idle_checks(now)).take(ORDERS_AT_ONCE).collect()
    }

    /// Gives once each queue where a ticket waits, that no account names, and that no connected engineer serves.
    pub fn newly_unserved(&mut self, roster: &[Engineer]) -> Vec<String> {
        // Where no account names a queue, every engineer serves all.
        if self.queues.is_empty() || roster.iter().any(|engineer| self.serves(&engineer.uid).is_none()) {
            return Vec::new();
        }
        let is_named = |queue: &str| self.queues.values().any(|names| covers(Some(names), queue));
        let new = self.line.queues().filter(|&queue| !self.unserved.contains(queue) && !is_named(queue));
        let new: Vec<_> = new.take(MOST_UNSERVED - self.unserved.len()).map(str::to_owned).collect();
        self.unserved.extend(new.iter().cloned());
        new
    }

    /// The store found that this ticket is not idle before `at`.
    pub fn check_again(&mut self, ticket_id: &str, at: Instant) {
        if let Some(Place::HeldBy(engineer)) = self.places.get(ticket_id)
            && let Some((_, check_at)) =
                self.holders.get_mut(engineer).and_then(|holder| holder.tickets.get_mut(ticket_id))
        {
            *check_at = at;
        }
    }

    pub fn held_by(&self, engineer: &str) -> impl Iterator<Item = &Ticket> {
        self.holders.get(engineer).into_iter().flat_map(|holder| holder.tickets.values()).map(|(ticket, _)| ticket)
    }

    pub fn assigned(&self) -> usize {
        self.places.len() - self.line.len(None)
    }

    /// An engineer's own tickets, and the first `limit` of those that wait in their queues.
    pub fn overview(&self, engineer: &str, limit: usize) -> Tickets {
        let serves = self.serves(engineer);
        let waiting = self.line.positions().filter(|(ticket, _)| covers(serves, &ticket.queue)).take(limit);
        let waiting = waiting.map(|(ticket, position)| Ticket { position, ..ticket.clone() });
        let tickets = self.held_by(engineer).cloned().chain(waiting).collect();
        Tickets { tickets, waiting: self.line.len(serves) as u32 }
    }

    fn serves(&self, engineer: &str) -> Serves<'_> {
        self.queues.get(engineer).map(Vec::as_slice)
    }

    fn candidate<'a>(&'a self, uid: &'a str) -> Candidate<'a> {
        let busy_since = self.held_by(uid).map(|ticket| ticket.changed_at).max().unwrap_or_default();
        Candidate { uid, serves: self.serves(uid), open_tickets: self.held_by(uid).count(), busy_since }
    }

    /// A user whose engineer has gone is not to blame for the silence.
    fn idle_checks(&self, now: Instant) -> impl Iterator<Item = Order> {
        let present = self.holders.values().filter(|holder| holder.offline_since.is_none());
        let due = present.flat_map(|holder| holder.tickets.values()).filter(move |(_, check_at)| *check_at <= now);
        due.filter_map(|(ticket, _)| Some(order(ticket, Action::CloseIfIdleFor(self.policy.idle?))))
    }

    fn take(&mut self, ticket_id: &str) -> Option<Ticket> {
        match self.places.remove(ticket_id)? {
            Place::Waiting(rank) => self.line.remove(rank),
            Place::HeldBy(engineer) => Some(self.holders.get_mut(&engineer)?.tickets.remove(ticket_id)?.0),
        }
    }
}

impl Holder {
    fn has_left(&self, policy: &Policy, now: Instant) -> bool {
        self.offline_since.is_some_and(|since| now - since >= policy.grace)
    }
}

fn order(ticket: &Ticket, action: Action) -> Order {
    Order { ticket_id: ticket.ticket_id.clone(), version: ticket.version, action }
}
