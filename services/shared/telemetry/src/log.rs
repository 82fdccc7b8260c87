//! The log, on standard error.

use std::io::IsTerminal;

use opentelemetry_appender_tracing::layer::OpenTelemetryTracingBridge;
use opentelemetry_sdk::logs::SdkLoggerProvider;
pub use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Registry, fmt, reload};

#[derive(Clone)]
pub struct Log(reload::Handle<Targets, Registry>);

impl Log {
    pub(crate) fn start(level: Level, exporter: Option<&SdkLoggerProvider>) -> Self {
        let (filter, handle) = reload::Layer::new(filter(level));
        let lines = fmt::layer().with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal());
        let lines = lines.with_target(false).log_internal_errors(false);
        // Only our own lines, or a failure to export would be exported.
        let ours = Targets::new().with_target("deskwire", Level::DEBUG);
        let exported = exporter.map(|exporter| OpenTelemetryTracingBridge::new(exporter).with_filter(ours));
        tracing_subscriber::registry().with(filter).with(lines).with(exported).init();
        Self(handle)
    }

    pub fn set_level(&self, level: Level) {
        let _ = self.0.reload(filter(level));
    }
}

/// Libraries never go below warnings, because their debug lines may quote frames, and so tokens and messages.
fn filter(level: Level) -> Targets {
    Targets::new().with_default(Level::WARN).with_target("deskwire", level)
}
