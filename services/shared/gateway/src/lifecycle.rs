//! A center from start to exit: take the lease, open the doors, drain, and give the lease back.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use deskwire_outbox::Destination;
use deskwire_store::{Lease, Store};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::Gateway;
use crate::door::Doors;

/// The end of the drain is kept for giving the lease back.
const RELEASE_TIME: Duration = Duration::from_secs(1);

/// A center's tasks beside its sessions. They end with it.
pub struct Duties {
    store: Store,
    tasks: JoinSet<()>,
    workers: JoinSet<()>,
    finish: CancellationToken,
}

impl Duties {
    pub fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(task);
    }

    /// Starts an outbox worker. A drain gives it time for the last clients' jobs.
    pub fn work_for(&mut self, destination: impl Destination) {
        self.workers.spawn(deskwire_outbox::work(self.store.clone(), destination, self.finish.clone()));
    }

    async fn finish_work(&mut self) {
        self.finish.cancel();
        while self.workers.join_next().await.is_some() {}
    }
}

impl Gateway {
    /// Serves until `stop`, or until another node takes this one's place.
    ///
    /// `start` is called once the node holds its lease. It spawns the center's own duties, which run until the last
    /// client has gone. Clients are accepted once the future that it returns is done.
    pub async fn run<Ready: Future<Output = ()>>(
        self: &Arc<Self>,
        stop: &CancellationToken,
        start: impl FnOnce(&mut Duties) -> Ready,
    ) -> anyhow::Result<()> {
        let Some(lease) = stop.run_until_cancelled(Lease::acquire(&self.store, self.role)).await.transpose()? else {
            return Ok(());
        };
        let (rejoined, connections) = (Arc::new(Notify::new()), TaskTracker::new());
        let (tasks, workers, finish) = Default::default();
        let mut duties = Duties { store: self.store.clone(), tasks, workers, finish };
        duties.spawn(self.clone().follow_notes());
        duties.spawn(self.clone().restore_sessions(rejoined.clone()));
        duties.spawn(self.attachments.clone().keep_tidy());
        duties.spawn(self.clone().expire_guests());
        let ready = start(&mut duties);

        let mut keeping = Box::pin(lease.keep(|| rejoined.notify_one()));
        let (outcome, holds_lease) = tokio::select! {
            lost = &mut keeping => (Err(lost.into()), false),
            outcome = stop.run_until_cancelled(self.serve(ready, &connections)) => (outcome.unwrap_or(Ok(())), true),
        };

        let deadline = Instant::now() + self.settings.drain_timeout;
        let drained = timeout_at(
            deadline - RELEASE_TIME.min(self.settings.drain_timeout / 2),
            self.drain(&connections, &mut duties),
        );
        tokio::select! {
            _ = drained => {}
            _ = &mut keeping, if holds_lease => {}
        }
        drop(keeping);
        if holds_lease && !matches!(timeout_at(deadline, lease.release()).await, Ok(Ok(()))) {
            tracing::warn!("could not remove the presence key; it expires within 5 s");
        }
        outcome
    }

    /// Returns only if a port cannot be opened.
    async fn serve(self: &Arc<Self>, ready: impl Future<Output = ()>, connections: &TaskTracker) -> anyhow::Result<()> {
        ready.await;
        let doors = Doors::bind(&self.settings)?;
        self.open.store(true, Ordering::Relaxed);
        let (server_id, tcp, websocket) = (self.store.server_id(), self.settings.tcp_address, self.settings.ws_address);
        tracing::info!(server_id, %tcp, %websocket, "accepting clients");
        doors.admit(self, connections).await;
        Ok(())
    }

    async fn drain(self: &Arc<Self>, connections: &TaskTracker, duties: &mut Duties) {
        self.open.store(false, Ordering::Relaxed);
        tracing::info!(server_id = self.store.server_id(), sessions = self.sessions.count(), "draining");
        self.sessions.close();
        connections.close();
        connections.wait().await;
        self.repeat_closes();
        self.store.settled().await;
        duties.finish_work().await;
    }
}
