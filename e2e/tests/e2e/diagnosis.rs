//! What an operator can see: metrics, the record of messages, and the log.

use deskwire_e2e::{
    API_KEY, Cluster, Desk, Hook, Standalone, eventually, message_to, on_cluster_and_standalone,
    with_hook_on_cluster_and_standalone,
};
use deskwire_schemas::v1::{Platform, Send};
use redis::AsyncTypedCommands;
use serde_json::{Value, json};

use crate::push::with_a_phone_away;
use crate::support::*;

on_cluster_and_standalone!(
    metrics_count_sessions_logins_and_messages_and_name_no_client,
    by_default_nothing_is_recorded
);
with_hook_on_cluster_and_standalone!(
    "push_server_url",
    settings: { "msg_record": true },
    forwards_and_pushes_are_recorded_without_their_text,
);
on_cluster_and_standalone!(settings: { "msg_record": true, "send_rate_limit": 0, "mailbox_limit": 20_000 }, the_record_keeps_only_the_newest);

async fn metrics_count_sessions_logins_and_messages_and_name_no_client(desk: Desk) {
    let (mut alice, user) = (desk.sc.login("alice").await, desk.uc1.login("customer").await);
    assert!(desk.uc1.login("customer").token("wrong").attempt().await.is_err());
    for _ in 0..2 {
        alice.submit(Send { client_id: "once".into(), ..message_to("customer", "hello") }).await.unwrap();
    }
    alice.send("nobody", "hello").await.unwrap_err();
    let counts = [
        ("deskwire_logins_total", "ok", 2.0),
        ("deskwire_logins_total", "unauthorized", 1.0),
        ("deskwire_messages_total", "accepted", 1.0),
        ("deskwire_messages_total", "repeat", 1.0),
        ("deskwire_refusals_total", "unknown_recipient", 1.0),
    ];
    for (name, label, count) in counts {
        assert_eq!(desk.metric(name, &[label]).await, count, "{name} {label}");
    }
    for admin in &desk.admins {
        let metrics = admin.metrics().await;
        assert!(["alice", "customer", "nobody"].iter().all(|uid| !metrics.contains(uid)), "{metrics}");
    }
    assert_eq!(desk.metric("deskwire_connections", &[]).await, 2.0);
    drop(user);
    eventually("one session is left", async || desk.metric("deskwire_connections", &[]).await == 1.0).await;
}

#[tokio::test]
async fn the_routers_metrics_count_its_peers() {
    let cluster = Cluster::start().await;
    let admin = cluster.router.admin();
    eventually("two peers are up", async || admin.metric("deskwire_peers", &["up"]).await == 2.0).await;
}

async fn record(desk: &Desk, query: &str) -> Vec<Value> {
    let (status, body) = desk.admin.get(&format!("/v1/msg-record{query}")).await;
    assert_eq!(status, 200, "{body}");
    body["entries"].as_array().cloned().unwrap_or_default()
}

async fn by_default_nothing_is_recorded(desk: Desk) {
    let (mut alice, mut user) = (desk.sc.login("alice").await, desk.uc1.login("C1").await);
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
    assert_eq!(record(&desk, "").await, [] as [Value; 0]);
}

async fn forwards_and_pushes_are_recorded_without_their_text(desk: Desk, mut hook: Hook) {
    let mut alice = with_a_phone_away(&desk).await;
    let browser = desk.uc2.login("C1").await;
    let receipt = alice.send("C1", "confidential").await.unwrap();
    hook.accept().await;
    eventually("the push is recorded", async || record(&desk, "").await.len() == 2).await;

    let entries = record(&desk, "").await;
    for (entry, (kind, detail)) in
        entries.iter().zip([("forward", &*format!("to {}", browser.welcome.server_id)), ("push", "class 1 done")])
    {
        assert!((receipt.sent_at - 1000..=now_ms()).contains(&number(&entry["at"])), "{entry}");
        let expected = json!({
            "at": entry["at"], "kind": kind, "message_id": receipt.message_id, "from": "alice", "to": "C1", "detail": detail,
        });
        assert_eq!(entry, &expected);
    }
    assert_eq!(record(&desk, "?limit=1").await, entries[1..]);
}

async fn the_record_keeps_only_the_newest(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    desk.uc1.account("C1").await;
    let receipts = alice.submit_all((0..10_050).map(|_| message_to("C1", "x"))).await;
    let entries = record(&desk, "?limit=20000").await;
    assert_eq!((entries.len(), record(&desk, "").await.len()), (10_000, 100));
    assert_eq!(entries[0]["message_id"], receipts[50].message_id);
}

#[tokio::test]
async fn the_record_is_a_list_in_redis() {
    let cluster = Cluster::start_with(json!({ "msg_record": true })).await;
    let (mut alice, _user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);
    let receipt = alice.send("C1", "confidential").await.unwrap();
    let lines = cluster.infra.redis().await.lrange("deskwire:msg-record", 0, -1).await.unwrap();
    assert!(
        lines.len() == 1 && lines[0].ends_with(&format!("forward {} alice C1 to uc1", receipt.message_id)),
        "{lines:?}"
    );
}

/// Takes tokens and texts down the paths that succeed and those that fail, and returns what must stay out of the log.
async fn handle_secrets(desk: &Desk, hook: &mut Hook) -> Vec<String> {
    let token = desk.admin.issue_token(json!({ "uid": "C1" })).await;
    let mut alice = desk.sc.login("alice").await;
    let mut phone = desk.uc1.login("C1").token(&token).platform(Platform::Ios).push_id("private-push-id").await;
    assert!(desk.uc1.login("C1").token("private-wrong-token").attempt().await.is_err());
    alice.send("nobody", "private-text").await.unwrap_err();
    alice.send("C1", "private-text").await.unwrap();
    hook.next().await.answer(500);
    hook.next().await.answer(400);
    outbox_jobs_reach(desk, "push", "given_up", 1.0).await;
    desk.admin.post("/v1/messages", json!({ "to": ["private-text"] })).await;
    phone.connection.feed_payload(r#"{"id": "private-text"}"#.into()).await.unwrap();
    phone.connection.flush().await.unwrap();
    phone.closed().await;
    vec![token, desk.sc.account("alice").await, "private-".into(), API_KEY.into()]
}

fn assert_keeps_secrets(log: &str, secrets: &[String]) {
    assert!(log.contains("DEBUG"));
    assert!(secrets.iter().all(|secret| !log.contains(secret)), "{log}");
}

#[tokio::test]
async fn a_clusters_debug_log_has_no_token_or_message_text() {
    let mut hook = Hook::start().await;
    let cluster = Cluster::start_with(json!({ "console_log_level": 0, "push_server_url": hook.url })).await;
    let secrets = handle_secrets(&cluster.desk(), &mut hook).await;
    let logs = [&cluster.uc1, &cluster.uc2, &cluster.sc, &cluster.router].map(|node| node.log());
    assert_keeps_secrets(&logs.concat(), &secrets);
}

#[tokio::test]
async fn a_standalone_debug_log_has_no_token_or_message_text() {
    let mut hook = Hook::start().await;
    let standalone = Standalone::start_with(json!({ "console_log_level": 0, "push_server_url": hook.url })).await;
    let secrets = handle_secrets(&standalone.desk(), &mut hook).await;
    assert_keeps_secrets(&standalone.node.log(), &secrets);
}
