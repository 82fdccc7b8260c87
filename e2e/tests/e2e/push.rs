//! Which devices a message is pushed to, and what a push does to the mailbox.

use deskwire_e2e::{
    Client, Cluster, Desk, Hook, Post, Wire, eventually, message_to, with_hook_on_cluster_and_standalone,
};
use deskwire_schemas::v1::Platform;
use redis::AsyncTypedCommands;
use serde_json::json;

use crate::support::*;

with_hook_on_cluster_and_standalone!(
    "push_server_url",
    settings: {},
    each_device_with_a_push_id_gets_a_push_even_while_connected,
    a_pushed_message_is_kept_and_its_replay_is_not_pushed,
    a_repeated_send_and_a_signal_are_not_pushed,
    set_push_id_changes_where_pushes_go_and_an_empty_one_ends_them,
    a_resume_without_a_push_id_keeps_it,
    each_attempt_uses_the_current_push_id,
    a_push_is_dropped_once_its_device_has_no_push_id,
    an_answer_of_410_clears_the_push_id,
    a_late_410_leaves_a_newer_push_id_alone,
);
with_hook_on_cluster_and_standalone!(
    "push_server_url",
    settings: { "force_push": false },
    without_force_push_only_devices_that_are_not_connected_get_one,
);
with_hook_on_cluster_and_standalone!(
    "push_server_url",
    settings: { "push_replaces_offline": true },
    a_push_can_replace_the_offline_message_but_only_if_it_succeeded,
    a_push_replaces_nothing_once_the_recipient_has_had_a_session,
);

/// Leaves `C1` with a phone that has the push id `apns-1` and is not connected. Returns an engineer.
pub async fn with_a_phone_away(desk: &Desk) -> Client {
    let mut alice = desk.sc.login("alice").await;
    hang_up(phone(desk).await, "C1", &mut alice).await;
    alice
}

async fn phone(desk: &Desk) -> Client {
    desk.uc1.login("C1").platform(Platform::Ios).push_id("apns-1").await
}

/// Pushes are taken up oldest first, so one that should not exist would arrive with this one or before it.
async fn assert_pushes_so_far(count: u64, desk: &Desk, hook: &mut Hook, alice: &mut Client) {
    let _other = desk.uc2.login("C2").platform(Platform::Android).push_id("fcm-2").await;
    alice.send("C2", "marker").await.unwrap();
    assert_eq!(hook.accept().await["uid"], "C2");
    outbox_empties(desk, "push").await;
    assert_eq!(hook.arrivals(), count + 1);
}

async fn is_pushable(alice: &mut Client) -> bool {
    alice.presence(&["C1"]).await.unwrap()[0].pushable
}

/// Answers a push, and waits until the store has taken the answer in.
async fn settle(desk: &Desk, push: Post, status: u16) {
    outbox_fills(desk, "push").await;
    push.answer(status);
    outbox_empties(desk, "push").await;
}

async fn each_device_with_a_push_id_gets_a_push_even_while_connected(desk: Desk, mut hook: Hook) {
    let mut alice = with_a_phone_away(&desk).await;
    let tablet = desk.uc2.login("C1").platform(Platform::Uwp).push_id("wns-1");
    let mut tablet = tablet.with(|login| login.channel_id = "hp".into()).await;
    let _browser = desk.uc1.login("C1").await;

    alice.send("C1", &SCRIPTS.join(" ")).await.unwrap();
    let message = json!(tablet.receive().await);
    let mut pushes = [hook.accept().await, hook.accept().await];
    pushes.sort_by_key(|push| push["push_id"].to_string());
    let to_phone =
        json!({ "uid": "C1", "push_id": "apns-1", "platform": "PLATFORM_IOS", "connected": false, "message": message });
    let to_tablet = json!({
        "uid": "C1", "push_id": "wns-1", "platform": "PLATFORM_UWP", "channel_id": "hp", "connected": true,
        "message": message,
    });
    assert_eq!(pushes, [to_phone, to_tablet]);
    assert_pushes_so_far(2, &desk, &mut hook, &mut alice).await;
}

async fn without_force_push_only_devices_that_are_not_connected_get_one(desk: Desk, mut hook: Hook) {
    let mut alice = desk.sc.login("alice").await;
    let mut phone = phone(&desk).await;
    assert_no_more_mail(&mut alice, "C1", &mut phone).await;
    hang_up(phone, "C1", &mut alice).await;

    let _tablet = desk.uc2.login("C1").platform(Platform::Uwp).push_id("wns-1").await;
    alice.send("C1", "to the pocket").await.unwrap();
    let push = hook.next().await;
    assert_eq!([&push.body()["push_id"], &push.body()["message"]["text"]], ["apns-1", "to the pocket"]);
    settle(&desk, push, 200).await;
    assert_eq!(hook.arrivals(), 1);
}

async fn a_pushed_message_is_kept_and_its_replay_is_not_pushed(desk: Desk, mut hook: Hook) {
    let mut alice = with_a_phone_away(&desk).await;
    let receipt = alice.send("C1", "hello").await.unwrap();
    settle(&desk, hook.next().await, 200).await;

    let replay = phone(&desk).await.receive().await;
    assert_eq!((replay.message_id, replay.offline), (receipt.message_id, true));
    assert_pushes_so_far(1, &desk, &mut hook, &mut alice).await;
}

async fn a_repeated_send_and_a_signal_are_not_pushed(desk: Desk, mut hook: Hook) {
    let (mut alice, _phone) = (desk.sc.login("alice").await, phone(&desk).await);
    for _ in 0..2 {
        let send = json!({ "from": "bot", "to": "C1", "client_id": "once", "text": "hello" });
        assert_eq!(desk.admin.post("/v1/messages", send).await.0, 200);
    }
    alice.signal("C1", "typing").await.unwrap();
    assert_eq!(hook.accept().await["message"]["from"], "bot");
    assert_pushes_so_far(1, &desk, &mut hook, &mut alice).await;
}

async fn set_push_id_changes_where_pushes_go_and_an_empty_one_ends_them(desk: Desk, mut hook: Hook) {
    let (mut alice, mut phone) = (desk.sc.login("alice").await, phone(&desk).await);
    phone.set_push_id("apns-2").await;
    alice.send("C1", "pushed").await.unwrap();
    assert_eq!(hook.accept().await["push_id"], "apns-2");

    phone.set_push_id("").await;
    assert!(!is_pushable(&mut alice).await);
    alice.send("C1", "not pushed").await.unwrap();
    assert_pushes_so_far(1, &desk, &mut hook, &mut alice).await;
}

async fn a_resume_without_a_push_id_keeps_it(desk: Desk, mut hook: Hook) {
    let mut alice = with_a_phone_away(&desk).await;
    let _phone = desk.uc2.login("C1").platform(Platform::Ios).instance("app").resume().await;
    alice.send("C1", "hello").await.unwrap();
    assert_eq!(hook.accept().await["push_id"], "apns-1");
}

async fn each_attempt_uses_the_current_push_id(desk: Desk, mut hook: Hook) {
    let (mut alice, mut phone) = (desk.sc.login("alice").await, phone(&desk).await);
    alice.send("C1", "hello").await.unwrap();
    let first = hook.next().await;
    phone.set_push_id("apns-2").await;
    assert_eq!(first.answer(503)["push_id"], "apns-1");
    assert_eq!(hook.accept().await["push_id"], "apns-2");
}

async fn a_push_is_dropped_once_its_device_has_no_push_id(desk: Desk, mut hook: Hook) {
    let (mut alice, mut phone) = (desk.sc.login("alice").await, phone(&desk).await);
    alice.send("C1", "hello").await.unwrap();
    let first = hook.next().await;
    phone.logout().await;
    settle(&desk, first, 503).await;
    assert_eq!(hook.arrivals(), 1);
}

async fn an_answer_of_410_clears_the_push_id(desk: Desk, mut hook: Hook) {
    let mut alice = with_a_phone_away(&desk).await;
    alice.send("C1", "hello").await.unwrap();
    hook.next().await.answer(410);
    eventually("the push id is gone", async || !is_pushable(&mut alice).await).await;

    alice.send("C1", "not pushed").await.unwrap();
    assert_pushes_so_far(1, &desk, &mut hook, &mut alice).await;
    assert_eq!(desk.uc1.login("C1").await.receive().await.text, "hello");
}

async fn a_late_410_leaves_a_newer_push_id_alone(desk: Desk, mut hook: Hook) {
    let (mut alice, mut phone) = (desk.sc.login("alice").await, phone(&desk).await);
    alice.send("C1", "hello").await.unwrap();
    let push = hook.next().await;
    phone.set_push_id("apns-2").await;
    settle(&desk, push, 410).await;
    assert!(is_pushable(&mut alice).await);
}

async fn a_push_can_replace_the_offline_message_but_only_if_it_succeeded(desk: Desk, mut hook: Hook) {
    let mut alice = with_a_phone_away(&desk).await;
    for (text, status) in [("refused", 400), ("pushed", 204), ("gone", 410)] {
        alice.send("C1", text).await.unwrap();
        settle(&desk, hook.next().await, status).await;
    }
    let mut browser = desk.uc1.login("C1").await;
    assert_eq!([browser.receive().await.text, browser.receive().await.text], ["refused", "gone"]);
}

async fn a_push_replaces_nothing_once_the_recipient_has_had_a_session(desk: Desk, mut hook: Hook) {
    let mut alice = with_a_phone_away(&desk).await;
    alice.send("C1", "seen and not acked").await.unwrap();
    let push = hook.next().await;
    let mut browser = desk.uc1.login("C1").await;
    browser.message().await;
    hang_up(browser, "C1", &mut alice).await;
    settle(&desk, push, 200).await;
    assert_eq!(desk.uc1.login("C1").await.receive().await.text, "seen and not acked");
}

#[tokio::test]
async fn a_full_queue_drops_and_counts_pushes_and_keeps_their_messages() {
    let hanging = Hook::start().await;
    let settings = json!({ "push_server_url": hanging.url, "send_rate_limit": 0, "mailbox_bytes": 1 << 30 });
    let cluster = Cluster::start_with(settings).await;
    for platform in [Platform::Web, Platform::Ios, Platform::Uwp] {
        let mut device = cluster.uc1.login("C1").platform(platform).await;
        device.set_push_id(platform.as_str_name()).await;
    }
    // Three pushes each, of which about 4,090 fit in 256 MiB.
    let (mut alice, text) = (cluster.sc.login("alice").wire(Wire::Tcp).await, "x".repeat(64 * 1024));
    for _ in 0..140 {
        alice.submit_all((0..10).map(|_| message_to("C1", &text))).await;
    }
    outbox_jobs_reach(&cluster.desk(), "push", "given_up", 104.0).await;
    assert!(cluster.desk().metric("deskwire_outbox_jobs_total", &["push", "given_up"]).await < 130.0);
    assert_eq!(cluster.infra.redis().await.llen("off:C1").await.unwrap(), 1400);
}
