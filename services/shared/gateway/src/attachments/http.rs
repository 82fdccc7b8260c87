//! `PUT`, `GET` and `DELETE` of `/files/<id>`.

use std::time::SystemTime;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::*;
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use deskwire_schemas::v1::{Attachment, Error};
use deskwire_schemas::{ErrorCode, limits};
use deskwire_store::answer;
use deskwire_store::steps::Actor;
use deskwire_store::steps::attachment::{Advance, Find, Found, Stage};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::files::Elsewhere;
use super::link::{Proof, Purpose};
use super::{Attachments, Transfer, cannot_store, unavailable};
use crate::HttpError;

/// These keep their type, so that a page can show them. None of them can hold a script, as SVG can.
const PICTURES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

type Claim = Result<Query<Proof>, QueryRejection>;

impl Attachments {
    pub fn routes(&self) -> Router {
        let preflight = [
            (ACCESS_CONTROL_ALLOW_METHODS, "GET, PUT, DELETE"),
            (ACCESS_CONTROL_ALLOW_HEADERS, "content-type"),
            (ACCESS_CONTROL_MAX_AGE, "900"),
        ];
        // A link is its own proof and no cookie counts, so any page may use one.
        let for_any_page = async |response: Response| ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], response);
        let methods = get(download).put(upload).delete(withdraw).options(async || preflight);
        let methods = methods.route_layer(map_response(Transfer::conclude));
        Router::new().route("/files/{id}", methods).route_layer(map_response(for_any_page)).with_state(self.clone())
    }

    async fn admit(&self, id: &str, claim: Claim, purpose: Purpose) -> Result<Found, Error> {
        limits::check_id("attachment_id", id)?;
        let Query(proof) = claim.map_err(|_| ErrorCode::Forbidden.because("the link lacks its query"))?;
        let slot = self.lookup_slots.take().await?;
        let found = answer(|done| {
            // The step keeps the slot, since it stays in the queue when its client hangs up.
            self.store.submit(&Find { actor: Actor::BACKEND, id }, move |found| {
                drop(slot);
                done(found);
            });
        });
        let found = found.await?;
        proof.check(&found.key, purpose, id, SystemTime::now()).map(|()| found)
    }

    async fn why_missing(&self, mark: &str) -> Error {
        match self.settings.files.check_mark(mark).await {
            Ok(()) => ErrorCode::NotFound.because("the file has not been uploaded, or is not in `attachment_store`"),
            Err(error) if error.is::<Elsewhere>() => {
                tracing::error!("cannot serve an attachment: {error}");
                unavailable(error.to_string())
            }
            Err(error) => cannot_store(error),
        }
    }
}

async fn upload(
    State(attachments): State<Attachments>,
    Path(id): Path<String>,
    claim: Claim,
    body: Body,
) -> Result<Json<Attachment>, HttpError> {
    let Found { attachment, .. } = attachments.admit(&id, claim, Purpose::Upload).await?;
    let transfer = Transfer::begin(&attachments.upload_slots).await?;
    // A task of its own, so that it cleans up also when the connection is dropped.
    let receiving = transfer.tasks.spawn(attachments.receive(transfer.clone(), attachment, body));
    Ok(Json(receiving.await.map_err(cannot_store)??))
}

async fn withdraw(
    State(attachments): State<Attachments>,
    Path(id): Path<String>,
    claim: Claim,
) -> Result<StatusCode, HttpError> {
    attachments.admit(&id, claim, Purpose::Upload).await?;
    let was_unused = attachments.store.run(&Advance(&id, Stage::Withdrawn)).await.map_err(Error::from)?;
    if was_unused {
        Ok(StatusCode::NO_CONTENT)
    } else {
        Err(ErrorCode::Conflict.because("this link has been used").into())
    }
}

async fn download(
    State(attachments): State<Attachments>,
    Path(id): Path<String>,
    claim: Claim,
) -> Result<Response, HttpError> {
    let Found { attachment, account, mark, .. } = attachments.admit(&id, claim, Purpose::Download).await?;
    let turn = attachments.download_slots.wait_for(attachments.download_turns.take(account)).await?;
    let transfer = Transfer::begin(&attachments.download_slots).await?;
    transfer.turn.get_or_init(|| turn);
    let (size, body) = match attachments.settings.files.read(&id).await {
        Err(object_store::Error::NotFound { .. }) => Err(attachments.why_missing(&mark).await),
        file => file.map_err(cannot_store),
    }?;
    let Attachment { name, content_type, .. } = attachment;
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
    Ok((about, never_run, transfer.pace(body)).into_response())
}
