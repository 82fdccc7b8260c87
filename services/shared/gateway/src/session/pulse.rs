//! What the heartbeat monitor's word means for a session. It can only raise a doubt, which the client may dispel over
//! its connection: UDP may be blocked where TCP works.

use std::time::Duration;

use deskwire_liveness::EventKind;
use tokio::time::Instant;

/// The least that a probe gets, even if `dead` comes right behind `lost`.
const PROBE_TIME: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pulse {
    #[default]
    Trusted,
    /// The probe is unanswered, and deliveries are paused.
    Doubted { probed_at: Instant, is_dead: bool },
    /// The client answered, so the `dead` that follows its `lost` means nothing.
    Answered,
}

impl Pulse {
    pub fn handle_event(&mut self, kind: EventKind, now: Instant) {
        let is_dead = kind == EventKind::Dead;
        *self = match (kind, *self) {
            (EventKind::Acquired | EventKind::Beat | EventKind::Reacquired, _) | (EventKind::Dead, Self::Answered) => {
                Self::Trusted
            }
            (_, Self::Doubted { probed_at, .. }) => Self::Doubted { probed_at, is_dead },
            _ => Self::Doubted { probed_at: now, is_dead },
        };
    }

    pub fn heard(&mut self) {
        if self.is_doubted() {
            *self = Self::Answered;
        }
    }

    pub fn is_doubted(self) -> bool {
        matches!(self, Self::Doubted { .. })
    }

    pub fn close_at(self) -> Option<Instant> {
        match self {
            Self::Doubted { probed_at, is_dead: true } => Some(probed_at + PROBE_TIME),
            _ => None,
        }
    }
}
