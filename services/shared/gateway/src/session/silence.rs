//! How long a client has said nothing, and what follows from that.

use std::time::Duration;

use tokio::time::Instant;

/// Under the 30 s after which many proxies and NATs drop an idle connection.
const PING_AFTER: Duration = Duration::from_secs(25);

pub enum Verdict {
    Ping,
    Close,
    /// Nothing is due before this.
    Wait(Instant),
}

pub struct Silence {
    since: Instant,
    pings: u32,
}

impl Silence {
    pub fn new() -> Self {
        Self { since: Instant::now(), pings: 0 }
    }

    pub fn heard(&mut self, now: Instant) {
        *self = Self { since: now, pings: 0 };
    }

    pub fn judge(&mut self, now: Instant, timeout: Duration, can_ping: bool) -> Verdict {
        let close_at = self.since + timeout;
        let ping_at = if can_ping { self.since + PING_AFTER.min(timeout / 3) * (self.pings + 1) } else { close_at };
        if now >= close_at {
            Verdict::Close
        } else if now >= ping_at {
            self.pings += 1;
            Verdict::Ping
        } else {
            Verdict::Wait(ping_at.min(close_at))
        }
    }
}
