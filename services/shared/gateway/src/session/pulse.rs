//! What the heartbeat monitor's word means for a session. It can only raise a doubt, which the client may dispel over
//! its connection: UDP may be blocked where TCP works.

use std::time::Duration;

use deskwire_liveness::EventKind;
use tokio::time::Instant;

/// The least that a probe gets, even if `dead` comes right behind `lost`.
const PROBE_TIME: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct Pulse {
    state: State,
    /// The time of the monitor's latest event. Each kind has its own subject, so they can overtake each other.
    as_of: u64,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Trusted,
    /// The probe is unanswered, and deliveries are paused.
    Doubted { probed_at: Instant, is_dead: bool },
    /// The client answered, so the `dead` that follows its `lost` means nothing.
    Answered,
}

impl Pulse {
    pub fn handle_event(&mut self, kind: EventKind, at: u64, now: Instant) {
        if at < self.as_of {
            return;
        }
        let is_dead = kind == EventKind::Dead;
        self.as_of = at;
        self.state = match (kind, self.state) {
            (EventKind::Acquired | EventKind::Beat | EventKind::Reacquired, _) | (EventKind::Dead, State::Answered) => {
                State::Trusted
            }
            (_, State::Doubted { probed_at, .. }) => State::Doubted { probed_at, is_dead },
            _ => State::Doubted { probed_at: now, is_dead },
        };
    }

    pub fn heard(&mut self) {
        if self.is_doubted() {
            self.state = State::Answered;
        }
    }

    pub fn is_doubted(&self) -> bool {
        matches!(self.state, State::Doubted { .. })
    }

    pub fn close_at(&self) -> Option<Instant> {
        match self.state {
            State::Doubted { probed_at, is_dead: true } => Some(probed_at + PROBE_TIME),
            _ => None,
        }
    }
}
