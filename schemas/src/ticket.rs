//! What both ends of a wire must agree on about tickets.

use crate::v1::Ticket;

/// Of two tellings of a user's ticket, the later has the greater edition.
pub type Edition = (u64, u64, u32);

impl Ticket {
    /// The time comes before the version, which falls back if the store loses writes.
    pub fn edition(&self) -> Edition {
        (self.ticket_id.parse().unwrap_or_default(), self.changed_at, self.version)
    }

    /// Without what only engineers and backends may see.
    pub fn for_user(self) -> Self {
        Self { note: String::new(), ..self }
    }
}
