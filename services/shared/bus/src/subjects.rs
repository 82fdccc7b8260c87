//! Every subject under `deskwire.<region>.`, and what it carries.
//!
//! Each direction has its own prefix, so that NATS permissions can enforce who may talk to whom.

use std::time::{Instant, SystemTime};

use bytes::Bytes;
use deskwire_liveness::{Event, EventKind};
use deskwire_schemas::cluster::{AnswerPart, DeskCall, FromRouter, Notices, RosterUpdate, ToRouter};
use deskwire_schemas::unix_ms;
use deskwire_schemas::v1::{Empty, HeartbeatEvent, Peers, SourceKind};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Bus;

pub struct Subject<T> {
    pub(crate) name: String,
    pub(crate) encode: fn(&T) -> Vec<u8>,
    pub(crate) decode: fn(Bytes) -> Option<T>,
}

fn protobuf<T: prost::Message + Default>(name: impl Into<String>) -> Subject<T> {
    Subject { name: name.into(), encode: T::encode_to_vec, decode: |payload| T::decode(payload).ok() }
}

fn json<T: Serialize + DeserializeOwned>(name: impl Into<String>) -> Subject<T> {
    Subject {
        name: name.into(),
        encode: |message| serde_json::to_vec(message).expect("our own messages hold only known enum values"),
        decode: |payload| serde_json::from_slice(&payload).ok(),
    }
}

/// Whether a region or server id may stand in a subject.
pub fn is_valid_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_')
}

/// From the ServiceCenter to a UserCenter.
pub fn user_center(server_id: &str) -> Subject<Notices> {
    protobuf(["user-center.", server_id].concat())
}

/// From a UserCenter to the ServiceCenter.
pub fn service_center(server_id: &str) -> Subject<Notices> {
    protobuf(["service-center.", server_id].concat())
}

pub fn to_router() -> Subject<ToRouter> {
    protobuf("router.in")
}

pub fn from_router(server_id: &str) -> Subject<FromRouter> {
    protobuf(["router.out.", server_id].concat())
}

pub fn roster_updates() -> Subject<RosterUpdate> {
    protobuf("roster.update")
}

/// Asks the ServiceCenter to publish a snapshot among its updates.
pub fn roster_requests() -> Subject<Empty> {
    protobuf("roster.request")
}

/// A UserCenter's question to the active ServiceCenter.
pub fn desk_calls() -> Subject<DeskCall> {
    protobuf("desk.call")
}

pub fn desk_answers(server_id: &str) -> Subject<AnswerPart> {
    protobuf(["desk.answer.", server_id].concat())
}

/// Tells the ServiceCenter that a ticket has changed in the store, sooner than it would look.
pub fn desk_nudges() -> Subject<Empty> {
    protobuf("desk.nudge")
}

pub fn peers() -> Subject<Peers> {
    json("peers")
}

pub fn heartbeat(kind: EventKind) -> Subject<HeartbeatEvent> {
    json(["heartbeat.", kind.as_str()].concat())
}

impl Bus {
    /// Publishes a detector's event for outside listeners.
    pub async fn publish_heartbeat(&self, source: String, kind: SourceKind, event: Event) {
        let message = HeartbeatEvent {
            source,
            kind: kind.into(),
            since_previous_ms: event.since_previous.as_millis() as u32,
            at: unix_ms(SystemTime::now() - (Instant::now() - event.at)),
        };
        self.publish(&heartbeat(event.kind), &message).await;
    }
}
