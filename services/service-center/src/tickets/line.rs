//! The waiting tickets, in the order that they are to be served.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound::{Excluded, Unbounded};

use deskwire_schemas::v1::Ticket;

/// Those that were put back come first, and then the oldest. The store orders its queues alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    is_ordinary: bool,
    number: u64,
}

impl Rank {
    pub fn of(ticket: &Ticket) -> Self {
        Self { is_ordinary: ticket.change != "requeued", number: ticket.ticket_id.parse().unwrap_or_default() }
    }
}

/// The queues that an engineer serves. `None` is all.
pub type Serves<'a> = Option<&'a [String]>;

pub fn covers(serves: Serves<'_>, queue: &str) -> bool {
    serves.is_none_or(|queues| queues.iter().any(|name| name == queue))
}

#[derive(Default)]
pub struct Line {
    tickets: BTreeMap<Rank, Ticket>,
    queues: HashMap<String, BTreeSet<Rank>>,
}

impl Line {
    pub fn add(&mut self, ticket: Ticket) {
        self.queues.entry(ticket.queue.clone()).or_default().insert(Rank::of(&ticket));
        self.tickets.insert(Rank::of(&ticket), ticket);
    }

    pub fn remove(&mut self, rank: Rank) -> Option<Ticket> {
        let ticket = self.tickets.remove(&rank)?;
        if self.queues.get_mut(&ticket.queue).is_some_and(|queue| queue.remove(&rank) && queue.is_empty()) {
            self.queues.remove(&ticket.queue);
        }
        Some(ticket)
    }

    pub fn len(&self, serves: Serves<'_>) -> usize {
        let Some(names) = serves else { return self.tickets.len() };
        let names: BTreeSet<_> = names.iter().collect();
        names.into_iter().filter_map(|name| self.queues.get(name)).map(BTreeSet::len).sum()
    }

    /// Those in which a ticket waits.
    pub fn queues(&self) -> impl Iterator<Item = &str> {
        self.queues.keys().map(String::as_str)
    }

    /// The first ticket behind `rank` in any of these queues.
    pub fn next_after(&self, rank: Rank, serves: Serves<'_>) -> Option<(Rank, &Ticket)> {
        let behind = (Excluded(rank), Unbounded);
        let next = match serves {
            None => self.tickets.range(behind).next()?.0,
            Some(names) => names.iter().filter_map(|name| self.queues.get(name)?.range(behind).next()).min()?,
        };
        Some((*next, &self.tickets[next]))
    }

    /// In order, each with its place in its own queue.
    pub fn positions(&self) -> impl Iterator<Item = (&Ticket, u32)> {
        self.tickets.values().scan(HashMap::<&str, u32>::new(), |counts, ticket| {
            let count = counts.entry(&ticket.queue).or_default();
            *count += 1;
            Some((ticket, *count))
        })
    }
}
