//! What a backup holds. Each kind of data has a `fill_…`, which stores some and returns what to expect, and a `check_…`.
//!
//! To add a kind, write those two and call them from `fill` and `check`. An older fixture has `null` for it, so its
//! check begins by returning on that. Change no check so that an older fixture fails it.

use deskwire_e2e::{Client, message_to};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Message, Platform, Send, Status};
use serde_json::{Value, json};

use super::desk::{check_history, check_tickets, fill_history, fill_tickets};
use super::records::{Records, Row};
use super::site::Site;
use crate::support::*;

/// Also returns what must stay open while the backup is made.
pub async fn fill(site: &mut Site) -> (Value, (Client, Records)) {
    let history = fill_history(site).await;
    let (engineer_log, held_up) = fill_engineer_log(site).await;
    let accounts = fill_accounts(site).await;
    let mut alice = site.desk.sc.login("alice").token(token(&accounts, "alice")).await;
    let contents = json!({
        "engineer_log": engineer_log,
        "mailbox": fill_mailbox(site, &accounts, &mut alice).await,
        "push": fill_push(site, &accounts, &mut alice).await,
        "history": history,
        "tickets": fill_tickets(site, &mut alice).await,
        "accounts": accounts,
    });
    (contents, (alice, held_up))
}

pub async fn check(site: &mut Site, contents: &Value) {
    let accounts = &contents["accounts"];
    check_engineer_log(site, &contents["engineer_log"]).await;
    check_engineer_states(site).await;
    check_push(site, &contents["push"]).await;
    let mut alice = site.desk.sc.login("alice").token(token(accounts, "alice")).await;
    check_accounts(site, accounts, &mut alice).await;
    check_mailbox(site, accounts, &contents["mailbox"], &mut alice).await;
    check_history(site, &contents["history"], &mut alice).await;
    check_tickets(site, &contents["tickets"], &mut alice).await;
}

fn token<'a>(accounts: &'a Value, uid: &str) -> &'a str {
    accounts[uid].as_str().unwrap()
}

async fn fill_accounts(site: &Site) -> Value {
    let admin = &site.desk.admin;
    json!({
        "alice": admin.issue_token(json!({ "uid": "alice", "engineer": true, "queues": [""] })).await,
        "reader": admin.issue_token(json!({ "uid": "reader" })).await,
        "phone": admin.issue_token(json!({ "uid": "phone" })).await,
        "expired": admin.issue_token(json!({ "uid": "expired", "ttl_ms": 1000 })).await,
    })
}

async fn check_accounts(site: &Site, accounts: &Value, alice: &mut Client) {
    let as_user = async |uid| site.desk.uc1.login(uid).token(token(accounts, uid)).attempt().await;
    assert_refused(as_user("expired").await, ErrorCode::Unauthorized);
    assert_refused(as_user("alice").await, ErrorCode::Forbidden);
    let phone = &alice.presence(&["phone"]).await.unwrap()[0];
    assert_eq!((phone.status(), phone.pushable), (Status::Offline, true));
}

fn letter(text: &str) -> Send {
    let (content_type, data) = ("application/octet-stream".into(), vec![0, 159, 255].into());
    Send { client_id: text.into(), content_type, data, ..message_to("reader", text) }
}

/// The first message is acked, and the others wait.
async fn fill_mailbox(site: &Site, accounts: &Value, alice: &mut Client) -> Value {
    let receipts = alice.submit_all(SCRIPTS.map(letter)).await;
    let mut reader = site.desk.uc1.login("reader").token(token(accounts, "reader")).await;
    reader.receive().await;
    let waiting = [reader.message().await, reader.message().await];
    hang_up(reader, "reader", alice).await;
    json!({ "receipts": receipts, "waiting": waiting })
}

async fn check_mailbox(site: &Site, accounts: &Value, expected: &Value, alice: &mut Client) {
    assert_holds(&json!(alice.submit_all(SCRIPTS.map(letter)).await), &expected["receipts"]);
    let mut reader = site.desk.uc2.login("reader").token(token(accounts, "reader")).await;
    let waiting: [Message; 2] = [reader.receive().await, reader.receive().await];
    assert_holds(&json!(waiting), &expected["waiting"]);
    assert_no_more_mail(alice, "reader", &mut reader).await;
}

/// The push service fails it, so the job stays.
async fn fill_push(site: &mut Site, accounts: &Value, alice: &mut Client) -> Value {
    let phone = site.desk.uc1.login("phone").token(token(accounts, "phone")).platform(Platform::Ios).push_id("apns-1");
    hang_up(phone.await, "phone", alice).await;
    alice.send("phone", "Ring me").await.unwrap();
    site.pushes.next().await.answer(503)
}

async fn check_push(site: &mut Site, expected: &Value) {
    assert_holds(&site.pushes.accept().await, expected);
}

/// One session is in SQL, and the next only in the outbox. alice's will be open when the backup is made.
async fn fill_engineer_log(site: &Site) -> (Value, Records) {
    site.desk.sc.login(SCRIPTS[0]).await.logout().await;
    let mut records = site.records().await;
    let written = records.ended_sessions(1).await;
    records.hold_up_writes().await;
    site.desk.sc.login(SCRIPTS[1]).await.logout().await;
    (json!(written[0]), records)
}

async fn check_engineer_log(site: &Site, written: &Value) {
    let rows: Vec<Row> = site.records().await.ended_sessions(3).await;
    assert_eq!(json!(rows[0]), *written);
    let mut queued: Vec<_> = rows[1..].iter().map(|(uid, _, _, reason)| (&**uid, reason == "logout")).collect();
    queued.sort();
    assert_eq!(queued, [("alice", false), (SCRIPTS[1], true)]);
}

/// The webhook answered nothing before the backup, so all that those sessions caused is still to be posted.
async fn check_engineer_states(site: &mut Site) {
    for uid in [SCRIPTS[0], SCRIPTS[1], "alice"] {
        for status in ["STATUS_ONLINE", "STATUS_OFFLINE"] {
            assert_holds(&site.engineer_states.accept().await, &json!({ "uid": uid, "status": status }));
        }
    }
}

/// Equality, but for the fields that a later build has added.
#[track_caller]
pub fn assert_holds(found: &Value, expected: &Value) {
    match expected {
        Value::Object(fields) => fields.iter().for_each(|(name, field)| assert_holds(&found[name], field)),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| assert_holds(&found[index], item)),
        _ => assert_eq!(found, expected),
    }
}
