//! What a sender can rely on: repeats are safe, and a refusal says why.

use std::time::Instant;

use deskwire_e2e::{Cluster, Desk, Infra, eventually, message_to, on_cluster_and_standalone};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::Send;
use deskwire_schemas::v1::client_frame::Request;
use redis::{AsyncTypedCommands, InfoDict};
use serde_json::json;

use crate::support::*;

on_cluster_and_standalone!(
    a_repeated_send_gets_the_first_receipt_and_makes_no_second_message,
    only_the_same_sender_recipient_and_client_id_make_a_repeat,
    the_server_names_the_sender,
    a_send_to_an_unknown_account_is_refused,
);
on_cluster_and_standalone!(settings: { "send_rate_limit": 0 }, the_last_thousand_sends_of_a_pair_can_be_repeated);
on_cluster_and_standalone!(settings: { "send_rate_limit": 2 }, a_session_that_sends_too_fast_is_told_when_to_retry);

fn with_client_id(to: &str, client_id: &str) -> Send {
    Send { client_id: client_id.into(), ..message_to(to, client_id) }
}

async fn a_repeated_send_gets_the_first_receipt_and_makes_no_second_message(desk: Desk) {
    let (mut alice, mut user) = (desk.sc.login("alice").await, desk.uc1.login("C1").await);
    let receipts = user.submit_all(["a", "a", "b", "a"].map(|client_id| with_client_id("alice", client_id))).await;
    assert_eq!([&receipts[1], &receipts[3]], [&receipts[0]; 2]);
    assert_eq!([alice.receive().await.text, alice.receive().await.text], ["a", "b"]);

    let mut elsewhere = desk.uc2.login("C1").await;
    assert_eq!(elsewhere.submit(with_client_id("alice", "a")).await.unwrap(), receipts[0]);
    assert_no_more_mail(&mut elsewhere, "alice", &mut alice).await;

    // A new message would be refused now, but this one was accepted.
    hang_up(alice, "alice", &mut elsewhere).await;
    assert_eq!(elsewhere.submit(with_client_id("alice", "b")).await.unwrap(), receipts[2]);
}

async fn only_the_same_sender_recipient_and_client_id_make_a_repeat(desk: Desk) {
    let (mut alice, mut bob) = (desk.sc.login("alice").await, desk.sc.login("bob").await);
    let (mut first, mut second) = (desk.uc1.login("C1").await, desk.uc2.login("C2").await);

    first.submit(with_client_id("alice", "same")).await.unwrap();
    second.submit(with_client_id("alice", "same")).await.unwrap();
    assert_eq!([alice.receive().await.from, alice.receive().await.from], ["C1", "C2"]);
    first.submit(with_client_id("bob", "same")).await.unwrap();
    assert_eq!(bob.receive().await.from, "C1");
    alice.submit(with_client_id("C1", "same")).await.unwrap();
    assert_eq!(first.receive().await.from, "alice");

    let receipts = first.submit_all(vec![message_to("alice", "no client id"); 2]).await;
    assert_ne!(receipts[0].message_id, receipts[1].message_id);
    for receipt in receipts {
        assert_eq!(alice.receive().await.message_id, receipt.message_id);
    }
}

async fn the_last_thousand_sends_of_a_pair_can_be_repeated(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    desk.uc1.accounts.tokens(&["C1", "C2"], false).await;
    let sends = |to| (0..1500).map(move |number| with_client_id(to, &number.to_string()));
    let receipts = alice.submit_all(sends("C1")).await;
    // Another pair's sends push none of these out.
    alice.submit_all(sends("C2").take(100)).await;

    assert!(alice.submit_all(sends("C1").skip(500)).await == receipts[500..], "a repeat got a new receipt");
}

#[tokio::test]
async fn what_a_send_leaves_in_redis_is_under_our_prefix_and_lasts_a_day() {
    let cluster = Cluster::start().await;
    let (mut alice, _user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);
    alice.submit(with_client_id("C1", "remembered")).await.unwrap();

    let mut redis = cluster.infra.redis().await;
    let (ours, mut public): (Vec<_>, _) =
        redis.keys("*").await.unwrap().into_iter().partition(|key| key.starts_with("deskwire:"));
    public.sort();
    assert_eq!(public, ["C1", "alice", "off:C1", "sc", "uc1"]);

    // The memory of client ids is the only thing of ours that expires.
    let mut lifetimes = Vec::new();
    for key in ours {
        lifetimes.push(redis.ttl(key).await.unwrap().raw());
    }
    let shortest = lifetimes.into_iter().filter(|&seconds| seconds >= 0).min().expect("a key that expires");
    assert!(shortest >= 24 * 3600 - 60, "{shortest} s");
}

#[tokio::test]
async fn receipts_that_were_lost_or_erased_do_not_come_back_to_stay() {
    const KEY: &str = "deskwire:receipts:alice:C1";
    let mut cluster = Cluster::start().await;
    let mut alice = cluster.sc.login("alice").await;
    cluster.uc1.center().account("C1").await;
    let expires = async |infra: &Infra| infra.ask_redis::<i64>(&format!("TTL {KEY}")).await > 0;
    alice.submit(with_client_id("C1", "first")).await.unwrap();

    assert_eq!(cluster.desk().admin.delete("/v1/users/C1").await.0, 200);
    assert!(!exists(&cluster.infra, KEY).await);
    cluster.uc1.center().account("C1").await;
    alice.submit(with_client_id("C1", "after an erasure")).await.unwrap();
    assert!(expires(&cluster.infra).await);

    cluster.infra.ask_redis::<()>(&format!("DEL {KEY}")).await;
    cluster.infra.ask_redis::<()>("HDEL deskwire:meta receipts-erased-at").await;
    cluster.infra.redis_server.terminate().await;
    cluster.infra.redis_server.spawn();
    eventually("a send works", async || alice.submit(with_client_id("C1", "after a loss")).await.is_ok()).await;
    assert!(expires(&cluster.infra).await);
}

#[tokio::test]
async fn a_send_whose_outcome_is_unknown_can_be_repeated_and_arrives_once() {
    let mut cluster = Cluster::start().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);
    assert_no_more_mail(&mut alice, "C1", &mut user).await;

    // The frozen Redis finds the first attempt in its socket when it wakes, and runs it.
    cluster.infra.redis_server.freeze();
    let sent = Instant::now();
    assert_refused(alice.submit(with_client_id("C1", "unsure")).await, ErrorCode::Unavailable);
    assert_took_at_most(sent, promised_secs(5));
    cluster.infra.redis_server.thaw();

    // Until it has rejoined, the node's lease may still run out between two requests.
    cluster.sc.ready().await;
    eventually("the repeat is answered", async || {
        !is_refused(&alice.submit(with_client_id("C1", "unsure")).await, ErrorCode::Unavailable)
    })
    .await;
    let receipt = alice.submit(with_client_id("C1", "unsure")).await.unwrap();
    assert_eq!(user.message().await.message_id, receipt.message_id);
    alice.send("C1", "marker").await.unwrap();
    assert_eq!(user.message().await.text, "marker");
}

async fn the_server_names_the_sender(desk: Desk) {
    let (mut alice, mut user) = (desk.sc.login("alice").await, desk.uc1.login("C1").await);
    let forged = json!({ "id": 9, "send": { "to": "alice", "from": "the-boss", "text": "Refund me" } });
    user.connection.feed_payload(forged.to_string().into()).await.unwrap();
    user.connection.flush().await.unwrap();
    assert_eq!(alice.receive().await.from, "C1");
}

async fn a_send_to_an_unknown_account_is_refused(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    assert_refused(alice.send("C1", "too early").await, ErrorCode::UnknownRecipient);
    assert_no_more_mail(&mut alice, "C1", &mut desk.uc1.login("C1").await).await;
}

#[tokio::test]
async fn an_account_with_a_device_record_and_no_token_still_gets_messages() {
    let cluster = Cluster::start().await;
    let mut alice = cluster.sc.login("alice").await;
    hang_up(cluster.uc1.login("C1").await, "C1", &mut alice).await;
    cluster.infra.redis().await.hdel("C1", &["token:0", "token:1", "token:2"]).await.unwrap();

    alice.send("C1", "kept").await.unwrap();
    assert_eq!(cluster.uc1.login("C1").await.receive().await.text, "kept");
    // A node's presence key looks like an account, and is none.
    assert_refused(alice.send("sc", "astray").await, ErrorCode::UnknownRecipient);
}

async fn a_session_that_sends_too_fast_is_told_when_to_retry(desk: Desk) {
    let (mut alice, mut user) = (desk.sc.login("alice").await, desk.uc1.login("C1").await);
    let mut outcomes = Vec::new();
    for id in user.start_all(vec![Request::Send(message_to("alice", "flood")); 30]).await {
        outcomes.push(user.reply(id).await);
    }

    assert!(outcomes[..4].iter().all(Result::is_ok), "the burst is twice the rate: {outcomes:?}");
    let accepted = outcomes.iter().flatten().count();
    assert!(accepted < 10, "{accepted} were accepted");
    let refusal = assert_refused(outcomes.into_iter().find(Result::is_err).unwrap(), ErrorCode::RateLimited);
    assert!((1..=1000).contains(&refusal.retry_after_ms), "{refusal:?}");

    for _ in 0..accepted {
        alice.receive().await;
    }
    assert_no_more_mail(&mut desk.uc1.login("C2").await, "alice", &mut alice).await;
    eventually("the limit lifts", async || user.send("alice", "calmer").await.is_ok()).await;
}

#[tokio::test]
async fn near_the_memory_limit_of_redis_sends_are_refused_while_logins_and_acks_go_on() {
    let cluster = Cluster::start().await;
    let mut alice = cluster.sc.login("alice").await;
    cluster.infra.accounts().tokens(&["C1", "C2"], false).await;
    alice.send("C1", "before the limit").await.unwrap();

    // The ballast dwarfs what connections use, so that the level stays at 95%.
    let mut redis = cluster.infra.redis().await;
    redis.setrange("ballast", 40 << 20, "x").await.unwrap();
    let memory: InfoDict = redis::cmd("INFO").arg("memory").query_async(&mut redis).await.unwrap();
    let limit = memory.get::<u64>("used_memory").unwrap() * 100 / 95;
    redis::cmd("CONFIG").arg(&["SET", "maxmemory"]).arg(limit).exec_async(&mut redis).await.unwrap();

    eventually("sends are refused", async || alice.send("C2", "probe").await.is_err()).await;
    let refusal = assert_refused(alice.send("C1", "refused").await, ErrorCode::Unavailable);
    assert!(refusal.message.contains("memory"), "{refusal}");
    let mut user = cluster.uc1.login("C1").await;
    assert_eq!(user.receive().await.text, "before the limit");
    assert!(!exists(&cluster.infra, "off:C1").await);

    redis.del("ballast").await.unwrap();
    eventually("sends are accepted", async || alice.send("C1", "after").await.is_ok()).await;
    assert_eq!(user.receive().await.text, "after");
}
