//! Why a request failed or a session ended, and which of those causes pass.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use deskwire_schemas::GoodbyeReason;

use crate::{ErrorCode, Goodbye, Refusal};

/// Why a request failed, a link was lost or the client ended.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An address or the root certificate cannot be used.
    #[error("{0}")]
    BadOptions(String),
    /// The server refused, or would have: the protocol's limits are checked before sending.
    #[error("{0}")]
    Refused(Refusal),
    /// No connection could be made.
    #[error("cannot connect to {address}: {cause}")]
    Unreachable {
        /// The host and port.
        address: String,
        /// What TCP, TLS or the WebSocket handshake reported.
        cause: Arc<io::Error>,
    },
    /// The connection broke, or carried something other than Deskwire's protocol.
    #[error("the connection failed: {0}")]
    LinkLost(Arc<io::Error>),
    /// Nothing was heard for [`Options::reply_timeout`](crate::Options::reply_timeout) while an answer was due.
    #[error("the server did not answer in time")]
    Silent,
    /// The server ended the session, for a reason other than a kick or a revocation.
    #[error("the server ended the session: {}", .0.reason)]
    Goodbye(Goodbye),
    /// Another login took this account's place in this device class.
    #[error("this account logged in somewhere else")]
    Kicked,
    /// The account's tokens were revoked.
    #[error("this account's access was revoked")]
    Revoked,
    /// The token was refused, and the callback for a fresh one failed.
    #[error("the token was refused, and getting a fresh one failed: {0}")]
    TokenRefresh(Arc<dyn std::error::Error + Send + Sync>),
    /// Events were dropped because the application fell behind, so the client logs in again to fetch the messages.
    #[error("the event queue overflowed")]
    Overflowed,
    /// The link is down, and this request is of a kind that does not wait for the next one.
    #[error("not connected")]
    NotConnected,
    /// The server answered with a reply meant for another kind of request.
    #[error("the server's reply does not fit the request")]
    UnexpectedReply,
    /// An upload or a download broke off, on the way or at the application's reader or writer.
    #[error("the file transfer failed: {0}")]
    FileTransfer(Arc<io::Error>),
    /// The application closed the client or logged out.
    #[error("the client is closed")]
    Closed,
}

impl Error {
    /// The protocol's error code, if this is a refusal.
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Refused(refusal) => refusal.kind(),
            _ => None,
        }
    }

    pub(crate) fn link_lost(cause: io::Error) -> Self {
        Self::LinkLost(Arc::new(cause))
    }

    pub(crate) fn file_transfer(cause: io::Error) -> Self {
        Self::FileTransfer(Arc::new(cause))
    }

    /// The least time to wait before trying again, or `None` if trying again is wrong or useless.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        let millis = match self {
            Self::Unreachable { .. } | Self::LinkLost(_) | Self::Silent | Self::Overflowed => 0,
            Self::Goodbye(goodbye) if goodbye.reconnect => goodbye.retry_after_ms,
            Self::Refused(refusal) => match refusal.kind()? {
                ErrorCode::Unavailable | ErrorCode::RateLimited => refusal.retry_after_ms,
                _ => return None,
            },
            _ => return None,
        };
        Some(Duration::from_millis(millis.into()))
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        if refusal.kind() == Some(ErrorCode::Kicked) { Self::Kicked } else { Self::Refused(refusal) }
    }
}

impl From<Goodbye> for Error {
    fn from(goodbye: Goodbye) -> Self {
        if goodbye.reason == GoodbyeReason::Kicked.as_str() {
            Self::Kicked
        } else if goodbye.reason == GoodbyeReason::Revoked.as_str() {
            Self::Revoked
        } else {
            Self::Goodbye(goodbye)
        }
    }
}
