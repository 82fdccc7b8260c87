//! Ownership of a server id, and for a ServiceCenter of the region's one seat.

use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::batcher::Purpose;
use crate::standby::Standby;
use crate::steps::node::{Claim, Manner, Ping, Release, Renew, Verdict};
use crate::{Role, Store, StoreError};

/// The lease itself lasts 5 s.
const RENEW_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
pub enum LeaseError {
    #[error("server_id `{0}` is held by another running node; give each node its own")]
    IdHeld(String),
    #[error("server_id `{0}` is also an account or another key in the store; choose a different one")]
    IdIsAccount(String),
    #[error("another node has taken the place of server_id `{0}` while this one was out of touch")]
    Deposed(String),
    #[error("the store holds data of a later release of Deskwire; upgrade this node")]
    NewerFormat,
}

/// Has a connection of its own, so that a backlog of steps cannot cost the node its lease.
pub struct Lease {
    store: Store,
    /// The connection that all other steps use.
    steps: Store,
    holder: String,
    role: Role,
}

impl Lease {
    /// Waits for the store, and as a standby for the seat, for as long as it takes.
    pub async fn acquire(store: &Store, role: Role) -> Result<Self, LeaseError> {
        let holder = format!("{:016x}", rand::random::<u64>());
        let lease =
            Self { store: Store::connect(store.node.clone(), Purpose::Lease), steps: store.clone(), holder, role };
        let mut standby = Standby::new(Instant::now());
        loop {
            let (asked, mut verdict) = (Instant::now(), None);
            if lease.can_reach_store().await {
                let is_alone = store.node.backend.is_exclusive();
                verdict =
                    lease.claim(if is_alone { Manner::Alone } else { standby.manner(asked, Instant::now()) }).await?;
            }
            match verdict {
                Some(Verdict::Granted(_)) => return Ok(lease),
                Some(Verdict::SeatHeld) if !standby.is_standing_by => {
                    tracing::info!("another ServiceCenter is active; standing by");
                }
                _ => {}
            }
            standby.handle(verdict, asked, Instant::now());
            if standby.id_is_taken(Instant::now()) {
                return Err(LeaseError::IdHeld(store.server_id().into()));
            }
            sleep(RETRY_INTERVAL).await;
        }
    }

    /// Renews the lease until it is lost for good.
    ///
    /// Whenever the store may have missed or lost something, the node takes a new generation. That drops all its
    /// sessions from the store, and `rejoined` must put back the true ones.
    pub async fn keep(&self, mut rejoined: impl FnMut()) -> LeaseError {
        loop {
            sleep(RENEW_INTERVAL).await;
            if let Ok(renewed) = self.store.run(&Renew).await {
                self.store.node.clock.observe(renewed.time_us);
                if renewed.presence_is_whole && self.store.is_reachable() {
                    continue;
                }
            }
            self.store.node.in_doubt.store(true, Ordering::Relaxed);
            loop {
                match if self.can_reach_store().await { self.claim(Manner::Plain).await } else { Ok(None) } {
                    Ok(Some(Verdict::Granted(_))) => break,
                    Ok(_) => sleep(RETRY_INTERVAL).await,
                    Err(error) => return error,
                }
            }
            tracing::info!("rejoined the store; restoring this node's sessions");
            rejoined();
        }
    }

    /// Frees the id and removes the presence key. If that fails, both expire.
    pub async fn release(self) -> Result<(), StoreError> {
        self.store.run(&Release).await
    }

    /// A node must not count as joined while only its lease can get through.
    async fn can_reach_store(&self) -> bool {
        !matches!(self.steps.run(&Ping).await, Err(StoreError::Unreachable(_)))
    }

    /// `None` if the store did not answer.
    async fn claim(&self, manner: Manner) -> Result<Option<Verdict>, LeaseError> {
        let node = &self.store.node;
        let _turn = node.turn.lock().await;
        let claim = Claim { holder: &self.holder, role: self.role, held: self.store.generation(), manner };
        match self.store.run(&claim).await.ok() {
            Some(Verdict::Deposed) => Err(LeaseError::Deposed(node.id.clone())),
            Some(Verdict::IdIsAccount) => Err(LeaseError::IdIsAccount(node.id.clone())),
            Some(Verdict::NewerFormat) => Err(LeaseError::NewerFormat),
            verdict => {
                if let Some(Verdict::Granted(generation)) = verdict {
                    node.clock.observe(generation);
                    node.generation.store(generation, Ordering::Relaxed);
                    node.in_doubt.store(false, Ordering::Relaxed);
                }
                Ok(verdict)
            }
        }
    }
}
