//! The end of a session: the store, the node and the client each hear of it.

use std::time::SystemTime;

use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Empty, Error, Goodbye, Status};
use deskwire_schemas::{GoodbyeReason, unix_ms};
use deskwire_store::steps::session::Close;

use super::Session;

/// A draining node's clients return over this long, so that the other nodes are not met by all at once.
const RETURN_SPREAD_MS: u32 = 3000;

pub enum Ending {
    Disconnected,
    Unreadable(Box<Error>),
    Logout { id: u32 },
    Goodbye(GoodbyeReason),
}

impl Ending {
    fn reason(&self) -> &'static str {
        match self {
            Self::Disconnected => "disconnected",
            Self::Unreadable(_) => "bad_frame",
            Self::Logout { .. } => "logout",
            Self::Goodbye(reason) => reason.as_str(),
        }
    }
}

impl Session {
    pub(super) async fn finish(self: Box<Self>) {
        let Self { gateway, id, badge, mut record, mut connection, requests, ending, reconciling, inbox, .. } = *self;
        let ending = ending.unwrap_or(Ending::Disconnected);
        tracing::debug!(uid = ?badge.uid, class = ?badge.class, reason = ending.reason(), "session ended");
        gateway.count_connection(-1);
        gateway.sessions.remove(id);
        gateway.roster.unwatch(id);
        gateway.observer.status_changed(&badge, Status::Offline);
        // Either may hold a permit that other sessions are waiting for.
        drop((reconciling, inbox));

        if let Some(record) = &mut record {
            (record.logout_at, record.reason) = (unix_ms(SystemTime::now()), ending.reason().into());
        }
        let close = Close { badge, acked: requests.acked, logout: matches!(ending, Ending::Logout { .. }), record };
        let closed = gateway.close(close);
        match ending {
            Ending::Disconnected => {}
            Ending::Unreadable(error) => connection.queue_error(0, *error),
            Ending::Logout { id } => match closed.await {
                Ok(()) => connection.queue(id, Body::Ok(Empty {})),
                Err(error) => connection.queue_error(id, error.into()),
            },
            Ending::Goodbye(reason) => {
                let is_drain = reason == GoodbyeReason::Shutdown;
                let retry_after_ms = if is_drain { rand::random_range(1..=RETURN_SPREAD_MS) } else { 0 };
                connection.queue(0, Body::Goodbye(Goodbye { retry_after_ms, ..reason.into() }));
            }
        }
        connection.close().await;
    }
}
