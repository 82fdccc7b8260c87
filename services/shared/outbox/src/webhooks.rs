//! The destinations that are webhooks.

use std::time::Duration;

use deskwire_store::steps::outbox::{Job, Outcome, Queue};
use deskwire_telemetry::trace::{Operation, Span};
use reqwest::StatusCode;

use crate::webhook::{GIVE_UP_AFTER, LONGEST_BACKOFF};
use crate::{Attempt, Destination, Webhook};

pub struct Pushes {
    pub webhook: Webhook,
    /// A message that was pushed, and that no session has seen, is not kept.
    pub replaces_offline: bool,
}

impl Destination for Pushes {
    const QUEUE: Queue = Queue::Push;
    const LONGEST_BACKOFF: Duration = LONGEST_BACKOFF;
    const GIVE_UP_AFTER: Duration = GIVE_UP_AFTER;

    async fn attempt(&self, jobs: &[Job]) -> Attempt {
        let Some(push) = jobs[0].push() else { return unreadable() };
        let Some(message) = &push.message else { return unreadable() };
        let mut span = Span::for_message(Operation::Push, &message.traceparent, &message.message_id, &message.to);
        let posted = self.webhook.post(&format!("push_{}", jobs[0].id), &push, &span.traceparent()).await;
        Attempt::Settled(match posted.inspect_err(|_| span.fail("not_taken")) {
            Ok(StatusCode::GONE) => Outcome::Gone { push_id: push.push_id },
            Ok(_) if self.replaces_offline => Outcome::ReplacesMessage,
            Ok(_) => Outcome::Done,
            Err(attempt) => return attempt,
        })
    }
}

pub struct EngineerStates(pub Webhook);

impl Destination for EngineerStates {
    const QUEUE: Queue = Queue::EngineerState;
    const LONGEST_BACKOFF: Duration = LONGEST_BACKOFF;
    const GIVE_UP_AFTER: Duration = GIVE_UP_AFTER;

    async fn attempt(&self, jobs: &[Job]) -> Attempt {
        let Some(state) = jobs[0].engineer_state() else { return unreadable() };
        self.0.deliver(&format!("state_{}", jobs[0].id), &state).await
    }
}

fn unreadable() -> Attempt {
    Attempt::Refused("the job cannot be read".into())
}
