//! The HTTP API from a shell, with the address and key of the node that this directory's settings describe.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, bail};
use deskwire_schemas::v1::Error;
use reqwest::{Client, RequestBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cli::Role;
use crate::settings::{Settings, reachable};
use crate::standalone;

/// An admin port is plain HTTP and near by, so it needs no proxy and no roots.
pub fn admin_client(timeout: Duration) -> reqwest::Result<Client> {
    Client::builder().no_proxy().tls_certs_only([]).timeout(timeout).build()
}

pub struct Api {
    client: Client,
    key: String,
    /// The settings do not say which center runs here, and their default ports differ.
    addresses: [SocketAddr; 2],
}

impl Api {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        Ok(Self {
            client: admin_client(Duration::from_secs(10))?,
            key: standalone::known_api_key(settings)?,
            addresses: [Role::UserCenter, Role::ServiceCenter].map(|role| reachable(settings.admin_address(role))),
        })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.call(|address| self.client.get(format!("http://{address}{path}"))).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> anyhow::Result<T> {
        self.call(|address| self.client.post(format!("http://{address}{path}")).json(body)).await
    }

    async fn call<T: DeserializeOwned>(&self, request: impl Fn(SocketAddr) -> RequestBuilder) -> anyhow::Result<T> {
        let [first, second] = self.addresses.map(|address| request(address).bearer_auth(&self.key));
        let response = match first.send().await {
            Err(error) if error.is_connect() => second.send().await.map_err(|_| error),
            outcome => outcome,
        };
        let response =
            response.context("no node answers; is it running, and is this its directory or its --config?")?;
        let status = response.status();
        if !status.is_success() {
            bail!(response.json::<Error>().await.map_or_else(|_| status.to_string(), |error| error.to_string()));
        }
        Ok(response.json().await?)
    }
}
