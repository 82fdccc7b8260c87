//! Wires a role together, and runs it until it is told to stop.

use std::sync::Arc;

use anyhow::{Context, ensure};
use deskwire_admin::Admin;
use deskwire_bus::Bus;
use deskwire_gateway::Gateway;
use deskwire_service_center::ServiceCenter;
use deskwire_store::{Backend, Store};
use deskwire_user_center::UserCenter;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::cli::Role;
use crate::logging::Log;
use crate::settings::{Loaded, Mode, Settings};
use crate::standalone;

/// The services of one process.
struct Node<'a> {
    role: Role,
    settings: &'a Settings,
    bus: Bus,
    stop: &'a CancellationToken,
    gateways: Vec<Arc<Gateway>>,
    /// Each ends soon after `stop`.
    services: Vec<BoxFuture<'a, anyhow::Result<()>>>,
}

pub async fn run(role: Role, Loaded { settings, without_effect }: Loaded) -> anyhow::Result<()> {
    let _log = Log::start(settings.console_log_level);
    if !without_effect.is_empty() {
        tracing::warn!("these settings have no effect in this release: {}", without_effect.join(", "));
    }
    ensure!(
        role != Role::ServiceCenter || settings.mode != Mode::Im,
        "there is no ServiceCenter when `mode` is \"im\""
    );
    // Each connection is a file, and the usual soft limit is 1,024.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let stop = CancellationToken::new();
    stop_on_signals(&stop)?;

    let bus = match role {
        Role::Standalone => Bus::in_process(&settings.region),
        _ => Bus::nats(settings.nats(role), &settings.region).await?,
    };
    let mut node = Node { role, settings: &settings, bus, stop: &stop, gateways: Vec::new(), services: Vec::new() };
    let mut api_key = settings.api_key.as_deref().map(str::to_owned);
    let server_id = settings.server_id(role);
    match role {
        Role::UserCenter => node.add_user_center(Backend::Redis(settings.redis()?), &server_id),
        Role::ServiceCenter => node.add_service_center(Backend::Redis(settings.redis()?), &server_id),
        Role::MessageRouter => node.add_router(),
        Role::Standalone => {
            let backend = standalone::open_store(&settings)?;
            api_key = Some(standalone::api_key(&settings)?);
            node.add_router();
            node.add_user_center(backend.clone(), &server_id);
            if settings.mode == Mode::Support {
                node.add_service_center(backend, &format!("{server_id}-service"));
            }
        }
    }

    let address = settings.admin_address(role);
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot open the admin port {address}"))?;
    let admin = Admin { bus: node.bus, gateways: node.gateways, api_key };
    if role == Role::Standalone {
        tokio::spawn(standalone::greet_when_ready(admin.clone(), settings.clone()));
    }
    tokio::spawn(admin.serve(listener));
    tracing::info!(%role, server_id, admin = %address, version = env!("CARGO_PKG_VERSION"), "started");

    // When one service fails, the others drain.
    let services = node.services.into_iter().map(|service| service.inspect(|_| stop.cancel()));
    join_all(services).await.into_iter().collect()
}

impl Node<'_> {
    fn add_user_center(&mut self, backend: Backend, server_id: &str) {
        let (settings, bus) = (self.settings, self.bus.clone());
        let store = Store::new(backend, server_id, settings.rules());
        let center = UserCenter::new(settings.user_gateway(self.role), store, bus, settings.mode == Mode::Support);
        self.gateways.push(center.gateway().clone());
        self.services.push(center.run(self.stop).boxed());
    }

    fn add_service_center(&mut self, backend: Backend, server_id: &str) {
        let store = Store::new(backend, server_id, self.settings.rules());
        let center = ServiceCenter::new(self.settings.engineer_gateway(self.role), store, self.bus.clone());
        self.gateways.push(center.gateway().clone());
        self.services.push(center.run(self.stop).boxed());
    }

    fn add_router(&mut self) {
        let routing = self.stop.run_until_cancelled(deskwire_message_router::run(self.bus.clone()));
        self.services.push(routing.map(|_| Ok(())).boxed());
    }
}

fn stop_on_signals(stop: &CancellationToken) -> std::io::Result<()> {
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signal, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    Ok(())
}
