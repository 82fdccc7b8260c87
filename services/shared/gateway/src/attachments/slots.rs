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
        let slot = timeout(LONGEST_WAIT, self.free.clone().acquire_owned()).await;
        slot.ok().and_then(Result::ok).ok_or_else(|| self.refusal())
    }

    pub fn refusal(&self) -> Error {
        ErrorCode::Unavailable.because(format!("too many {} at once", self.what)).retry_after(RETRY_AFTER)
    }
}
