//! The assignment policy, as a pure function.

use deskwire_schemas::v1::Ticket;

use super::line::{Line, Rank, Serves, covers};

/// An engineer who is online.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    pub uid: &'a str,
    pub serves: Serves<'a>,
    pub open_tickets: usize,
    /// The time in ms when the newest of those last changed. Of equals, whoever has had a rest gets the next.
    pub busy_since: u64,
}

/// Gives each ticket that can be served an engineer, first come first served. Its work follows the number of
/// assignments, and not the length of the line.
pub fn assign<'a>(
    line: &'a Line,
    mut free: Vec<Candidate<'a>>,
    capacity: usize,
) -> impl Iterator<Item = (&'a Ticket, &'a str)> {
    let mut last = Rank::default();
    std::iter::from_fn(move || {
        free.retain(|engineer| engineer.open_tickets < capacity);
        let (rank, ticket) = match free.iter().any(|engineer| engineer.serves.is_none()) {
            true => line.next_after(last, None),
            false => {
                free.iter().filter_map(|engineer| line.next_after(last, engineer.serves)).min_by_key(|next| next.0)
            }
        }?;
        last = rank;
        let able = free.iter_mut().filter(|engineer| covers(engineer.serves, &ticket.queue));
        let engineer =
            able.min_by_key(|engineer| (affinity(ticket, engineer), engineer.open_tickets, engineer.busy_since))?;
        (engineer.open_tickets, engineer.busy_since) = (engineer.open_tickets + 1, u64::MAX);
        Some((ticket, engineer.uid))
    })
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Affinity {
    KnowsTheUser,
    Stranger,
    GaveItAway,
}

fn affinity(ticket: &Ticket, engineer: &Candidate<'_>) -> Affinity {
    match ticket.previous_engineer == engineer.uid {
        true if ticket.change == "transferred" => Affinity::GaveItAway,
        true => Affinity::KnowsTheUser,
        false => Affinity::Stranger,
    }
}
