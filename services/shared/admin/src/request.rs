//! Reads a call's typed request from its path, and its body or query.

use std::collections::HashMap;

use axum::RequestExt;
use axum::extract::rejection::BytesRejection;
use axum::extract::{Path, Query, Request};
use axum::http::{Method, StatusCode};
use bytes::Bytes;
use deskwire_schemas::v1::Error;
use deskwire_schemas::{ErrorCode, limits};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// A field that the call does not have is refused: a misspelt `ttl_ms` must not make a token that never expires.
pub async fn read<T: DeserializeOwned>(mut request: Request) -> Result<T, Error> {
    let Path(in_path) = request.extract_parts::<Path<HashMap<String, String>>>().await.map_err(unreadable)?;
    let mut fields = match *request.method() {
        Method::POST if request.uri().query().is_some_and(|query| !query.is_empty()) => {
            return Err(unreadable("the fields of a POST go in its body, not in its query"));
        }
        Method::POST => body(request, !in_path.is_empty()).await?,
        // ProtoJSON reads numbers from strings too.
        _ => request.extract_parts::<Query<Map<String, Value>>>().await.map_err(unreadable)?.0,
    };
    fields.extend(in_path.into_iter().map(|(name, value)| (name, value.into())));
    let mut unknown = None;
    let typed = serde_ignored::deserialize(Value::Object(fields), |field| unknown = Some(field.to_string()));
    match unknown {
        Some(field) => Err(unreadable(format!("this call has no field `{field}`"))),
        None => typed.map_err(unreadable),
    }
}

/// A body is JSON whatever its content type says, so that a plain `curl -d` works.
async fn body(request: Request, may_be_empty: bool) -> Result<Map<String, Value>, Error> {
    let body: Bytes = request.extract().await.map_err(|error: BytesRejection| match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => {
            ErrorCode::TooLarge.because(format!("the body is over {} bytes", limits::FRAME))
        }
        _ => unreadable(error),
    })?;
    if body.is_empty() && may_be_empty { Ok(Map::new()) } else { serde_json::from_slice(&body).map_err(unreadable) }
}

/// The cause is cut short, because it may quote the request.
fn unreadable(cause: impl ToString) -> Error {
    ErrorCode::BadRequest.because(format!("cannot read the request: {:.300}", cause.to_string()))
}
