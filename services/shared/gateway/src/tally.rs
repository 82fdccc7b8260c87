//! What this process has done since it last told the store, for the region's totals.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use deskwire_store::steps::node::TakeNotes;

static MESSAGES: AtomicU64 = AtomicU64::new(0);
static DELIVERIES: AtomicU64 = AtomicU64::new(0);
static DELIVERY_US: AtomicU64 = AtomicU64::new(0);

pub fn accepted() {
    MESSAGES.fetch_add(1, Relaxed);
}

pub fn delivered(latency: Duration) {
    DELIVERIES.fetch_add(1, Relaxed);
    DELIVERY_US.fetch_add(latency.as_micros() as u64, Relaxed);
}

pub fn take() -> TakeNotes {
    let [messages, deliveries, delivery_us] =
        [&MESSAGES, &DELIVERIES, &DELIVERY_US].map(|count| count.swap(0, Relaxed));
    TakeNotes { messages, deliveries, delivery_us }
}
