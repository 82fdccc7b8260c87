//! Many accounts, logged in on bare connections.

use std::time::Duration;

use anyhow::bail;
use deskwire_e2e::{Center, Connection, Wire};
use deskwire_schemas::ErrorCode;
use futures_util::{StreamExt, TryStreamExt, stream};

const CONCURRENT_LOGINS: usize = 200;

pub struct Crowd {
    center: Center,
    pub uids: Vec<String>,
    tokens: Vec<String>,
}

impl Crowd {
    /// Makes the accounts `{prefix}0`, `{prefix}1` and so on.
    pub async fn register(center: Center, prefix: &str, count: u32) -> Self {
        let uids: Vec<_> = (0..count).map(|number| format!("{prefix}{number}")).collect();
        let tokens = center.accounts.tokens(&uids, center.serves_engineers).await;
        Self { center, uids, tokens }
    }

    /// A connection for each account, in the order of `uids`.
    pub async fn log_in(&self, wire: Wire) -> anyhow::Result<Vec<Connection>> {
        let logins = self.uids.iter().zip(&self.tokens).map(|(uid, token)| self.log_in_one(uid, token, wire));
        stream::iter(logins).buffered(CONCURRENT_LOGINS).try_collect().await
    }

    async fn log_in_one(&self, uid: &str, token: &str, wire: Wire) -> anyhow::Result<Connection> {
        loop {
            match self.center.login(uid).token(token).wire(wire).attempt().await {
                Ok(client) => return Ok(client.connection),
                Err(refusal) if refusal.kind() == Some(ErrorCode::Unavailable) => {
                    tokio::time::sleep(Duration::from_millis(refusal.retry_after_ms.into())).await;
                }
                Err(refusal) => bail!("{uid} could not log in: {refusal}"),
            }
        }
    }
}
