//! The event webhook: messages and changes of tickets, in order within each conversation and side by side between them.

use std::collections::HashMap;
use std::time::Duration;

use deskwire_schemas::v1::{MessageEvent, TicketEvent};
use deskwire_store::steps::outbox::{Job, Outcome, Queue, Record};
use futures_util::{StreamExt, stream};
use hashlink::LinkedHashMap;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::webhook::{GIVE_UP_AFTER, LONGEST_BACKOFF};
use crate::worker::backoff;
use crate::{Attempt, Destination, Webhook};

const CONVERSATIONS_AT_ONCE: usize = 32;
/// An attempt begins no post after this long, so that what is done gets settled while a webhook is slow.
const ROUND: Duration = Duration::from_secs(1);

pub struct Events {
    webhook: Webhook,
    /// When each job that has failed is due again. Its conversation waits with it.
    retries: Mutex<HashMap<u64, Instant>>,
}

impl Events {
    pub fn new(webhook: Webhook) -> Self {
        Self { webhook, retries: Mutex::default() }
    }

    /// Stops at the first post that is to be tried again, or at the `end` of the round.
    async fn post_in_order(&self, events: Vec<(&Job, Record)>, end: Instant) -> Vec<(u64, Attempt)> {
        let mut attempts = Vec::new();
        for (job, record) in events {
            let now = Instant::now();
            if now >= end || self.retries.lock().get(&job.id).is_some_and(|&due| due > now) {
                break;
            }
            let attempt = self.post(job.id, record).await;
            let has_failed = matches!(attempt, Attempt::Failed(_));
            attempts.push((job.id, attempt));
            if has_failed {
                self.retries.lock().insert(job.id, Instant::now() + backoff(job.age, LONGEST_BACKOFF));
                break;
            }
        }
        attempts
    }

    async fn post(&self, job: u64, record: Record) -> Attempt {
        let (id, at) = (format!("event_{job}"), job / 1000);
        match record {
            Record::Message(_, message) => {
                self.webhook.deliver(&id, &MessageEvent { r#type: "message".into(), at, data: Some(message) }).await
            }
            Record::Ticket(ticket) => {
                let r#type = format!("ticket.{}", ticket.change);
                self.webhook.deliver(&id, &TicketEvent { r#type, at, data: Some(ticket) }).await
            }
            Record::Read { .. } | Record::Erase { .. } => Attempt::Settled(Outcome::Done),
        }
    }
}

impl Destination for Events {
    const QUEUE: Queue = Queue::Events;
    /// Other conversations pass those that wait for a retry, until the waiting events fill a batch.
    const BATCH: usize = 1000;
    const LONGEST_BACKOFF: Duration = LONGEST_BACKOFF;
    const GIVE_UP_AFTER: Duration = GIVE_UP_AFTER;

    async fn attempt(&self, jobs: &[Job]) -> Attempt {
        self.retries.lock().retain(|&id, _| jobs.iter().any(|job| job.id == id));
        let (mut conversations, mut attempts) = (LinkedHashMap::new(), Vec::new());
        for job in jobs {
            match job.record() {
                Some(record) => conversations.entry(record.conversation()).or_insert_with(Vec::new).push((job, record)),
                // It was erased.
                None => attempts.push((job.id, Attempt::Settled(Outcome::Done))),
            }
        }
        let end = Instant::now() + ROUND;
        let posts: Vec<_> = conversations.into_iter().map(|(_, events)| self.post_in_order(events, end)).collect();
        attempts.extend(stream::iter(posts).buffer_unordered(CONVERSATIONS_AT_ONCE).concat().await);
        Attempt::Each(attempts)
    }
}
