//! What an upload or a download holds, and what may end it.
//!
//! A transfer is the last request of its connection. So it holds its slot until its last byte is written, and a drain
//! need only wait for the connection to end.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONNECTION, HeaderValue};
use axum::response::Response;
use deskwire_schemas::v1::Error;
use futures_util::StreamExt;
use tokio::sync::{Notify, OwnedSemaphorePermit};
use tokio::time::{sleep, timeout};
use tokio_util::task::TaskTracker;

use super::slots::Slots;
use crate::lobby::{self, Berth, Place};
use crate::turns::Turn;

/// A transfer that does not move for this long is broken.
pub const STALL: Duration = Duration::from_secs(30);

tokio::task_local! {
    /// Requests are answered in their connection's task. An extension would take a copy of the routes for each.
    static CURRENT: Arc<Transfer>;
}

/// Each connection has one, which most never begin.
pub struct Transfer {
    visitor: u64,
    /// A drain waits for these.
    pub(super) tasks: TaskTracker,
    held: OnceLock<(OwnedSemaphorePermit, Berth)>,
    pub(super) turn: OnceLock<Turn<String>>,
    response_moved: Notify,
}

impl Transfer {
    /// Runs a visitor's `requests` until it is turned out. Once a transfer has begun, only a drain turns it out, and
    /// leaves it `grace` to finish.
    pub async fn allow<T>(
        place: &Place,
        tasks: &TaskTracker,
        grace: Duration,
        requests: impl Future<Output = Option<T>>,
    ) -> Option<T> {
        let (held, turn, response_moved) = Default::default();
        let transfer = Arc::new(Self { visitor: place.number, tasks: tasks.clone(), held, turn, response_moved });
        let turned_out = async {
            place.turned_out.cancelled().await;
            if transfer.has_begun() {
                sleep(grace).await;
            }
        };
        // Watched from outside, because a body that cannot be written is no longer polled.
        let stalled = async {
            transfer.response_moved.notified().await;
            while timeout(STALL, transfer.response_moved.notified()).await.is_ok() {}
        };
        tokio::select! {
            biased;
            () = turned_out => None,
            outcome = CURRENT.scope(transfer.clone(), requests) => outcome,
            () = stalled => None,
        }
    }

    /// Makes the request being answered a transfer. The slot is free again once this and the connection are gone.
    pub(super) async fn begin(slots: &Slots) -> Result<Arc<Self>, Error> {
        let (transfer, slot) = (CURRENT.get(), slots.take().await?);
        lobby::way_is_clear().await;
        let berth = Berth::take(transfer.visitor).ok_or_else(|| slots.refusal())?;
        transfer.held.get_or_init(|| (slot, berth));
        Ok(transfer)
    }

    /// Every response of a route that may begin a transfer must pass through this.
    pub(super) async fn conclude(mut response: Response) -> Response {
        let transfer = CURRENT.get();
        if transfer.has_begun() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            transfer.response_moved.notify_one();
        }
        response
    }

    /// A body that goes on for as long as the client keeps taking it.
    pub(super) fn pace(self: Arc<Self>, body: Body) -> Body {
        Body::from_stream(body.into_data_stream().inspect(move |_| self.response_moved.notify_one()))
    }

    fn has_begun(&self) -> bool {
        self.held.get().is_some()
    }
}
