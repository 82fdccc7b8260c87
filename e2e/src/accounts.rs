//! Makes accounts as a backend does.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;
use tokio::sync::Mutex;

use crate::Admin;
use crate::infra::connect_redis;

#[derive(Clone)]
pub struct Accounts(Backend);

#[derive(Clone)]
enum Backend {
    Redis {
        port: u16,
    },
    /// The API makes a new token each time, so the first is remembered.
    Api {
        admin: Admin,
        issued: Arc<Mutex<HashMap<String, String>>>,
    },
}

impl Accounts {
    pub(crate) fn in_redis(port: u16) -> Self {
        Self(Backend::Redis { port })
    }

    pub(crate) fn by_api(admin: Admin) -> Self {
        Self(Backend::Api { admin, issued: Arc::default() })
    }

    /// Makes the account if need be. The token is good for every device class, and the same on each call.
    pub async fn token(&self, uid: &str, engineer: bool) -> String {
        self.tokens(&[uid], engineer).await.remove(0)
    }

    /// `token` for many accounts at once, in the order given.
    pub async fn tokens(&self, uids: &[impl AsRef<str>], engineer: bool) -> Vec<String> {
        let mut tokens = Vec::new();
        match &self.0 {
            Backend::Redis { port } => {
                let mut writes = redis::pipe();
                for uid in uids.iter().map(AsRef::as_ref) {
                    let token = format!("secret-{uid}");
                    writes.hset_multiple(uid, &["token:0", "token:1", "token:2"].map(|field| (field, &token)));
                    if engineer {
                        writes.sadd("deskwire:engineers", uid);
                    }
                    tokens.push(token);
                }
                let mut redis = connect_redis(*port).await.expect("a connection to Redis");
                writes.exec_async(&mut redis).await.expect("Redis takes the accounts");
            }
            Backend::Api { admin, issued } => {
                let mut issued = issued.lock().await;
                for uid in uids.iter().map(AsRef::as_ref) {
                    if !issued.contains_key(uid) {
                        issued.insert(uid.into(), admin.issue_token(json!({ "uid": uid, "engineer": engineer })).await);
                    }
                    tokens.push(issued[uid].clone());
                }
            }
        }
        tokens
    }
}
