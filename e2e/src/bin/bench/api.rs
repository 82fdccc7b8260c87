//! The HTTP API, on connections that are kept open as a backend keeps them.

use std::net::SocketAddr;

use anyhow::{Context, ensure};
use deskwire_e2e::{API_KEY, PATIENCE};
use deskwire_schemas::v1::Ticket;
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::link::Account;
use crate::servers::Servers;

const CONCURRENT_CALLS: usize = 64;

#[derive(Clone)]
pub struct Api {
    pub http: reqwest::Client,
    address: SocketAddr,
}

impl Api {
    /// On the ServiceCenter, so that a message to a customer crosses nodes.
    pub fn new(servers: &Servers) -> anyhow::Result<Self> {
        let (_, node) = servers.deskwire().and_then(|deployment| deployment.nodes.last()).context("no API")?;
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build()?;
        Ok(Self { http, address: node.admin().address })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}{path}", self.address)).bearer_auth(API_KEY)
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.request(Method::POST, path)
    }

    /// Posts each body to its path, many at once. The answers are in the same order.
    pub async fn post_all(&self, calls: impl Iterator<Item = (String, Value)>) -> anyhow::Result<Vec<Value>> {
        let calls = calls.map(async |(path, body)| {
            let response = self.post(&path).json(&body).send().await?;
            ensure!(response.status().is_success(), "{path}: {}", response.text().await?);
            Ok(response.json::<Value>().await?)
        });
        stream::iter(calls).buffered(CONCURRENT_CALLS).try_collect().await
    }

    pub async fn open_tickets(&self, users: &[Account]) -> anyhow::Result<Vec<Ticket>> {
        let calls = users.iter().map(|user| ("/v1/tickets".into(), json!({ "uid": user.uid })));
        Ok(serde_json::from_value(self.post_all(calls).await?.into())?)
    }
}
