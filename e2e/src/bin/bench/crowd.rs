//! Many accounts, and the door at which they log in.

use anyhow::Context;
use deskwire_e2e::PATIENCE;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::timeout;

use crate::link::{Account, Door, Link};

/// Mosquitto's listen backlog. With more, its rate would be that of retransmitted SYNs.
const CONCURRENT_LOGINS: usize = 100;

pub const CUSTOMER: &str = "customer";
pub const AGENT: &str = "agent";

#[derive(Clone)]
pub struct Crowd {
    pub door: Door,
    pub accounts: Vec<Account>,
}

/// `{prefix}0`, `{prefix}1` and so on.
pub fn uids(prefix: &str, count: u32) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}{number}")).collect()
}

impl Crowd {
    pub fn new(door: Door, uids: Vec<String>, tokens: impl IntoIterator<Item = String>) -> Self {
        let accounts = uids.into_iter().zip(tokens).map(|(uid, token)| Account { uid, token, push_id: None });
        Self { door, accounts: accounts.collect() }
    }

    /// A link for each account, in their order.
    pub async fn log_in(&self) -> anyhow::Result<Vec<Link>> {
        let logins = self.accounts.iter().enumerate().map(async |(place, account)| {
            anyhow::Ok((place, timeout(PATIENCE, self.door.log_in(account)).await.context("a login hangs")??))
        });
        // Unordered, so that one slow login does not hold up those behind it.
        let mut links: Vec<_> = stream::iter(logins).buffer_unordered(CONCURRENT_LOGINS).try_collect().await?;
        links.sort_by_cached_key(|&(place, _)| place);
        Ok(links.into_iter().map(|(_, link)| link).collect())
    }
}
