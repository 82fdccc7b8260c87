//! Every metric. Labels take a few fixed values, and never anything that a client chose.

use std::sync::LazyLock;

pub use opentelemetry::KeyValue as Label;
use opentelemetry::metrics::{Counter, Gauge, Meter, MeterProvider, UpDownCounter};
use opentelemetry_sdk::metrics::SdkMeterProvider;
use prometheus::{Registry, TextEncoder};

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::start);

pub struct Metrics {
    /// By `center`.
    pub connections: UpDownCounter<i64>,
    /// By `outcome`: `ok` or an error code.
    pub logins: Counter<u64>,
    /// By `outcome`: `accepted`, `repeat` or an error code.
    pub messages: Counter<u64>,
    /// By `code`.
    pub refusals: Counter<u64>,
    pub reconciles: Counter<u64>,
    /// By `queue`.
    pub outbox_depth: Gauge<u64>,
    /// By `queue`.
    pub outbox_age: Gauge<f64>,
    /// By `queue`, and `outcome`: `done`, `retried` or `given_up`.
    pub outbox_jobs: Counter<u64>,
    /// By `state`.
    pub peers: Gauge<u64>,
    pub heartbeat_sources: Gauge<u64>,
    /// By `reason`.
    pub heartbeat_dropped: Counter<u64>,
    registry: Registry,
    _provider: SdkMeterProvider,
}

impl Metrics {
    fn start() -> Self {
        let registry = Registry::new();
        let exporter = opentelemetry_prometheus::exporter().with_registry(registry.clone()).scope_info_enabled(false);
        let provider = SdkMeterProvider::builder().with_reader(exporter.build().expect("a new registry")).build();
        let meter: Meter = provider.meter("deskwire");
        let counter = |name, meaning| meter.u64_counter(name).with_description(meaning).build();
        let gauge = |name, meaning| meter.u64_gauge(name).with_description(meaning).build();
        Self {
            connections: meter.i64_up_down_counter("deskwire.connections").with_description("Sessions now").build(),
            logins: counter("deskwire.logins", "Logins, by outcome"),
            messages: counter("deskwire.messages", "Sends that reached the store, by outcome"),
            refusals: counter("deskwire.refusals", "Errors sent to clients, by code"),
            reconciles: counter("deskwire.reconciles", "Times that a session asked the store what it had missed"),
            outbox_depth: gauge("deskwire.outbox.depth", "Jobs waiting in the outbox"),
            outbox_age: (meter.f64_gauge("deskwire.outbox.age").with_unit("s"))
                .with_description("Age of the oldest job that was last taken up")
                .build(),
            outbox_jobs: counter("deskwire.outbox.jobs", "Attempts at outbox jobs, by outcome"),
            peers: gauge("deskwire.peers", "UserCenters that the router hears, by state"),
            heartbeat_sources: gauge("deskwire.heartbeat.sources", "Sources that the monitor follows"),
            heartbeat_dropped: counter("deskwire.heartbeat.dropped", "Datagrams that gave no event, by reason"),
            registry,
            _provider: provider,
        }
    }

    /// In Prometheus's text format.
    pub fn render(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }
}
