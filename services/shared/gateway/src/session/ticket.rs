//! Keeps a user told of their ticket. A waiting user's session asks for its own place in the queue, so that a queue
//! that moves costs no update for each who waits in it.

use std::time::Duration;

use deskwire_schemas::Edition;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Ticket, TicketState};
use deskwire_store::Role;
use tokio::time::Instant;

use super::Session;

/// The ticket as the client was last told it.
#[derive(Default)]
pub struct KnownTicket {
    edition: Edition,
    position: u32,
    pub is_open: bool,
    pub refresh_at: Option<Instant>,
}

/// The further back, the less a place matters.
fn refresh_interval(position: u32) -> Duration {
    (Duration::from_millis(100) * position).clamp(Duration::from_millis(500), Duration::from_secs(30))
}

impl Session {
    /// A reply is about to show an open ticket, so the client must hear of its closing, however soon that comes.
    pub(super) fn expect_ticket(&mut self) {
        self.ticket.get_or_insert_default().is_open = true;
    }

    /// It comes over the bus and from the store, in any order.
    pub(super) fn show_ticket(&mut self, ticket: Box<Ticket>, now: Instant) {
        if self.gateway.role == Role::Engineer {
            return self.tell(Body::Ticket(ticket));
        }
        let shown = KnownTicket {
            edition: ticket.edition(),
            position: ticket.position,
            is_open: ticket.state() != TicketState::Closed,
            refresh_at: (ticket.state() == TicketState::Queued).then(|| now + refresh_interval(ticket.position)),
        };
        let known = self.ticket.as_ref().map(|known| (known.edition, known.position));
        if known.is_some_and(|(edition, _)| edition > shown.edition) {
            return;
        }
        if known != Some((shown.edition, shown.position)) {
            self.tell(Body::Ticket(ticket.for_user().into()));
        }
        self.ticket = Some(shown.into());
    }
}
