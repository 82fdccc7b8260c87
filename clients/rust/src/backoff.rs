//! How long to wait before another try.

use std::time::Duration;

/// Exponential backoff with full jitter, so that clients that fail together do not return together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Backoff {
    pub first: Duration,
    pub longest: Duration,
}

impl Backoff {
    /// The server's `retry_after`, plus a random share of a window that doubles with each earlier failure.
    pub fn delay(self, earlier_failures: u32, retry_after: Duration) -> Duration {
        let window = self.first.saturating_mul(2u32.saturating_pow(earlier_failures)).min(self.longest);
        retry_after + window.mul_f64(rand::random())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_fill_a_doubling_window_that_starts_after_the_servers_wait() {
        let backoff = Backoff { first: Duration::from_millis(100), longest: Duration::from_secs(1) };
        for (earlier_failures, window) in [(0, 100), (1, 200), (3, 800), (4, 1000), (u32::MAX, 1000)] {
            let delays: Vec<_> =
                (0..1000).map(|_| backoff.delay(earlier_failures, Duration::from_secs(5)).as_millis()).collect();
            let (least, most) = (delays.iter().min().unwrap(), delays.iter().max().unwrap());
            assert!((5000..5000 + window / 10).contains(least), "{least} in a window of {window}");
            assert!((5000 + window * 9 / 10..=5000 + window).contains(most), "{most} in a window of {window}");
        }
    }
}
