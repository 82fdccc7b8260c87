//! When to ping, and when silence means that the link is dead. No I/O.

use std::time::Duration;

use tokio::time::Instant;

pub(crate) struct Keepalive {
    ping_interval: Duration,
    reply_timeout: Duration,
    last_ping: Instant,
    /// Since when an answer has been due with nothing at all heard.
    silent_since: Option<Instant>,
}

impl Keepalive {
    pub fn new(ping_interval: Duration, reply_timeout: Duration, server_timeout_ms: u32, now: Instant) -> Self {
        // At a third of the server's timeout, a ping can be very late and still keep the session.
        let ping_interval = match server_timeout_ms {
            0 => ping_interval,
            millis => ping_interval.min(Duration::from_millis(millis.into()) / 3),
        };
        Self { ping_interval, reply_timeout, last_ping: now, silent_since: None }
    }

    pub fn heard(&mut self) {
        self.silent_since = None;
    }

    pub fn expect_answer(&mut self, now: Instant) {
        self.silent_since.get_or_insert(now);
    }

    /// True once in each interval.
    pub fn take_ping(&mut self, now: Instant) -> bool {
        let due = now >= self.last_ping + self.ping_interval;
        if due {
            self.last_ping = now;
            self.expect_answer(now);
        }
        due
    }

    pub fn is_dead(&self, now: Instant) -> bool {
        self.silent_since.is_some_and(|since| now >= since + self.reply_timeout)
    }

    pub fn next_deadline(&self) -> Instant {
        let ping = self.last_ping + self.ping_interval;
        self.silent_since.map_or(ping, |since| ping.min(since + self.reply_timeout))
    }
}
