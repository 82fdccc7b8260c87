//! The support desk: tickets, history, read markers, attachments, events, export and erasure.

#[macro_use]
mod site;

mod attachments;
mod bucket;
mod conversations;
mod erasure;
mod events;
mod export;
mod history;
mod http;
mod outages;
mod queues;
mod tickets;

use deskwire_e2e::{Client, Desk};
use deskwire_schemas::v1::{Message, Ticket};
use serde_json::json;

async fn engineer_of(desk: &Desk, uid: &str, queues: &[&str]) -> Client {
    let token = desk.admin.issue_token(json!({ "uid": uid, "engineer": true, "queues": queues })).await;
    desk.sc.login(uid).token(&token).await
}

/// Logs a user in and opens their ticket.
async fn asking_in(desk: &Desk, uid: &str, queue: &str) -> (Client, Ticket) {
    let mut user = desk.uc1.login(uid).await;
    let ticket = user.request_help(queue, "").await.unwrap();
    (user, ticket)
}

/// alice, the user C1, and the ticket that she holds for them.
async fn being_served(desk: &Desk) -> (Client, Client, Ticket) {
    let mut alice = desk.sc.login("alice").await;
    let (mut user, _) = asking_in(desk, "C1", "").await;
    alice.ticket("assigned").await;
    let ticket = user.ticket("assigned").await;
    (alice, user, ticket)
}

/// The users whose tickets an engineer holds, and those who wait in the engineer's queues.
async fn held_and_waiting(engineer: &mut Client) -> (Vec<String>, Vec<String>) {
    let tickets = engineer.list_tickets(0).await.unwrap().tickets;
    let uids =
        |held| tickets.iter().filter(move |ticket| ticket.engineer.is_empty() != held).map(|ticket| ticket.uid.clone());
    (uids(true).collect(), uids(false).collect())
}

fn texts(messages: &[Message]) -> Vec<&str> {
    messages.iter().map(|message| &*message.text).collect()
}

/// Uids that a database or a script might confuse or cut.
fn odd_uids() -> Vec<String> {
    let short = ["bob", "Bob", "böb", "b;b", "b%", "b_b", "b'\"\\", "王", "🙂", "🙃"].map(String::from);
    short.into_iter().chain(["a", "b"].map(|last| format!("{}{last}", "ก".repeat(42) + "x"))).collect()
}
