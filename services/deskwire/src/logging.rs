//! The log, on standard error.

use std::io::IsTerminal;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Registry, fmt, reload};

use crate::settings::LogLevel;

#[derive(Clone)]
pub struct Log(reload::Handle<Targets, Registry>);

impl Log {
    pub fn start(level: LogLevel) -> Self {
        let (filter, handle) = reload::Layer::new(filter(level));
        let lines = fmt::layer().with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal());
        tracing_subscriber::registry().with(filter).with(lines.with_target(false)).init();
        Self(handle)
    }

    pub fn set_level(&self, level: LogLevel) {
        let _ = self.0.reload(filter(level));
    }
}

/// Libraries never go below warnings, because their debug lines may quote frames, and so tokens and messages.
fn filter(level: LogLevel) -> Targets {
    let level = match level {
        LogLevel::Debug => Level::DEBUG,
        LogLevel::Info => Level::INFO,
        LogLevel::Warn => Level::WARN,
    };
    Targets::new().with_default(Level::WARN).with_target("deskwire", level)
}
