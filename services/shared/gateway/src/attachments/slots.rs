//! A bound on how many requests do one thing at once.

use std::sync::Arc;
use std::time::Duration;

use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::Error;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

/// Outlasts a burst, such as a page full of pictures, whose `<img>`s do not try again.
const LONGEST_WAIT: Duration = Duration::from_millis(1500);
const RETRY_AFTER: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Slots {
    free: Arc<Semaphore>,
    what: &'static str,
}

impl Slots {
    pub fn new(count: usize, what: &'static str) -> Self {
        Self { free: Semaphore::new(count).into(), what }
    }

    pub async fn take(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.wait_for(self.free.clone().acquire_owned()).await?.map_err(|_| self.refusal())
    }

    /// For a narrower bound on the same thing.
    pub async fn wait_for<T>(&self, turn: impl Future<Output = T>) -> Result<T, Error> {
        timeout(LONGEST_WAIT, turn).await.map_err(|_| self.refusal())
    }

    pub fn refusal(&self) -> Error {
        ErrorCode::Unavailable.because(format!("too many {} at once", self.what)).retry_after(RETRY_AFTER)
    }
}
