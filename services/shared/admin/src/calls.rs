//! Makes a call's route and its description from one typed function, so that the two cannot drift apart.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, MatchedPath, Request, State};
use axum::http::{Method, header};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::Response;
use axum::routing::{get, on};
use axum::{Json, Router};
use bytes::Bytes;
use deskwire_gateway::HttpError;
use deskwire_schemas::v1::Error;
use deskwire_schemas::{ErrorCode, limits};
use deskwire_telemetry::trace::{Span, SpanKind};
use prost::Name;
use serde::Serialize;
use serde::de::DeserializeOwned;
use subtle::ConstantTimeEq;

use crate::openapi::Document;
use crate::request::read;

pub struct Calls {
    routes: Router,
    document: Document,
}

impl Calls {
    pub fn new() -> Self {
        Self { routes: Router::new(), document: Document::new() }
    }

    /// A POST takes `In` from its path and body. Any other method takes it from its path and query.
    pub fn add<S, In, Out, Done>(
        &mut self,
        state: &S,
        method: Method,
        path: &str,
        summary: &str,
        call: fn(S, In) -> Done,
    ) where
        S: Clone + Send + Sync + 'static,
        In: Name + DeserializeOwned + Send + 'static,
        Out: Name + Serialize + 'static,
        Done: Future<Output = Result<Out, Error>> + Send + 'static,
    {
        self.document.add(&method, path, summary, In::NAME, Out::NAME);
        let state = state.clone();
        let handler = async move |request| Ok::<_, HttpError>(Json(call(state, read(request).await?).await?));
        let filter = method.try_into().expect("a standard method");
        self.routes = std::mem::take(&mut self.routes).route(path, on(filter, handler));
    }

    /// The calls behind the key, and their description, which needs none.
    pub fn into_routes(mut self, key: Option<&str>) -> Router {
        if !self.routes.has_routes() {
            return self.routes;
        } else if let Some(key) = key {
            self.routes = self.routes.route_layer(from_fn_with_state(Arc::<str>::from(key), require_key));
        }
        let document = Bytes::from(self.document.into_json());
        self.routes
            .route_layer(from_fn(trace))
            .layer(DefaultBodyLimit::max(limits::FRAME))
            .route("/openapi.json", get(async || ([(header::CONTENT_TYPE, "application/json")], document)))
    }
}

/// Continues the caller's trace, if it sends one.
async fn trace(route: MatchedPath, request: Request, next: Next) -> Response {
    let traceparent = request.headers().get("traceparent").and_then(|value| value.to_str().ok());
    let mut span = Span::continuing(traceparent.unwrap_or_default(), "HTTP", SpanKind::Server)
        .named(|| format!("{} {}", request.method(), route.as_str()))
        .with("http.request.method", || request.method().to_string())
        .with("http.route", || route.as_str().to_owned());
    let response = span.scope(next.run(request)).await;
    if response.status().is_server_error() {
        span.fail(response.status().as_str());
    }
    span.with("http.response.status_code", || i64::from(response.status().as_u16()));
    response
}

async fn require_key(State(key): State<Arc<str>>, request: Request, next: Next) -> Result<Response, HttpError> {
    let header = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let (scheme, given) = header.and_then(|value| value.split_once(' ')).unwrap_or_default();
    if !(scheme.eq_ignore_ascii_case("bearer") && given.as_bytes().ct_eq(key.as_bytes()).into()) {
        return Err(ErrorCode::Unauthorized.because("send the header `Authorization: Bearer <api_key>`").into());
    }
    Ok(next.run(request).await)
}
