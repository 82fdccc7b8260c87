//! Steps and assertions that several topics share.

use std::collections::HashMap;
use std::fmt::Debug;
use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime};

use deskwire_e2e::{Center, Client, Desk, Infra, eventually, message_to};
use deskwire_schemas::v1::{Engineer, Error, Platform, Receipt, Send, Status};
use deskwire_schemas::{ErrorCode, unix_ms};
use redis::AsyncTypedCommands;
use tokio::net::{TcpSocket, TcpStream};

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

/// Repeats a send while its outcome is unknown, as a client should. The text is its `client_id` too.
pub async fn send_until_accepted(sender: &mut Client, to: &str, text: &str) -> Receipt {
    let mut receipt = None;
    eventually(&format!("{text:?} is accepted"), async || {
        let outcome = sender.submit(Send { client_id: text.into(), ..message_to(to, text) }).await;
        receipt = (!is_refused(&outcome, ErrorCode::Unavailable)).then(|| outcome.unwrap());
        receipt.is_some()
    })
    .await;
    receipt.unwrap()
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

/// The address that `center` takes a client to have, as another device of the same account is told it.
/// `connect` gives that client, not yet logged in.
pub async fn address_seen(center: &Center, connect: impl Future<Output = Client>) -> String {
    let mut phone = center.login("traveller").platform(Platform::Ios).await;
    let mut client = connect.await;
    log_in(&mut client, center, "traveller").await;
    phone.other_login().await.address
}

pub async fn log_in(client: &mut Client, center: &Center, uid: &str) {
    let id = client.start(center.login(uid).request().await).await;
    client.welcomed(id).await.unwrap();
}

/// Linux routes all of 127/8 to loopback, so a client can come from an address of its own.
pub async fn socket_from(source: &str, target: SocketAddr) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(SocketAddr::new(source.parse().unwrap(), 0)).unwrap();
    socket.connect(target).await.unwrap()
}

pub fn now_ms() -> u64 {
    unix_ms(SystemTime::now())
}

/// ProtoJSON writes a 64-bit number as a string.
pub fn number(value: &serde_json::Value) -> u64 {
    value.as_str().and_then(|text| text.parse().ok()).unwrap_or_else(|| panic!("{value} is not a number in quotes"))
}

pub async fn outbox_jobs_reach(desk: &Desk, queue: &str, outcome: &str, count: f64) {
    let what = format!("{count} {queue} jobs are {outcome}");
    eventually(&what, async || desk.metric("deskwire_outbox_jobs_total", &[queue, outcome]).await >= count).await;
}

/// Waits until no center has a job of this queue left, under way or not.
pub async fn outbox_empties(desk: &Desk, queue: &str) {
    let what = format!("the {queue} queue is empty");
    eventually(&what, async || desk.metric("deskwire_outbox_depth", &[queue]).await == 0.0).await;
}

pub async fn outbox_fills(desk: &Desk, queue: &str) {
    let what = format!("the {queue} queue has a job");
    eventually(&what, async || desk.metric("deskwire_outbox_depth", &[queue]).await > 0.0).await;
}

/// A uid or a text in each script that a latin1 database would mangle.
pub const SCRIPTS: [&str; 3] = ["工程师王", "วิศวกร", "🛠️🙂"];
