//! Every metric. Labels take a few fixed values, and never anything that a client chose.

use std::sync::{LazyLock, OnceLock};

pub use opentelemetry::KeyValue as Label;
use opentelemetry::metrics::{Counter, Gauge, Histogram, MeterProvider, UpDownCounter};
use opentelemetry_otlp::MetricExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use prometheus::{Registry, TextEncoder};

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

/// Set by `start`, or without it by the first use of a metric.
static PIPELINE: OnceLock<Pipeline> = OnceLock::new();

/// In seconds.
const LATENCY_BUCKETS: [f64; 14] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];
const WAIT_BUCKETS: [f64; 12] = [0.1, 1.0, 5.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0, 14_400.0];

struct Pipeline {
    provider: SdkMeterProvider,
    prometheus: Registry,
}

impl Pipeline {
    fn new(resource: Resource, otlp: Option<MetricExporter>) -> Self {
        let prometheus = Registry::new();
        let reader = opentelemetry_prometheus::exporter().with_registry(prometheus.clone()).scope_info_enabled(false);
        let provider =
            SdkMeterProvider::builder().with_resource(resource).with_reader(reader.build().expect("a new registry"));
        Self {
            provider: otlp.into_iter().fold(provider, |provider, otlp| provider.with_periodic_exporter(otlp)).build(),
            prometheus,
        }
    }
}

pub(crate) fn start(resource: Resource, otlp: Option<MetricExporter>) -> SdkMeterProvider {
    PIPELINE.get_or_init(|| Pipeline::new(resource, otlp)).provider.clone()
}

pub struct Metrics {
    /// By `center`.
    pub connections: UpDownCounter<i64>,
    /// By `outcome`: `ok` or an error code.
    pub logins: Counter<u64>,
    /// By `outcome`: `accepted`, `repeat` or an error code.
    pub messages: Counter<u64>,
    /// By `code`.
    pub refusals: Counter<u64>,
    pub delivery_latency: Histogram<f64>,
    pub reconciles: Counter<u64>,
    /// By `reason`.
    pub bus_dropped: Counter<u64>,
    /// By `queue`.
    pub outbox_depth: Gauge<u64>,
    /// By `queue`.
    pub outbox_age: Gauge<f64>,
    /// By `queue`, and `outcome`: `done`, `retried` or `given_up`.
    pub outbox_jobs: Counter<u64>,
    pub tickets_waiting: Gauge<u64>,
    pub tickets_assigned: Gauge<u64>,
    pub ticket_wait: Histogram<f64>,
    pub first_response: Histogram<f64>,
    /// By `state`.
    pub peers: Gauge<u64>,
    pub heartbeat_sources: Gauge<u64>,
    /// By `reason`.
    pub heartbeat_dropped: Counter<u64>,
    prometheus: &'static Registry,
}

impl Metrics {
    fn new() -> Self {
        let pipeline = PIPELINE.get_or_init(|| Pipeline::new(Resource::builder_empty().build(), None));
        let meter = pipeline.provider.meter("deskwire");
        let counter = |name, meaning| meter.u64_counter(name).with_description(meaning).build();
        let gauge = |name, meaning| meter.u64_gauge(name).with_description(meaning).build();
        let wait = |name, meaning| {
            meter
                .f64_histogram(name)
                .with_unit("s")
                .with_description(meaning)
                .with_boundaries(WAIT_BUCKETS.into())
                .build()
        };
        Self {
            connections: meter.i64_up_down_counter("deskwire.connections").with_description("Sessions now").build(),
            logins: counter("deskwire.logins", "Logins, by outcome"),
            messages: counter("deskwire.messages", "Sends that reached the store, by outcome"),
            refusals: counter("deskwire.refusals", "Errors sent to clients, by code"),
            delivery_latency: (meter.f64_histogram("deskwire.delivery.latency").with_unit("s"))
                .with_description(
                    "From the store's accepting a message to its being written to a session that was connected",
                )
                .with_boundaries(LATENCY_BUCKETS.into())
                .build(),
            reconciles: counter("deskwire.reconciles", "Times that a session asked the store what it had missed"),
            bus_dropped: counter("deskwire.bus.dropped", "Bus messages that this node dropped, by reason"),
            outbox_depth: gauge("deskwire.outbox.depth", "Jobs waiting in the outbox"),
            outbox_age: (meter.f64_gauge("deskwire.outbox.age").with_unit("s"))
                .with_description("Age of the oldest job that was last taken up")
                .build(),
            outbox_jobs: counter("deskwire.outbox.jobs", "Attempts at outbox jobs, by outcome"),
            tickets_waiting: gauge("deskwire.tickets.waiting", "Tickets in all the queues"),
            tickets_assigned: gauge("deskwire.tickets.assigned", "Tickets that engineers hold"),
            ticket_wait: wait("deskwire.ticket.wait", "From a ticket's entering a queue to its assignment"),
            first_response: wait(
                "deskwire.ticket.first_response",
                "From a ticket's opening to its engineer's first message",
            ),
            peers: gauge("deskwire.peers", "UserCenters that the router hears, by state"),
            heartbeat_sources: gauge("deskwire.heartbeat.sources", "Sources that the monitor follows"),
            heartbeat_dropped: counter("deskwire.heartbeat.dropped", "Datagrams that gave no event, by reason"),
            prometheus: &pipeline.prometheus,
        }
    }

    /// In Prometheus's text format.
    pub fn render(&self) -> String {
        TextEncoder::new().encode_to_string(&self.prometheus.gather()).unwrap_or_default()
    }
}
