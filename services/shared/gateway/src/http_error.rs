//! An error as HTTP has it: `{code, message}` with a fitting status.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::Error;

pub struct HttpError(Error);

impl From<Error> for HttpError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let status = match self.0.kind() {
            Some(ErrorCode::BadRequest) => StatusCode::BAD_REQUEST,
            Some(ErrorCode::Unauthorized) => StatusCode::UNAUTHORIZED,
            Some(ErrorCode::Forbidden | ErrorCode::Kicked) => StatusCode::FORBIDDEN,
            Some(ErrorCode::NotFound | ErrorCode::UnknownRecipient) => StatusCode::NOT_FOUND,
            Some(ErrorCode::Conflict | ErrorCode::RecipientOffline | ErrorCode::MailboxFull) => StatusCode::CONFLICT,
            Some(ErrorCode::TooLarge) => StatusCode::PAYLOAD_TOO_LARGE,
            Some(ErrorCode::RateLimited) => StatusCode::TOO_MANY_REQUESTS,
            Some(ErrorCode::Unavailable) | None => StatusCode::SERVICE_UNAVAILABLE,
        };
        let wait = self.0.retry_after_ms;
        let retry_after = (wait > 0).then(|| [(header::RETRY_AFTER, wait.div_ceil(1000))]);
        let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, retry_after, challenge, Json(self.0)).into_response()
    }
}
