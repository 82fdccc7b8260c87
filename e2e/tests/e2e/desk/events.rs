//! The event webhook.

use std::time::Instant;

use deskwire_e2e::{Cluster, Hook, Sandbox, Standalone, eventually, message_to, with_hook_on_cluster_and_standalone};

use super::*;
use crate::support::*;
use crate::webhooks::assert_signed;

with_hook_on_cluster_and_standalone!(
    "event_webhook_url",
    settings: { "webhook_secret": "whsec_MDEyMzQ1Njc4OWFiY2RlZmdoaWprbG1ub3BxcnN0dXY=" },
    a_conversations_events_come_in_order,
    an_event_that_fails_is_repeated_under_its_id_before_the_next,
    an_event_that_keeps_failing_holds_up_only_its_own_conversation,
    what_a_slow_webhook_has_taken_is_settled_before_the_rest,
    an_event_that_is_refused_is_counted_and_passed_over,
);

async fn a_conversations_events_come_in_order(desk: Desk, mut hook: Hook) {
    // Nothing is answered yet, so all this goes on beside a webhook that hangs.
    let (mut alice, mut user, Ticket { ticket_id, .. }) = being_served(&desk).await;
    let receipt = user.send("", SCRIPTS[0]).await.unwrap();
    alice.send("C1", "Hello").await.unwrap();
    alice.mark_read("C1", 0).await.unwrap();
    alice.close_ticket(&ticket_id).await.unwrap();
    user.rate_ticket(&ticket_id, 5).await.unwrap();

    let mut events = Vec::new();
    for kind in
        ["ticket.opened", "ticket.assigned", "message", "ticket.answered", "message", "ticket.closed", "ticket.rated"]
    {
        let event = hook.accept().await;
        assert_eq!((&event["type"], &event["data"]["ticket_id"]), (&json!(kind), &json!(ticket_id)));
        assert!(number(&event["at"]).abs_diff(now_ms()) < 60_000);
        events.push(event);
    }
    assert_eq!(events[2]["data"]["message_id"], receipt.message_id);
    assert_eq!((&events[2]["data"]["text"], &events[6]["data"]["stars"]), (&json!(SCRIPTS[0]), &json!(5)));
}

async fn an_event_that_fails_is_repeated_under_its_id_before_the_next(desk: Desk, mut hook: Hook) {
    let (_alice, mut user) = (desk.sc.login("alice").await, desk.uc1.login("C1").await);
    user.submit_all(["one", "two", "three"].map(|text| message_to("alice", text))).await;

    let mut ids = Vec::new();
    for (text, status) in [("one", 200), ("two", 503), ("two", 200), ("three", 200)] {
        let post = hook.next().await;
        assert_signed(&post).await;
        ids.push(post.header("webhook-id"));
        assert_eq!(post.answer(status)["data"]["text"], text);
    }
    assert!(ids[0] != ids[1] && ids[1] == ids[2] && ids[2] != ids[3], "{ids:?}");
}

async fn an_event_that_keeps_failing_holds_up_only_its_own_conversation(desk: Desk, mut hook: Hook) {
    let _alice = desk.sc.login("alice").await;
    let (mut unlucky, mut other) = (desk.uc1.login("C1").await, desk.uc1.login("C2").await);
    unlucky.submit_all(["poison", "behind it"].map(|text| message_to("alice", text))).await;
    assert_eq!(hook.next().await.answer(500)["data"]["text"], "poison");

    for text in ["one", "two", "three"] {
        other.send("alice", text).await.unwrap();
        let mut post = hook.next().await;
        while post.body()["data"]["text"] == "poison" {
            post.answer(500);
            post = hook.next().await;
        }
        assert_eq!(post.answer(200)["data"]["text"], text);
    }
    for text in ["poison", "behind it"] {
        assert_eq!(hook.accept().await["data"]["text"], text);
    }
    outbox_jobs_reach(&desk, "events", "done", 5.0).await;
    other.send("alice", "and no repeat before this").await.unwrap();
    assert_eq!(hook.accept().await["data"]["text"], "and no repeat before this");
}

async fn what_a_slow_webhook_has_taken_is_settled_before_the_rest(desk: Desk, mut hook: Hook) {
    let (_alice, mut user) = (desk.sc.login("alice").await, desk.uc1.login("C1").await);
    user.submit_all(["slow", "unanswered"].map(|text| message_to("alice", text))).await;
    let (slow, since) = (hook.next().await, now_ms());
    eventually("the round is over", async || now_ms() > since + 1000).await;
    slow.answer(200);
    let (_unanswered, start) = (hook.next().await, Instant::now());
    outbox_jobs_reach(&desk, "events", "done", 1.0).await;
    assert_took_at_most(start, promised_secs(2));
}

async fn an_event_that_is_refused_is_counted_and_passed_over(desk: Desk, mut hook: Hook) {
    let (_alice, mut user) = (desk.sc.login("alice").await, desk.uc1.login("C1").await);
    user.submit_all(["one", "two"].map(|text| message_to("alice", text))).await;
    hook.next().await.answer(400);
    assert_eq!(hook.accept().await["data"]["text"], "two");
    outbox_jobs_reach(&desk, "events", "given_up", 1.0).await;
    outbox_jobs_reach(&desk, "events", "done", 1.0).await;
}

#[tokio::test]
async fn an_event_keeps_its_id_through_a_crash() {
    let mut hook = Hook::start().await;
    let mut cluster = Cluster::start_with(json!({ "event_webhook_url": hook.url })).await;
    let _asking = asking_in(&cluster.desk(), "C1", "").await;
    let first = hook.next().await;
    cluster.sc.kill();
    cluster.sc.start().await;

    let again = hook.next().await;
    assert_eq!((again.header("webhook-id"), again.body()), (first.header("webhook-id"), first.body()));
}

#[tokio::test]
async fn im_mode_refuses_a_webhook_that_nobody_would_post_to() {
    let settings = json!({ "mode": "im", "event_webhook_url": "http://127.0.0.1/hook" });
    let complaint = Standalone::on(&Sandbox::new(), settings).node.complaint(&["config"]).await;
    assert!(complaint.contains("`event_webhook_url` needs a ServiceCenter"), "{complaint}");
}
