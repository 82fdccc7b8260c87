//! The event webhook: messages and changes of tickets, in order within each conversation and side by side between them.

use std::collections::HashMap;
use std::time::Duration;

use deskwire_schemas::v1::{MessageEvent, TicketEvent};
use deskwire_store::steps::outbox::{Job, Outcome, Queue, Record};
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use crate::webhook::{GIVE_UP_AFTER, LONGEST_BACKOFF};
use crate::{Attempt, Destination, Webhook};

const CONVERSATIONS_AT_ONCE: usize = 32;

pub struct Events {
    webhook: Webhook,
    /// The jobs of the present batch that need no further attempt, and why any was refused.
    settled: Mutex<HashMap<u64, Option<String>>>,
}

impl Events {
    pub fn new(webhook: Webhook) -> Self {
        Self { webhook, settled: Mutex::default() }
    }

    /// Fails with the cause, at the first post that is worth trying again.
    async fn post_in_order(&self, records: Vec<(u64, Record)>) -> Result<(), String> {
        for (job, record) in records {
            let (id, at) = (format!("event_{job}"), job / 1000);
            let attempt = match record {
                Record::Message(_, message) => {
                    self.webhook.deliver(&id, &MessageEvent { r#type: "message".into(), at, data: Some(message) }).await
                }
                Record::Ticket(ticket) => {
                    let r#type = format!("ticket.{}", ticket.change);
                    self.webhook.deliver(&id, &TicketEvent { r#type, at, data: Some(ticket) }).await
                }
                Record::Read { .. } | Record::Erase { .. } => continue,
            };
            match attempt {
                Attempt::Failed(cause) => return Err(cause),
                Attempt::Refused(cause) => self.settled.lock().insert(job, Some(cause)),
                _ => self.settled.lock().insert(job, None),
            };
        }
        Ok(())
    }
}

impl Destination for Events {
    const QUEUE: Queue = Queue::Events;
    const BATCH: usize = 256;
    const LONGEST_BACKOFF: Duration = LONGEST_BACKOFF;
    const GIVE_UP_AFTER: Duration = GIVE_UP_AFTER;

    async fn attempt(&self, jobs: &[Job]) -> Attempt {
        self.settled.lock().retain(|&id, _| jobs.iter().any(|job| job.id == id));
        let mut conversations = HashMap::<_, Vec<_>>::new();
        for job in jobs.iter().filter(|job| !self.settled.lock().contains_key(&job.id)) {
            if let Some(record) = job.record() {
                conversations.entry(record.conversation()).or_default().push((job.id, record));
            }
        }
        let conversations = stream::iter(conversations.into_values()).map(Ok);
        let posted =
            conversations.try_for_each_concurrent(CONVERSATIONS_AT_ONCE, |records| self.post_in_order(records));
        if let Err(cause) = posted.await {
            return Attempt::Failed(cause);
        }
        let mut refusals: Vec<_> = self.settled.lock().drain().filter_map(|(_, refusal)| refusal).collect();
        let refused = refusals.len() as u64;
        refusals.pop().map_or(Attempt::Settled(Outcome::Done), |cause| Attempt::PartlyRefused(refused, cause))
    }
}
