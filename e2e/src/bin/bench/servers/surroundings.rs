//! What Deskwire talks to on the side, in good health or bad. None of it should hold up messages.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::ensure;
use deskwire_e2e::{Center, Collector, Hook, MariaDb, Node, Sandbox, Wire, loopback};
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use crate::crowd::Crowd;

const VISIT_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub enum Surroundings {
    None,
    HealthyWebhook,
    HangingWebhook,
    StalledDatabase,
    LiveCollector,
    DeadCollector,
}

/// The running form of `Surroundings`. Webhooks and collectors use the generator's core.
pub enum Neighbour {
    None,
    HealthyWebhook { url: String, answering: Chore },
    HangingWebhook(Hook),
    StalledDatabase { database: Box<MariaDb>, visiting: Option<Chore> },
    LiveCollector(Collector),
    DeadCollector { endpoint: String },
}

/// A task that counts what it gets done, and ends only if it fails.
pub struct Chore {
    done: Arc<AtomicU64>,
    task: AbortOnDropHandle<()>,
}

impl Chore {
    fn start<F: Future<Output = ()> + Send + 'static>(work: impl FnOnce(Arc<AtomicU64>) -> F) -> Self {
        let done = Arc::new(AtomicU64::new(0));
        Self { task: AbortOnDropHandle::new(tokio::spawn(work(done.clone()))), done }
    }

    fn done(&self) -> anyhow::Result<u64> {
        ensure!(!self.task.is_finished(), "the work on the side has failed");
        Ok(self.done.load(Relaxed))
    }
}

impl Neighbour {
    pub async fn start(surroundings: Surroundings, sandbox: &Arc<Sandbox>) -> Self {
        match surroundings {
            Surroundings::None => Self::None,
            Surroundings::HealthyWebhook => {
                let mut hook = Hook::start().await;
                let url = hook.url.clone();
                let answering = Chore::start(async move |answered| {
                    loop {
                        hook.accept_whenever().await;
                        answered.fetch_add(1, Relaxed);
                    }
                });
                Self::HealthyWebhook { url, answering }
            }
            Surroundings::HangingWebhook => Self::HangingWebhook(Hook::start().await),
            Surroundings::StalledDatabase => {
                Self::StalledDatabase { database: MariaDb::start(sandbox).await.into(), visiting: None }
            }
            Surroundings::LiveCollector => Self::LiveCollector(Collector::start().await),
            Surroundings::DeadCollector => {
                Self::DeadCollector { endpoint: format!("http://{}", loopback(sandbox.port())) }
            }
        }
    }

    /// Before the node starts.
    pub fn introduce(&self, node: &mut Node) {
        match self {
            Self::None => {}
            Self::HealthyWebhook { url, .. } | Self::HangingWebhook(Hook { url, .. }) => {
                node.configure(json!({ "push_server_url": url }));
            }
            Self::StalledDatabase { database, .. } => node.configure(database.settings()),
            Self::LiveCollector(Collector { endpoint, .. }) | Self::DeadCollector { endpoint } => {
                // By default spans are exported every 5 s, which a short run might never see.
                node.command.env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint).env("OTEL_BSP_SCHEDULE_DELAY", "1000");
            }
        }
    }

    /// Once the nodes run, and before the customers log in.
    pub async fn begin(&mut self, customers: &mut Crowd, engineers: &Center) {
        match self {
            Self::HealthyWebhook { .. } | Self::HangingWebhook(_) => {
                for account in &mut customers.accounts {
                    account.push_id = Some(format!("phone-of-{}", account.uid));
                }
            }
            Self::StalledDatabase { database, visiting } => {
                let (engineers, token) = (engineers.clone(), engineers.account("visitor").await);
                database.server.freeze();
                *visiting = Some(Chore::start(async move |visits| {
                    let mut turns = tokio::time::interval(VISIT_INTERVAL);
                    loop {
                        turns.tick().await;
                        engineers.login("visitor").token(&token).wire(Wire::Tcp).await.logout().await;
                        visits.fetch_add(1, Relaxed);
                    }
                }));
            }
            _ => {}
        }
    }

    /// A count that shows that the neighbour took part, and what it counts.
    pub fn evidence(&self) -> anyhow::Result<Option<(u64, &'static str)>> {
        Ok(match self {
            Self::HealthyWebhook { answering, .. } => Some((answering.done()?, "pushes answered")),
            Self::HangingWebhook(hook) => Some((hook.arrivals(), "pushes left hanging")),
            Self::StalledDatabase { visiting: Some(visiting), .. } => {
                Some((visiting.done()?, "times an engineer logged in and out"))
            }
            Self::LiveCollector(collector) => Some((collector.spans().len() as u64, "spans collected")),
            _ => None,
        })
    }
}
