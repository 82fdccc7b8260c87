//! The transport of a standalone server.

use std::collections::HashMap;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::mpsc::{self, error::TrySendError};

use crate::{Subscription, count_dropped};

/// Messages that a subscriber may fall behind. Like NATS, a full subscription drops the new one.
pub const SUBSCRIPTION_CAPACITY: usize = 4096;

#[derive(Default)]
pub struct InProcess {
    subscribers: Mutex<HashMap<String, Vec<mpsc::Sender<Bytes>>>>,
}

impl InProcess {
    pub fn publish(&self, subject: &str, payload: Bytes) {
        if let Some(subscribers) = self.subscribers.lock().get_mut(subject) {
            subscribers.retain(|subscriber| {
                if let Err(TrySendError::Full(_)) = subscriber.try_send(payload.clone()) {
                    count_dropped("subscriber_behind");
                }
                !subscriber.is_closed()
            });
        }
    }

    pub fn subscribe(&self, subject: String) -> Subscription<Bytes> {
        let (sender, mut receiver) = mpsc::channel(SUBSCRIPTION_CAPACITY);
        self.subscribers.lock().entry(subject).or_default().push(sender);
        Box::pin(futures_util::stream::poll_fn(move |cx| receiver.poll_recv(cx)))
    }
}
