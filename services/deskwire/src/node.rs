//! Wires a role together, and runs it until it is told to stop.

use std::sync::Arc;

use anyhow::Context;
use deskwire_admin::{Admin, ListSources};
use deskwire_bus::Bus;
use deskwire_gateway::{Gateway, Tls};
use deskwire_heartbeat::service::Service;
use deskwire_service_center::ServiceCenter;
use deskwire_store::{Backend, Store};
use deskwire_telemetry::Log;
use deskwire_user_center::UserCenter;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture, join_all};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::cli::Role;
use crate::settings::{Loaded, Mode, Settings, milliseconds};
use crate::shell::Shell;
use crate::{memory, standalone};

/// The services of one process.
struct Node<'a> {
    role: Role,
    settings: &'a Settings,
    bus: Bus,
    tls: Option<Tls>,
    stop: &'a CancellationToken,
    gateways: Vec<Arc<Gateway>>,
    sources: Option<ListSources>,
    /// Each ends soon after `stop`.
    services: Vec<BoxFuture<'a, anyhow::Result<()>>>,
}

pub async fn run(role: Role, Loaded { settings, without_effect }: Loaded, log: Log) -> anyhow::Result<()> {
    if !without_effect.is_empty() {
        tracing::warn!("these settings have no effect in this release: {}", without_effect.join(", "));
    }
    // Each connection is a file, and the usual soft limit is 1,024.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let stop = CancellationToken::new();
    stop_on_signals(&stop)?;

    let Node { bus, gateways, services, sources, tls, .. } = Node::wire(role, &settings, &stop).await?;
    let api_key = match role {
        Role::Standalone => Some(standalone::api_key(&settings)?),
        _ => settings.api_key.as_deref().map(str::to_owned),
    };
    let address = settings.admin_address(role);
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot open the admin port {address}"))?;
    let server_id = settings.server_id(role);
    let _shell = Shell { log, stop: stop.clone(), gateways: gateways.clone() }.listen(role, &server_id);
    let admin = Admin { bus, gateways, api_key, sources, pages: deskwire_web::for_operators() };
    if role == Role::Standalone {
        tokio::spawn(standalone::open_for_trial(admin.clone(), settings.clone()));
    }
    tokio::spawn(admin.serve(listener));
    tokio::spawn(OptionFuture::from(tls.map(Tls::follow_files)));
    let interval = milliseconds(settings.memory_monitor_io_interval_ms);
    tokio::spawn(memory::tidy());
    tokio::spawn(memory::monitor(settings.memory_monitor_release_threshold.0, interval));
    tracing::info!(%role, server_id, admin = %address, version = env!("CARGO_PKG_VERSION"), "started");

    // When one service fails, the others drain.
    let services = services.into_iter().map(|service| service.inspect(|_| stop.cancel()));
    join_all(services).await.into_iter().collect()
}

impl<'a> Node<'a> {
    async fn wire(role: Role, settings: &'a Settings, stop: &'a CancellationToken) -> anyhow::Result<Self> {
        let bus = match role {
            Role::Standalone => Bus::in_process(&settings.region),
            _ => Bus::nats(settings.nats(role), &settings.region).await?,
        };
        let tls = if role.has_clients() { settings.tls()? } else { None };
        let mut node =
            Self { role, settings, bus, tls, stop, gateways: Vec::new(), sources: None, services: Vec::new() };
        let server_id = settings.server_id(role);
        match role {
            Role::UserCenter => node.add_user_center(Backend::Redis(settings.redis()?.into()), &server_id)?,
            Role::ServiceCenter => node.add_service_center(Backend::Redis(settings.redis()?.into()), &server_id)?,
            Role::MessageRouter => node.add_router(server_id),
            Role::Heartbeat => node.add_monitor()?,
            Role::Standalone => {
                let backend = standalone::open_store(settings)?;
                node.add_monitor()?;
                node.add_router(format!("{server_id}-router"));
                node.add_user_center(backend.clone(), &server_id)?;
                if settings.mode == Mode::Support {
                    node.add_service_center(backend, &format!("{server_id}-service"))?;
                }
            }
        }
        Ok(node)
    }

    fn add_user_center(&mut self, backend: Backend, server_id: &str) -> anyhow::Result<()> {
        let (settings, pushes) = (self.settings, self.settings.pushes()?);
        let (gateway, store) =
            (settings.user_gateway(self.role, self.tls.clone())?, Store::new(backend, server_id, settings.rules()));
        let center = UserCenter::new(gateway, store, self.bus.clone(), settings.mode == Mode::Support);
        self.gateways.push(center.gateway().clone());
        self.services.push(center.run(pushes, self.stop).boxed());
        Ok(())
    }

    fn add_service_center(&mut self, backend: Backend, server_id: &str) -> anyhow::Result<()> {
        let (settings, destinations) = (self.settings, self.settings.destinations(self.role)?);
        let store = Store::new(backend, server_id, settings.rules());
        let (gateway, records) =
            (settings.engineer_gateway(self.role, self.tls.clone())?, settings.records(self.role)?);
        let center = ServiceCenter::new(gateway, settings.policy(), records, store, self.bus.clone());
        self.gateways.push(center.gateway().clone());
        self.services.push(center.run(destinations, self.stop).boxed());
        Ok(())
    }

    fn add_router(&mut self, server_id: String) {
        self.add_until_stop(deskwire_message_router::run(self.bus.clone(), server_id));
    }

    fn add_monitor(&mut self) -> anyhow::Result<()> {
        let hosts = self.settings.heartbeat_hosts.iter().map(|host| (&*host.id, host.port.get()));
        let monitor = Service::bind(self.settings.monitor(self.role), self.settings.heartbeat_port.get(), hosts)?;
        self.sources = Some(Arc::new(monitor.listing()));
        self.add_until_stop(monitor.run(self.bus.clone()));
        Ok(())
    }

    /// For a service that has nothing to drain.
    fn add_until_stop(&mut self, service: impl Future<Output = ()> + Send + 'static) {
        let task = tokio::spawn(self.stop.clone().run_until_cancelled_owned(service));
        self.services.push(task.map(|ended| Ok(ended.map(drop)?)).boxed());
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
