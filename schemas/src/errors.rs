//! The names that `error.code` and `goodbye.reason` take.

use std::fmt;
use std::time::Duration;

use crate::v1::{Error, Goodbye};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    BadRequest,
    Unauthorized,
    Forbidden,
    Kicked,
    NotFound,
    /// Only the HTTP API gives it.
    Conflict,
    UnknownRecipient,
    RecipientOffline,
    MailboxFull,
    TooLarge,
    RateLimited,
    /// The outcome is unknown: repeat the request.
    Unavailable,
}

impl ErrorCode {
    pub const ALL: [Self; 12] = [
        Self::BadRequest,
        Self::Unauthorized,
        Self::Forbidden,
        Self::Kicked,
        Self::NotFound,
        Self::Conflict,
        Self::UnknownRecipient,
        Self::RecipientOffline,
        Self::MailboxFull,
        Self::TooLarge,
        Self::RateLimited,
        Self::Unavailable,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::BadRequest => "bad_request",
            Self::Unauthorized => "unauthorized",
            Self::Forbidden => "forbidden",
            Self::Kicked => "kicked",
            Self::NotFound => "not_found",
            Self::Conflict => "conflict",
            Self::UnknownRecipient => "unknown_recipient",
            Self::RecipientOffline => "recipient_offline",
            Self::MailboxFull => "mailbox_full",
            Self::TooLarge => "too_large",
            Self::RateLimited => "rate_limited",
            Self::Unavailable => "unavailable",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|code| code.as_str() == name)
    }

    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self.as_str().into(), message: message.into(), retry_after_ms: 0 }
    }
}

impl Error {
    /// `None` for a code from a later release.
    pub fn kind(&self) -> Option<ErrorCode> {
        ErrorCode::from_name(&self.code)
    }

    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after_ms: wait.as_micros().div_ceil(1000) as u32, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Error {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoodbyeReason {
    Kicked,
    Revoked,
    Shutdown,
    Idle,
    SlowConsumer,
}

impl GoodbyeReason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Kicked => "kicked",
            Self::Revoked => "revoked",
            Self::Shutdown => "shutdown",
            Self::Idle => "idle",
            Self::SlowConsumer => "slow_consumer",
        }
    }
}

impl From<GoodbyeReason> for Goodbye {
    fn from(reason: GoodbyeReason) -> Self {
        let reconnect = !matches!(reason, GoodbyeReason::Kicked | GoodbyeReason::Revoked);
        Self { reason: reason.as_str().into(), reconnect, retry_after_ms: 0 }
    }
}
