//! Who gets which ticket, and when one is taken back or closed. The store has the tickets; this decides about them.

mod assignment;
mod board;
mod dispatcher;
mod line;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use dispatcher::Dispatcher;

#[derive(Clone, Copy)]
pub struct Policy {
    /// Open tickets at which an engineer is assigned no more.
    pub capacity: usize,
    /// How long an engineer may be offline and keep their tickets.
    pub grace: Duration,
    /// The silence that closes an assigned ticket.
    pub idle: Option<Duration>,
}
