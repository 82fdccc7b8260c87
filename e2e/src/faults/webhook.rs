//! A backend's webhook that can fail or hang, and remembers what it accepted.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::Hook;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Working,
    Failing,
    /// Posts are held until this ends, and then fail.
    Hanging,
}

pub struct Webhook {
    pub url: String,
    /// The bodies in the order of arrival, without the repeats that `webhook-id` gives away.
    pub accepted: Arc<Mutex<Vec<Value>>>,
    health: watch::Sender<Health>,
    _answering: AbortOnDropHandle<()>,
}

impl Webhook {
    pub async fn start() -> Self {
        let (hook, accepted) = (Hook::start().await, Arc::default());
        let (url, (health, watched)) = (hook.url.clone(), watch::channel(Health::Working));
        let answering = tokio::spawn(answer(hook, watched, Arc::clone(&accepted)));
        Self { url, accepted, health, _answering: AbortOnDropHandle::new(answering) }
    }

    pub fn set(&self, health: Health) {
        self.health.send_replace(health);
    }
}

async fn answer(mut hook: Hook, mut health: watch::Receiver<Health>, accepted: Arc<Mutex<Vec<Value>>>) {
    let (mut ids, mut held) = (HashSet::new(), Vec::new());
    loop {
        tokio::select! {
            Ok(()) = health.changed() => held.clear(),
            post = hook.next_whenever() => match *health.borrow() {
                Health::Working if ids.insert(post.header("webhook-id")) => accepted.lock().push(post.answer(200)),
                Health::Working => drop(post.answer(200)),
                Health::Failing => drop(post.answer(503)),
                Health::Hanging => held.push(post),
            },
        }
    }
}
