//! What both a client's request and a backend's HTTP call can ask for.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use deskwire_schemas::cluster::Mail;
use deskwire_schemas::cluster::notice::News;
use deskwire_schemas::v1::{self, Message, Presence, PresenceEntry, Receipt};
use deskwire_store::StoreError;
use deskwire_store::steps::Actor;
use deskwire_store::steps::account::QueryPresence;
use deskwire_store::steps::message::{Accept, Accepted, Stored};
use deskwire_telemetry::metrics::{Label, METRICS};
use deskwire_telemetry::trace::{Operation, Span};
use prost::Message as _;
use ulid::Ulid;

use crate::{Gateway, tally};

impl Gateway {
    /// Stores a checked message, sets it on its way to the recipient's devices, and then gives the receipt.
    pub fn send(
        self: &Arc<Self>,
        from: Actor<'_>,
        v1::Send { to, client_id, text, content_type, data, attachment, queue }: v1::Send,
        done: impl FnOnce(Result<Receipt, StoreError>) + Send + 'static,
    ) {
        let id = Ulid::generate();
        let (message_id, sent_at) = (id.to_string(), id.timestamp_ms());
        let mut span = Span::new_message(&message_id, &to)
            .with("messaging.message.body.size", || (text.len() + data.len()) as i64)
            .with("messaging.client.id", || from.uid().to_owned());
        let message = Message {
            traceparent: span.traceparent(),
            message_id,
            from: from.uid().into(),
            to,
            client_id,
            text,
            content_type,
            data,
            sent_at,
            attachment,
            ..Default::default()
        };
        let body = Bytes::from(message.encode_to_vec());
        let Message { message_id, to, client_id, traceparent, .. } = &message;
        let storing = Span::for_message(Operation::Store, traceparent, message_id, to);
        let attachment = message.attachment.as_deref();
        let renewal = self.renewals.due(from.uid(), to, Instant::now()).filter(|_| !client_id.is_empty());
        let renews = renewal.is_some();
        let step = Accept { from, to, client_id, message_id, body: &body, renews, queue: &queue, attachment };
        let receipt = Receipt { message_id: message_id.clone(), client_id: client_id.clone(), sent_at };
        let (gateway, body) = (self.clone(), body.clone());
        self.store.submit(&step, move |accepted| {
            drop(storing);
            let outcome = match &accepted {
                Ok(Accepted::New(_)) => "accepted",
                Ok(Accepted::Repeat(_)) => "repeat",
                Err(error) => {
                    span.fail(error.code().as_str());
                    error.code().as_str()
                }
            };
            METRICS.messages.add(1, &[Label::new("outcome", outcome)]);
            done(accepted.map(|accepted| match accepted {
                Accepted::New(stored) => {
                    renewal.into_iter().for_each(|pair| gateway.renewals.done(pair));
                    gateway.spread(stored, body);
                    receipt
                }
                Accepted::Repeat(id) => Receipt { message_id: id.to_string(), sent_at: id.timestamp_ms(), ..receipt },
            }));
        });
    }

    fn spread(&self, Stored { seq, previous, ticket_id, ticket_changed, recipients, copies }: Stored, mut body: Bytes) {
        tally::accepted();
        if let Some(ticket_id) = ticket_id {
            // In front, as the store has it.
            body = [&Message { ticket_id, ..Default::default() }.encode_to_vec(), &body[..]].concat().into();
        }
        self.desk.iter().filter(|_| ticket_changed).for_each(|desk| desk.nudge());
        if !copies.is_empty() {
            self.notify(copies, &News::Sent(body.clone()));
        }
        self.notify(recipients, &News::Mail(Mail { seq, previous, body }));
    }

    /// Looks up checked uids. A client sees invisible accounts as offline; a backend sees the truth.
    pub fn query_presence(
        &self,
        uids: Vec<String>,
        by_client: bool,
        done: impl FnOnce(Result<Presence, StoreError>) + Send + 'static,
    ) {
        self.store.submit(&QueryPresence { uids: &uids.join(" "), by_client }, move |found| {
            done(found.map(|found| {
                let entries = uids.into_iter().zip(found).map(|(uid, (status, pushable))| PresenceEntry {
                    uid,
                    status: if by_client { status.public() } else { status }.into(),
                    pushable,
                });
                Presence { entries: entries.collect() }
            }));
        });
    }
}
