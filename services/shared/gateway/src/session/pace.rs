//! How fast a client may ask for things. Each kind has its own allowance, so that typing never holds up a message.

use std::num::NonZeroU32;
use std::time::Duration;

use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::Error;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota};
use tokio::time::Instant;

/// For all that is not a send, a signal or an ack of new messages.
const OTHERS: Quota = Quota::per_second(NonZeroU32::new(200).unwrap()).allow_burst(NonZeroU32::new(1000).unwrap());
/// The socket rests this long after each refusal, because refusing a flood is work too.
const REST: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub enum Kind {
    Sends,
    Signals,
    Others,
}

#[derive(Default)]
pub struct Pace {
    /// Each is made when it is first needed.
    limiters: [Option<Box<DefaultDirectRateLimiter>>; 3],
    rests_until: Option<Instant>,
}

impl Pace {
    /// Without a `send_rate` nothing is limited.
    pub fn allow(&mut self, kind: Kind, cost: NonZeroU32, send_rate: Option<NonZeroU32>) -> Result<(), Error> {
        let Some(send_rate) = send_rate else { return Ok(()) };
        let sends = || Quota::per_second(send_rate).allow_burst(send_rate.saturating_add(send_rate.get()));
        let quota = || if matches!(kind, Kind::Others) { OTHERS } else { sends() };
        let limiter =
            self.limiters[kind as usize].get_or_insert_with(|| Box::new(DefaultDirectRateLimiter::direct(quota())));
        let Ok(Err(too_soon)) = limiter.check_n(cost) else { return Ok(()) };
        self.rests_until = Some(Instant::now() + REST);
        let cause = match kind {
            Kind::Sends => format!("more than {send_rate} sends a second"),
            Kind::Signals => format!("more than {send_rate} signals a second"),
            Kind::Others => "more than 200 requests a second".into(),
        };
        Err(ErrorCode::RateLimited.because(cause).retry_after(too_soon.wait_time_from(limiter.clock().now())))
    }

    pub fn rests_until(&self, now: Instant) -> Option<Instant> {
        self.rests_until.filter(|&until| until > now)
    }
}
