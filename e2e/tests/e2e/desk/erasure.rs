//! Erasing an account: nothing of it stays, and nothing comes back.

use deskwire_e2e::{Hook, eventually, file_for, message_to};
use deskwire_schemas::ErrorCode::*;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::{Platform, Send};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::attachments::begin_upload;
use super::site::Site;
use super::*;
use crate::support::*;

/// Everything that is to be erased has this in it: the uid, and each text, name and file.
const MARK: &str = "zq7";
const UID: &str = "zq7-uid";

on_each_site!(
    settings: {},
    an_erased_engineers_tickets_go_to_a_colleague,
    an_upload_under_way_is_erased_too,
    a_uid_can_start_afresh,
);

/// The webhooks never answer, so their jobs stay in the outbox.
async fn settings_that_keep_everything() -> (serde_json::Value, Hook) {
    let hook = Hook::start().await;
    (json!({ "push_server_url": hook.url, "event_webhook_url": hook.url, "msg_record": true }), hook)
}

/// Leaves something of the user in every place that there is. Gives alice and the user.
async fn leave_traces(desk: &Desk) -> (Client, Client) {
    let token = desk.admin.issue_token(json!({ "uid": UID, "ttl_ms": 600_000, "profile": { "name": MARK } })).await;
    let mut alice = engineer_of(desk, "alice", &[""]).await;
    alice.set_push_id("alices-phone").await;
    let mut user = desk.uc2.login(UID).token(&token).platform(Platform::Ios).push_id(MARK).await;
    let send = |to| Send { client_id: MARK.into(), ..message_to(to, MARK) };

    let closed = user.request_help("", MARK).await.unwrap();
    alice.ticket("assigned").await;
    let attachment = desk.uc2.files().upload(&mut user, "", MARK.as_bytes()).await;
    user.send_attachment("", &attachment).await.unwrap();
    user.submit_all([send(""), send("alice")]).await;
    desk.sc.files().upload(&mut alice, UID, MARK.as_bytes()).await;
    alice.submit(send(UID)).await.unwrap();
    alice.mark_read(UID, 0).await.unwrap();
    user.mark_read("", 0).await.unwrap();
    user.close_ticket(&closed.ticket_id).await.unwrap();

    user.request_help(MARK, MARK).await.unwrap();
    user.send("", MARK).await.unwrap();
    user.upload_link(file_for("", 1)).await.unwrap();
    (alice, user)
}

async fn erase(desk: &Desk, uid: &str) -> u16 {
    desk.admin.delete(&format!("/v1/users/{uid}")).await.0.as_u16()
}

async fn assert_no_trace(site: &Site) {
    assert_eq!(site.traces_of(MARK).await, [""; 0]);
}

async fn nothing_of_an_erased_user_stays(site: Site) {
    let Site { desk, .. } = &site;
    let (mut alice, mut user) = leave_traces(desk).await;
    let mut other = desk.uc1.login("C2").await;
    let kept = desk.uc1.files().upload(&mut other, "alice", b"kept").await;
    other.send_attachment("alice", &kept).await.unwrap();
    desk.admin.get(&format!("/v1/users/{UID}/export")).await;
    let traces = site.traces_of(MARK).await;
    for place in ["a file", "deskwire_messages", "deskwire_readers", "deskwire_tickets"] {
        assert!(traces.contains(&place.into()), "{traces:?}");
    }

    assert_eq!(erase(desk, UID).await, 200);
    assert_no_trace(&site).await;
    assert_eq!(user.goodbye().await.reason, "revoked");
    assert_refused(alice.send(UID, MARK).await, UnknownRecipient);
    assert_refused(alice.mark_read(UID, 0).await, UnknownRecipient);
    assert_eq!(alice.history_of(UID).await.messages, []);
    assert_no_trace(&site).await;

    let mut alice = desk.sc.login("alice").await;
    assert_eq!(alice.receive().await.from, "C2");
    assert_eq!(other.history_of("").await.messages.len(), 1);
    assert_eq!(desk.sc.files().download(&mut alice, &kept).await, b"kept");
    assert_eq!(erase(desk, UID).await, 200, "it may be repeated");
}

#[tokio::test]
async fn nothing_of_an_erased_user_stays_in_a_cluster() {
    let (settings, _hook) = settings_that_keep_everything().await;
    nothing_of_an_erased_user_stays(Site::cluster(settings).await.started().await).await;
}

#[tokio::test]
async fn nothing_of_an_erased_user_stays_in_a_standalone_server() {
    let (settings, _hook) = settings_that_keep_everything().await;
    nothing_of_an_erased_user_stays(Site::standalone(settings).started().await).await;
}

#[tokio::test]
async fn an_erasure_is_not_reported_done_while_the_database_is_down() {
    let mut site = Site::cluster(json!({})).await.started().await;
    let (_alice, mut user) = leave_traces(&site.desk).await;
    user.history_of("").await;
    site.parts().1.server.kill();
    user.send("", MARK).await.unwrap();
    assert_eq!(erase(&site.desk, UID).await, 503);

    site.parts().1.restart().await;
    eventually("it finishes by itself", async || site.traces_of(MARK).await.is_empty()).await;
    assert_eq!(erase(&site.desk, UID).await, 200);
    assert_no_trace(&site).await;
}

#[tokio::test]
async fn a_frozen_node_brings_nothing_back() {
    let mut site = Site::cluster(json!({})).await.started().await;
    let (mut alice, mut user) = leave_traces(&site.desk).await;
    site.parts().0.uc2.freeze();
    user.start(Request::Send(message_to("", MARK))).await;
    // Once its lease has lapsed, a node that wakes restores its sessions.
    eventually("its lease lapses", async || !exists(&site.parts().0.infra, "uc2").await).await;
    assert_eq!(erase(&site.desk, UID).await, 200);

    site.parts().0.uc2.thaw();
    assert_eq!(user.goodbye().await.reason, "revoked");
    assert!(site.parts().0.uc2.terminate().await.success());
    assert_eq!(alice.history_of(UID).await.messages, []);
    assert_no_trace(&site).await;
}

async fn an_erased_engineers_tickets_go_to_a_colleague(site: Site) {
    let Site { desk, .. } = &site;
    let mut leaver = engineer_of(desk, UID, &["", MARK]).await;
    let (mut user, _) = asking_in(desk, "C1", "").await;
    user.ticket("assigned").await;
    user.send("", "unacked").await.unwrap();
    let _bob = desk.sc.login("bob").await;
    leaver.send("bob", MARK).await.unwrap();

    assert_eq!(erase(desk, UID).await, 200);
    assert_eq!(leaver.goodbye().await.reason, "revoked");
    assert_eq!(user.ticket("assigned").await.engineer, "bob");
    assert_eq!(desk.sc.login("bob").await.receive().await.text, "unacked");

    // The ticket is the user's, and goes on naming who held it.
    assert_eq!(erase(desk, "C1").await, 200);
    assert_no_trace(&site).await;
}

/// The ServiceCenter still has the engineer in its roster when their ticket comes back to the queue.
#[tokio::test]
async fn an_erased_engineer_is_assigned_nothing() {
    let mut site = Site::cluster(json!({})).await;
    let (cluster, _) = site.parts();
    let relay = cluster.infra.relay_nats(&mut cluster.uc1).await;
    let site = site.started().await;
    let (_alice, mut user, _) = being_served(&site.desk).await;
    relay.swallow();

    assert_eq!(erase(&site.desk, "alice").await, 503);
    let _bob = site.desk.sc.login("bob").await;
    assert_eq!(user.ticket("assigned").await.engineer, "bob");
}

async fn an_upload_under_way_is_erased_too(site: Site) {
    const HALF: usize = 512 * 1024;
    let mut user = site.desk.uc1.login(UID).await;
    let link = user.upload_link(file_for("", 2 * HALF)).await.unwrap();
    let mut socket = begin_upload(site.desk.uc1.files(), &link).await;
    eventually("a part is on the disk", async || !site.files().is_empty()).await;

    assert_eq!(erase(&site.desk, UID).await, 200);
    socket.write_all(&[0; HALF]).await.unwrap();
    let mut status_line = [0; 12];
    socket.read_exact(&mut status_line).await.unwrap();
    assert_ne!(&status_line, b"HTTP/1.1 200");
    assert!(site.files().is_empty());
}

async fn a_uid_can_start_afresh(site: Site) {
    let Site { desk, .. } = &site;
    let (mut alice, _user) = leave_traces(desk).await;
    assert_eq!(erase(desk, UID).await, 200);

    let token = desk.admin.issue_token(json!({ "uid": UID })).await;
    let mut user = desk.uc1.login(UID).token(&token).await;
    user.submit(Send { client_id: MARK.into(), ..message_to("alice", "New here") }).await.unwrap();
    assert_no_more_mail(&mut alice, UID, &mut user).await;
    assert_eq!(texts(&user.history_of("").await.messages), ["New here", "marker"]);
    assert_eq!(alice.conversations().await[0].uid, UID);
    assert_eq!(user.list_tickets(0).await.unwrap().tickets, []);
}
