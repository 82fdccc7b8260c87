//! One signed POST, and what its answer means.

use std::time::{Duration, SystemTime};

use anyhow::Context;
use deskwire_schemas::unix_ms;
use deskwire_store::steps::outbox::Outcome;
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};
use serde::Serialize;

use crate::Attempt;

pub(crate) const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
pub(crate) const GIVE_UP_AFTER: Duration = Duration::from_secs(3600);
const TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter keys can be guessed. Standard Webhooks asks for this many.
const SHORTEST_KEY: usize = 24;

pub struct Webhook {
    client: Client,
    url: Url,
    signer: Option<standardwebhooks::Webhook>,
}

pub fn check_secret(secret: &str) -> Result<(), String> {
    let is_long = secret.trim_start_matches("whsec_").len() >= SHORTEST_KEY * 4 / 3;
    match standardwebhooks::Webhook::new(secret) {
        Ok(_) if is_long => Ok(()),
        _ => Err(format!(
            "expected `whsec_` and the base64 of at least {SHORTEST_KEY} bytes; see `openssl rand -base64 32`"
        )),
    }
}

impl Webhook {
    pub fn new(url: &str, secret: Option<&str>) -> anyhow::Result<Self> {
        let url = Url::parse(url)?;
        // A redirect would turn the POST into a GET, and its answer would count as a delivery.
        let builder = Client::builder().timeout(TIMEOUT).redirect(Policy::none());
        let builder = builder.user_agent(concat!("Deskwire/", env!("CARGO_PKG_VERSION")));
        // Plain HTTP must work on a machine that has no root certificates.
        let builder = if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
        let client = builder.build().context("cannot set up HTTPS for a webhook")?;
        Ok(Self { client, url, signer: secret.map(standardwebhooks::Webhook::new).transpose()? })
    }

    /// For a post to which 410 means nothing special.
    pub(crate) async fn deliver(&self, id: &str, body: &impl Serialize) -> Attempt {
        match self.post(id, body, "").await {
            Ok(status) if status.is_success() => Attempt::Settled(Outcome::Done),
            Ok(status) => Attempt::Refused(format!("answered {status}")),
            Err(attempt) => attempt,
        }
    }

    /// Gives any status that settles the job: 2xx, or 410.
    pub(crate) async fn post(&self, id: &str, body: &impl Serialize, traceparent: &str) -> Result<StatusCode, Attempt> {
        let body = serde_json::to_vec(body).map_err(|error| Attempt::Refused(error.to_string()))?;
        let timestamp = (unix_ms(SystemTime::now()) / 1000) as i64;
        let mut request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        request = request.header("webhook-id", id).header("webhook-timestamp", timestamp);
        if !traceparent.is_empty() {
            request = request.header("traceparent", traceparent);
        }
        if let Some(signer) = &self.signer {
            request = request.header("webhook-signature", signer.sign(id, timestamp, &body).expect("JSON is UTF-8"));
        }
        // The URL may hold a secret, so it stays out of the log.
        let failure = |error: reqwest::Error| Attempt::Failed(format!("{:#}", anyhow::Error::new(error.without_url())));
        let mut response = request.body(body).send().await.map_err(failure)?;
        // A connection is used again only once its answer has been read.
        while let Ok(Some(_)) = response.chunk().await {}
        match response.status() {
            status if status.is_success() || status == StatusCode::GONE => Ok(status),
            status if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                Err(Attempt::Failed(format!("answered {status}")))
            }
            status => Err(Attempt::Refused(format!("answered {status}"))),
        }
    }
}
