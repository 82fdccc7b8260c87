//! The HTTP API from a shell, with the address and key of the node that this directory's settings describe.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, bail};
use deskwire_schemas::v1::Error;
use reqwest::{Client, Method, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cli::Role;
use crate::settings::Settings;
use crate::standalone;

/// Where to connect to something that listens at `address`.
pub fn reachable(address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, address.port()).into(),
        _ => address,
    }
}

pub async fn call<T: DeserializeOwned>(
    settings: &Settings,
    method: Method,
    path: &str,
    body: &impl Serialize,
) -> anyhow::Result<T> {
    let key = settings.api_key.as_deref().map_or_else(|| standalone::kept_api_key(settings), |key| Ok(key.into()))?;
    let client = Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(10)).build()?;
    let send = async |role| {
        let address = reachable(settings.admin_address(role));
        let request = client.request(method.clone(), format!("http://{address}{path}")).bearer_auth(&key).json(body);
        request.send().await
    };
    // The settings do not say which center runs here, and their default ports differ.
    let response = match send(Role::UserCenter).await {
        Err(error) if error.is_connect() => send(Role::ServiceCenter).await.map_err(|_| error),
        outcome => outcome,
    };
    read(response.context("no node answers; is it running, and is this its directory or its --config?")?).await
}

async fn read<T: DeserializeOwned>(response: Response) -> anyhow::Result<T> {
    let status = response.status();
    if !status.is_success() {
        bail!(response.json::<Error>().await.map_or_else(|_| status.to_string(), |error| error.to_string()));
    }
    Ok(response.json().await?)
}
