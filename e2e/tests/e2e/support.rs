//! Steps and assertions that several topics share.

use std::collections::HashMap;
use std::fmt::Debug;
use std::time::{Duration, Instant};

use deskwire_e2e::{Client, Infra, eventually};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Engineer, Error, Status};
use redis::AsyncTypedCommands;

/// A time that the product promises, plus what a loaded machine may add to it.
pub fn promised_secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds + 1)
}

#[track_caller]
pub fn assert_took_at_most(start: Instant, limit: Duration) {
    let took = start.elapsed();
    assert!(took <= limit, "took {took:?}, and the limit is {limit:?}");
}

#[track_caller]
pub fn assert_refused<T: Debug>(outcome: Result<T, Error>, code: ErrorCode) -> Error {
    match outcome {
        Err(error) if error.kind() == Some(code) && !error.message.is_empty() => error,
        other => panic!("expected {code:?} with a message, got {other:?}"),
    }
}

pub fn is_refused<T>(outcome: &Result<T, Error>, code: ErrorCode) -> bool {
    outcome.as_ref().is_err_and(|error| error.kind() == Some(code))
}

/// Messages arrive in order, so if a new one comes next, no other was on its way.
pub async fn assert_no_more_mail(sender: &mut Client, uid: &str, recipient: &mut Client) {
    let marker = sender.send(uid, "marker").await.unwrap();
    let next = recipient.receive().await;
    assert_eq!(next.message_id, marker.message_id, "{uid} got {:.100} first", next.text);
}

pub async fn assert_kicked(client: &mut Client) {
    let goodbye = client.goodbye().await;
    assert_eq!((goodbye.reason.as_str(), goodbye.reconnect), ("kicked", false));
}

/// Closes the only connection of `uid`, and waits until `observer` sees it gone.
pub async fn hang_up(client: Client, uid: &str, observer: &mut Client) {
    drop(client);
    status_becomes(observer, uid, Status::Offline).await;
}

pub async fn status_becomes(observer: &mut Client, uid: &str, status: Status) {
    eventually(&format!("{uid} is {status:?}"), async || observer.status_of(uid).await == status).await;
}

pub fn engineer(uid: &str, status: Status) -> Engineer {
    Engineer { uid: uid.into(), status: status.into() }
}

pub async fn roster_becomes(user: &mut Client, roster: &[Engineer]) {
    eventually(&format!("the roster is {roster:?}"), async || user.list_engineers(false).await == roster).await;
}

pub async fn hash(infra: &Infra, key: &str) -> HashMap<String, String> {
    infra.redis().await.hgetall(key).await.unwrap()
}

pub fn fields(pairs: &[(&str, &str)]) -> HashMap<String, String> {
    pairs.iter().map(|&(field, value)| (field.into(), value.into())).collect()
}

pub async fn exists(infra: &Infra, key: &str) -> bool {
    infra.redis().await.exists(key).await.unwrap()
}

/// The `device:<class>` record of an account.
pub async fn device_record(infra: &Infra, uid: &str, class: u8) -> serde_json::Value {
    serde_json::from_str(&hash(infra, uid).await[&format!("device:{class}")]).unwrap()
}

pub fn carries(message: &async_nats::Message, text: &str) -> bool {
    message.payload.windows(text.len()).any(|window| window == text.as_bytes())
}

/// The subjects, without `deskwire.default.`, on which `text` travelled.
pub fn subjects_carrying<'a>(messages: &'a [async_nats::Message], text: &str) -> Vec<&'a str> {
    let carriers = messages.iter().filter(|message| carries(message, text));
    carriers.map(|message| message.subject.trim_start_matches("deskwire.default.")).collect()
}
