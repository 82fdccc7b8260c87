//! HTTP on a node's admin port.

use std::net::SocketAddr;

use deskwire_schemas::v1::Token;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;

use crate::PATIENCE;

/// The `api_key` of every node, unless a test sets another.
pub const API_KEY: &str = "e2e-api-key-6f1d0c9a7b3e48d2a5c4";

#[derive(Clone)]
pub struct Admin {
    pub address: SocketAddr,
    /// Sent with `get`, `post` and `delete`.
    pub key: String,
    http: reqwest::Client,
}

impl Admin {
    pub fn new(address: SocketAddr) -> Self {
        // No roots to load, and no connection kept across a node's restart.
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0).timeout(PATIENCE);
        Self { address, key: API_KEY.into(), http: http.build().expect("an HTTP client") }
    }

    /// A request without the key.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}{path}", self.address))
    }

    /// The status of a `GET`, or `None` if nothing answers.
    pub async fn status(&self, path: &str) -> Option<StatusCode> {
        self.request(Method::GET, path).send().await.ok().map(|response| response.status())
    }

    pub async fn is_ready(&self) -> bool {
        self.status("/readyz").await == Some(StatusCode::OK)
    }

    pub async fn post(&self, path: &str, body: Value) -> (StatusCode, Value) {
        self.call(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn get(&self, path: &str) -> (StatusCode, Value) {
        self.call(self.request(Method::GET, path)).await
    }

    pub async fn delete(&self, path: &str) -> (StatusCode, Value) {
        self.call(self.request(Method::DELETE, path)).await
    }

    /// Sends a request with the key.
    pub async fn call(&self, request: RequestBuilder) -> (StatusCode, Value) {
        let response = request.bearer_auth(&self.key).send().await.expect("an HTTP response");
        (response.status(), response.json().await.expect("a JSON body"))
    }

    pub async fn metrics(&self) -> String {
        let response = self.request(Method::GET, "/metrics").send().await.expect("an HTTP response");
        response.error_for_status().expect("metrics").text().await.expect("a text body")
    }

    /// The sum of the series of `name` that have all these label values.
    pub async fn metric(&self, name: &str, values: &[&str]) -> f64 {
        let metrics = self.metrics().await;
        (metrics.lines().filter_map(|line| line.rsplit_once(' ')))
            .filter(|(series, _)| series.split('{').next() == Some(name))
            .filter(|(series, _)| values.iter().all(|value| series.contains(&format!("=\"{value}\""))))
            .map(|(_, figure)| figure.parse::<f64>().expect("a number"))
            .sum()
    }

    /// `POST /v1/tokens`, which must succeed.
    pub async fn issue_token(&self, request: Value) -> String {
        let (status, body) = self.post("/v1/tokens", request).await;
        assert!(status.is_success(), "{status}: {body}");
        serde_json::from_value::<Token>(body).expect("a token").token
    }
}
