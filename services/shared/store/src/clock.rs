//! The store's time as a node remembers it. A failover may bring a store whose clock is behind.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

pub struct StoreClock {
    started: Instant,
    /// The store's time at `started`, by the clock that was furthest ahead.
    start_us: AtomicU64,
}

impl Default for StoreClock {
    fn default() -> Self {
        Self { started: Instant::now(), start_us: AtomicU64::new(0) }
    }
}

impl StoreClock {
    pub fn observe(&self, time_us: u64) {
        self.start_us.fetch_max(time_us.saturating_sub(self.elapsed_us()), Ordering::Relaxed);
    }

    /// Behind a sound store's own clock by the time that a reply takes.
    pub fn now_us(&self) -> u64 {
        self.start_us.load(Ordering::Relaxed) + self.elapsed_us()
    }

    fn elapsed_us(&self) -> u64 {
        self.started.elapsed().as_micros() as u64
    }
}
