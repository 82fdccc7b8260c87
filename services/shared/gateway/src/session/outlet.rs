//! The last step of a message's way: into the connection's buffer, and into the metrics and its trace.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use deskwire_schemas::v1::Empty;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_telemetry::metrics::METRICS;
use deskwire_telemetry::trace::{Operation, Span};

use super::delivery::{Arrival, Outlet};
use crate::wire::Connection;
use crate::{tally, traced};

/// With this much unwritten, messages stay in the mailbox.
const WINDOW: usize = 256 * 1024;

impl Outlet for Connection {
    fn has_room(&self) -> bool {
        self.backlog() < WINDOW
    }

    fn message(&mut self, stored: Bytes, seq: u64, arrival: Arrival) {
        let _span = traced::message(&stored).map(|message| {
            Span::for_message(Operation::Deliver, &message.traceparent, &message.message_id, &message.to)
        });
        if arrival == Arrival::Live {
            // A message's number is the store's time when it was accepted.
            let latency = SystemTime::now().duration_since(UNIX_EPOCH + Duration::from_micros(seq)).unwrap_or_default();
            METRICS.delivery_latency.record(latency.as_secs_f64(), &[]);
            tally::delivered(latency);
        }
        self.queue_message(stored, seq, arrival == Arrival::Offline);
    }

    fn missed(&mut self) {
        self.queue(0, Body::Missed(Empty {}));
    }
}
