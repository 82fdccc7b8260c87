//! `PUT` and `GET` of `/files/<id>`.

use std::time::{Duration, SystemTime};

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::header::*;
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Attachment, Error};
use deskwire_store::steps::Actor;
use deskwire_store::steps::attachment::{Advance, Find, Found, Stage};
use futures_util::StreamExt;
use object_store::buffered::BufWriter;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::Attachments;
use super::link::{Proof, Purpose};
use crate::HttpError;

/// An upload that sends nothing for this long is broken.
const STALL: Duration = Duration::from_secs(30);
/// These keep their type, so that a page can show them. None of them can hold a script, as SVG can.
const PICTURES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

type Claim = Result<Query<Proof>, QueryRejection>;

impl Attachments {
    pub fn routes(&self) -> Router {
        let preflight = [
            (ACCESS_CONTROL_ALLOW_METHODS, "GET, PUT"),
            (ACCESS_CONTROL_ALLOW_HEADERS, "content-type"),
            (ACCESS_CONTROL_MAX_AGE, "900"),
        ];
        // A link is its own proof and no cookie counts, so any page may use one.
        let for_any_page = async |response: Response| ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], response);
        let methods = get(download).put(upload).options(async || preflight);
        Router::new().route("/files/{id}", methods).route_layer(map_response(for_any_page)).with_state(self.clone())
    }

    async fn admit(&self, id: &str, claim: Claim, purpose: Purpose) -> Result<Attachment, Error> {
        let Query(proof) = claim.map_err(|_| ErrorCode::Forbidden.because("the link lacks its query"))?;
        let Found { key, attachment } = self.store.run(&Find { actor: Actor::Backend(""), id }).await?;
        proof.check(&key, purpose, id, SystemTime::now()).map(|()| attachment)
    }

    async fn receive(self, attachment: Attachment, body: Body) -> Result<Attachment, Error> {
        let slot = self.upload_slots.try_acquire();
        let _slot =
            slot.map_err(|_| ErrorCode::Unavailable.because("too many uploads at once").retry_after(STALL / 10))?;
        let id = &attachment.attachment_id;
        if !self.store.run(&Advance(id, Stage::Arriving)).await? {
            return Err(ErrorCode::Conflict.because("this link has been used"));
        }
        let stored = async {
            let mut writer = self.settings.files.writer(id).await.map_err(cannot_store)?;
            if let Err(error) = copy(body, &mut writer, attachment.size).await {
                let _ = writer.abort().await;
                return Err(error);
            }
            writer.shutdown().await.map_err(cannot_store)?;
            let is_wanted = self.store.run(&Advance(id, Stage::Stored)).await?;
            if is_wanted { Ok(()) } else { Err(ErrorCode::NotFound.because("the attachment has been erased")) }
        };
        if let Err(error) = stored.await {
            // If these fail too, the record falls due and takes the file with it.
            let _ = self.store.run(&Advance(id, Stage::Gone)).await;
            let _ = self.delete(id).await;
            return Err(error);
        }
        Ok(attachment)
    }
}

async fn upload(
    State(attachments): State<Attachments>,
    Path(id): Path<String>,
    claim: Claim,
    body: Body,
) -> Result<Json<Attachment>, HttpError> {
    let attachment = attachments.admit(&id, claim, Purpose::Upload).await?;
    // A task of its own, so that it cleans up also when the connection is dropped.
    Ok(Json(tokio::spawn(attachments.receive(attachment, body)).await.map_err(cannot_store)??))
}

async fn copy(body: Body, writer: &mut BufWriter, size: u64) -> Result<(), Error> {
    let (mut chunks, mut left) = (body.into_data_stream(), size);
    let broken = || ErrorCode::BadRequest.because(format!("the upload ended before its {size} bytes"));
    while let Some(chunk) = timeout(STALL, chunks.next()).await.map_err(|_| broken())? {
        let chunk = chunk.map_err(|_| broken())?;
        let too_large = || ErrorCode::TooLarge.because(format!("the file is longer than the {size} bytes announced"));
        left = left.checked_sub(chunk.len() as u64).ok_or_else(too_large)?;
        writer.put(chunk).await.map_err(cannot_store)?;
    }
    if left == 0 { Ok(()) } else { Err(broken()) }
}

async fn download(
    State(attachments): State<Attachments>,
    Path(id): Path<String>,
    claim: Claim,
) -> Result<Response, HttpError> {
    let Attachment { name, content_type, .. } = attachments.admit(&id, claim, Purpose::Download).await?;
    let (size, body) = attachments.settings.files.read(&id).await.map_err(|error| match error {
        object_store::Error::NotFound { .. } => ErrorCode::NotFound.because(
            "the file has not been uploaded, or this node does not share `attachment_store` with the one that has it",
        ),
        error => cannot_store(error),
    })?;
    let content_type = PICTURES.into_iter().find(|&picture| picture == content_type);
    let about = [
        (CONTENT_LENGTH, size.to_string()),
        (CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, NON_ALPHANUMERIC))),
    ];
    let never_run = [
        (CONTENT_TYPE, content_type.unwrap_or("application/octet-stream")),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
        (CACHE_CONTROL, "private, max-age=900"),
    ];
    Ok((about, never_run, body).into_response())
}

fn cannot_store(error: impl std::fmt::Display) -> Error {
    tracing::warn!(%error, "cannot use `attachment_store`");
    ErrorCode::Unavailable.because("the files cannot be reached; the server's log says why")
}
