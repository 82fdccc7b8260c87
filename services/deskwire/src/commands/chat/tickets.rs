//! A ticket in words.

use deskwire_client::{Ticket, TicketState};

/// As `viewer` is told of it, who is its customer or an engineer.
pub fn describe(ticket: &Ticket, viewer: &str) -> String {
    let Ticket { uid, queue, engineer, position, topic, note, stars, .. } = ticket;
    let queue = if queue.is_empty() { "the queue".into() } else { format!("the queue #{queue}") };
    let state = match ticket.state() {
        TicketState::Queued => format!("number {position} in {queue}"),
        TicketState::Assigned if engineer == viewer => "yours".into(),
        TicketState::Assigned => format!("with {engineer}"),
        TicketState::Closed | TicketState::Unspecified => "closed".into(),
    };
    let owner = if uid == viewer { "your".into() } else { format!("{uid}'s") };
    let details = [
        (!topic.is_empty()).then(|| format!("; topic: {topic}")),
        (!note.is_empty()).then(|| format!("; note: {note}")),
        (*stars > 0).then(|| format!("; rated {stars} of 5")),
    ];
    format!("{owner} ticket is {state}{}", details.into_iter().flatten().collect::<String>())
}
