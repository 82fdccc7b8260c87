//! How a starting node waits for its id, and a ServiceCenter for the seat. Verdicts and the time go in; it does no I/O.

use std::time::Duration;

use tokio::time::Instant;

use crate::steps::node::{Manner, Verdict};

/// Long enough for the lease of a process that has just died to run out.
const ID_WAIT: Duration = Duration::from_secs(6);
/// After a store outage the active ServiceCenter is back within this, so until then a standby leaves the seat to it.
const FIRST_TURN: Duration = Duration::from_secs(4);
/// A store that takes longer than this to answer has probably been away for the active ServiceCenter too.
const SLOW_ANSWER: Duration = Duration::from_secs(1);

pub struct Standby {
    pub is_standing_by: bool,
    seat_has_lapsed: bool,
    first_turn_ends: Instant,
    id_held_since: Option<Instant>,
}

impl Standby {
    pub fn new(now: Instant) -> Self {
        Self { is_standing_by: false, seat_has_lapsed: false, first_turn_ends: now, id_held_since: None }
    }

    /// For an attempt begun at `asked`.
    pub fn manner(&self, asked: Instant, now: Instant) -> Manner {
        let is_calm = asked >= self.first_turn_ends && now - asked <= SLOW_ANSWER;
        // A standby looks before it takes, because a claim that an outage held up would run ahead of a renewal.
        if is_calm && (!self.is_standing_by || self.seat_has_lapsed) { Manner::Plain } else { Manner::Patient }
    }

    /// `None` if the store did not answer.
    pub fn handle(&mut self, verdict: Option<Verdict>, asked: Instant, now: Instant) {
        if verdict.is_none() || now - asked > SLOW_ANSWER {
            self.first_turn_ends = now + FIRST_TURN;
        }
        self.is_standing_by |= verdict == Some(Verdict::SeatHeld);
        self.seat_has_lapsed = verdict == Some(Verdict::SeatLapsed);
        self.id_held_since = (verdict == Some(Verdict::IdHeld)).then(|| self.id_held_since.unwrap_or(asked));
    }

    pub fn id_is_taken(&self, now: Instant) -> bool {
        self.id_held_since.is_some_and(|since| now - since >= ID_WAIT)
    }
}
