//! Posts: the engineer-state webhook, retries, signatures, and what a crash or a slow receiver does to them.

use std::time::Duration;

use deskwire_e2e::{Cluster, Desk, Hook, Post, Sandbox, Standalone, with_hook_on_cluster_and_standalone};
use deskwire_schemas::v1::{Platform, Status};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::push::with_a_phone_away;
use crate::support::*;

const SIGNING_KEY: &str = "0123456789abcdefghijklmnopqrstuv";

with_hook_on_cluster_and_standalone!(
    "public_user_state_push_url",
    settings: {},
    each_change_of_an_engineers_status_is_posted_in_order,
    a_state_that_fails_is_repeated_before_the_next_is_posted,
);
with_hook_on_cluster_and_standalone!(
    "push_server_url",
    settings: {},
    a_passing_failure_is_retried_after_a_pause_under_the_same_id,
    any_other_answer_is_given_up_on_and_counted,
    a_post_that_hangs_is_tried_again_and_holds_up_no_other,
);
with_hook_on_cluster_and_standalone!(
    "push_server_url",
    settings: { "webhook_secret": "whsec_MDEyMzQ1Njc4OWFiY2RlZmdoaWprbG1ub3BxcnN0dXY=" },
    with_a_secret_posts_are_signed_as_standard_webhooks,
);

fn state(post: Value) -> String {
    format!("{} {}", post["uid"].as_str().unwrap(), post["status"].as_str().unwrap())
}

async fn each_change_of_an_engineers_status_is_posted_in_order(desk: Desk, mut hook: Hook) {
    let began = now_ms();
    desk.uc1.login("C1").await.set_status(Status::Busy).await;
    let mut alice = desk.sc.login("alice").await;
    // Neither a status that is set again nor a less available device is a change.
    alice.set_status(Status::Online).await;
    desk.sc.login("alice").platform(Platform::Ios).status(Status::Away).await.logout().await;
    for status in [Status::Busy, Status::Away, Status::Invisible] {
        alice.set_status(status).await;
    }
    alice.logout().await;

    let mut previous = began;
    for status in ["ONLINE", "BUSY", "AWAY", "INVISIBLE", "OFFLINE"] {
        let post = hook.accept().await;
        assert!((previous..=now_ms()).contains(&number(&post["at"])), "{post}");
        previous = number(&post["at"]);
        assert_eq!(state(post), format!("alice STATUS_{status}"));
    }
}

async fn a_state_that_fails_is_repeated_before_the_next_is_posted(desk: Desk, mut hook: Hook) {
    let mut alice = desk.sc.login("alice").await;
    alice.set_status(Status::Busy).await;
    alice.set_status(Status::Away).await;
    for (answer, status) in [(500, "ONLINE"), (200, "ONLINE"), (404, "BUSY"), (200, "AWAY")] {
        assert_eq!(state(hook.next().await.answer(answer)), format!("alice STATUS_{status}"));
    }
}

async fn a_passing_failure_is_retried_after_a_pause_under_the_same_id(desk: Desk, mut hook: Hook) {
    with_a_phone_away(&desk).await.send("C1", "hello").await.unwrap();
    let mut post = hook.next().await;
    for status in [408, 429, 500] {
        let (id, arrived, body) = (post.header("webhook-id"), post.arrived, post.answer(status));
        post = hook.next().await;
        assert_eq!((post.header("webhook-id"), post.body()), (id, body));
        assert!(post.arrived - arrived > Duration::from_millis(900), "no pause after {status}");
    }
    post.answer(200);
    outbox_jobs_reach(&desk, "push", "retried", 3.0).await;
    outbox_jobs_reach(&desk, "push", "done", 1.0).await;
}

async fn any_other_answer_is_given_up_on_and_counted(desk: Desk, mut hook: Hook) {
    let (mut alice, mut ids) = (with_a_phone_away(&desk).await, Vec::new());
    for status in [302, 400, 401, 404] {
        alice.send("C1", "hello").await.unwrap();
        let post = hook.next().await;
        assert!(!ids.contains(&post.header("webhook-id")), "an id was used again");
        ids.push(post.header("webhook-id"));
        post.answer(status);
    }
    outbox_jobs_reach(&desk, "push", "given_up", 4.0).await;
    outbox_empties(&desk, "push").await;
    assert_eq!(hook.arrivals(), 4);
}

async fn a_post_that_hangs_is_tried_again_and_holds_up_no_other(desk: Desk, mut hook: Hook) {
    let mut alice = with_a_phone_away(&desk).await;
    alice.send("C1", "hangs").await.unwrap();
    let hanging = hook.next().await;
    alice.send("C1", "passes").await.unwrap();
    assert_eq!(hook.accept().await["message"]["text"], "passes");
    assert_eq!(desk.metric("deskwire_outbox_jobs_total", &["push", "retried"]).await, 0.0);

    let again = hook.next().await;
    assert_eq!(again.header("webhook-id"), hanging.header("webhook-id"));
    assert!(again.arrived - hanging.arrived >= Duration::from_secs(10), "the post was not given its time");
}

async fn with_a_secret_posts_are_signed_as_standard_webhooks(desk: Desk, mut hook: Hook) {
    with_a_phone_away(&desk).await.send("C1", SCRIPTS[0]).await.unwrap();
    assert_signed(&hook.next().await).await;
}

pub async fn assert_signed(post: &Post) {
    let timestamp = post.header("webhook-timestamp");
    assert!(timestamp.parse::<u64>().unwrap().abs_diff(now_ms() / 1000) < 60, "{timestamp}");

    // OpenSSL shares no code with the signer.
    let signed = format!("{}.{timestamp}.{}", post.header("webhook-id"), str::from_utf8(&post.bytes).unwrap());
    let script = r#"printf %s "$0" | openssl dgst -sha256 -hmac "$1" -binary | openssl base64"#;
    let digest = Command::new("sh").args(["-c", script, &signed, SIGNING_KEY]).output().await.unwrap().stdout;
    assert_eq!(post.header("webhook-signature"), format!("v1,{}", str::from_utf8(&digest).unwrap().trim()));
}

#[tokio::test]
async fn a_hanging_webhook_holds_up_no_login_message_or_other_destination() {
    let (mut pushes, mut states) = (Hook::start().await, Hook::start().await);
    let settings = json!({ "push_server_url": pushes.url, "public_user_state_push_url": states.url });
    let standalone = Standalone::start_with(settings).await;
    let desk = standalone.desk();
    let mut alice = with_a_phone_away(&desk).await;
    let _hanging = states.next().await;

    let mut user = desk.uc1.login("C1").await;
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
    assert_eq!(pushes.accept().await["uid"], "C1");
    outbox_jobs_reach(&desk, "engineer-log", "done", 1.0).await;
    assert_eq!(desk.metric("deskwire_outbox_jobs_total", &["retried"]).await, 0.0, "all that waited for the timeout");
}

#[tokio::test]
async fn an_unreachable_webhook_is_retried_and_logged_without_its_url() {
    let sandbox = Sandbox::new();
    let url = format!("http://127.0.0.1:{}/secret-path", sandbox.port());
    let standalone = Standalone::start_with(json!({ "push_server_url": url })).await;
    with_a_phone_away(&standalone.desk()).await.send("C1", "hello").await.unwrap();
    outbox_jobs_reach(&standalone.desk(), "push", "retried", 2.0).await;
    let log = standalone.node.log();
    assert_eq!(log.matches("will be tried again").count(), 1);
    assert!(!log.contains("secret-path"));
}

#[tokio::test]
async fn what_is_given_up_on_is_logged() {
    let mut hook = Hook::start().await;
    let standalone = Standalone::start_with(json!({ "public_user_state_push_url": hook.url })).await;
    let _alice = standalone.desk().sc.login("alice").await;
    hook.next().await.answer(403);
    standalone.node.logs("gave up").await;
    standalone.node.logs("403 Forbidden").await;
}

#[tokio::test]
async fn a_push_under_way_in_a_node_that_dies_is_posted_again_under_the_same_id() {
    let mut hook = Hook::start().await;
    let mut standalone = Standalone::start_with(json!({ "push_server_url": hook.url })).await;
    with_a_phone_away(&standalone.desk()).await.send("C1", "hello").await.unwrap();
    let first = hook.next().await;
    standalone.node.kill();
    standalone.node.start().await;
    let again = hook.next().await;
    assert_eq!((again.header("webhook-id"), again.body()), (first.header("webhook-id"), first.body()));
    assert_took_at_most(first.arrived, promised_secs(12));
}

#[tokio::test]
async fn states_survive_a_crash_and_the_engineers_it_cut_off_are_posted_as_offline() {
    let mut hook = Hook::start().await;
    let mut cluster = Cluster::start_with(json!({ "public_user_state_push_url": hook.url })).await;
    let mut alice = cluster.sc.login("alice").await;
    alice.set_status(Status::Busy).await;
    let first = hook.next().await;
    cluster.sc.kill();
    cluster.sc.start().await;

    let again = hook.next().await;
    assert_eq!(again.header("webhook-id"), first.header("webhook-id"));
    let states = [again.answer(200), hook.accept().await, hook.accept().await].map(state);
    assert_eq!(states, ["alice STATUS_ONLINE", "alice STATUS_BUSY", "alice STATUS_OFFLINE"]);
}

#[tokio::test]
async fn a_service_center_that_drains_posts_its_engineers_as_offline_first() {
    let mut hook = Hook::start().await;
    let mut cluster = Cluster::start_with(json!({ "public_user_state_push_url": hook.url })).await;
    let mut alice = cluster.sc.login("alice").await;
    hook.accept().await;
    let (exit, _, post) = tokio::join!(cluster.sc.terminate(), alice.goodbye(), hook.accept());
    assert!(exit.success());
    assert_eq!(state(post), "alice STATUS_OFFLINE");
}
