//! A message stays in the mailbox until it is acked.

use deskwire_e2e::{Cluster, Desk, message_to, on_cluster_and_standalone};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Platform, Status};
use redis::AsyncTypedCommands;

use crate::support::*;

on_cluster_and_standalone!(
    every_new_session_gets_a_message_again_until_one_device_acks_it,
    the_welcome_says_how_far_the_mailbox_is_acked,
    an_ack_is_cumulative_and_does_not_reach_into_the_future,
    a_user_gets_waiting_messages_unasked_and_marked_offline,
    a_send_to_an_engineer_who_is_not_connected_is_refused_and_not_stored,
    an_engineer_gets_unacked_messages_again_at_the_next_login,
);
on_cluster_and_standalone!(settings: { "mailbox_limit": 3 }, a_mailbox_full_by_count_refuses_the_sender);
on_cluster_and_standalone!(settings: { "mailbox_bytes": 35_000 }, a_mailbox_full_by_bytes_refuses_the_sender);

async fn the_welcome_says_how_far_the_mailbox_is_acked(desk: Desk) {
    let mut user = desk.uc1.login("C1").await;
    desk.sc.login("alice").await.submit_all(["acked", "left"].map(|text| message_to("C1", text))).await;
    let acked = user.receive().await.seq;
    assert_eq!([user.welcome.acked, desk.uc2.login("C1").await.welcome.acked], [0, acked]);
}

#[tokio::test]
async fn a_receipt_means_that_the_store_has_the_message() {
    let mut cluster = Cluster::start().await;
    cluster.uc1.center().account("C1").await;
    let receipt = cluster.sc.login("alice").await.send("C1", "kept").await.unwrap();
    cluster.sc.kill();
    cluster.uc1.kill();
    assert_eq!(cluster.infra.redis().await.ttl("off:C1").await.unwrap().raw(), -1, "a mailbox that never expires");

    let mut user = cluster.uc2.login("C1").await;
    let message = user.message().await;
    assert_eq!(message.message_id, receipt.message_id);
    assert!(exists(&cluster.infra, "off:C1").await);
    user.ack(message.seq).await;
    assert!(!exists(&cluster.infra, "off:C1").await);
}

async fn every_new_session_gets_a_message_again_until_one_device_acks_it(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let mut first = desk.uc1.login("C1").await;
    let receipt = alice.send("C1", "again").await.unwrap();
    assert_eq!(first.message().await.message_id, receipt.message_id);

    let mut second = desk.uc2.login("C1").await;
    assert_eq!(second.message().await.message_id, receipt.message_id);
    let mut phone = desk.uc1.login("C1").platform(Platform::Ios).await;
    assert_eq!(phone.receive().await.message_id, receipt.message_id);

    let mut after_the_ack = desk.uc1.login("C1").await;
    assert_no_more_mail(&mut alice, "C1", &mut after_the_ack).await;
}

async fn an_ack_is_cumulative_and_does_not_reach_into_the_future(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let mut first = desk.uc1.login("C1").await;
    alice.submit_all(["one", "two", "three"].map(|text| message_to("C1", text))).await;
    let (one, two, _three) = (first.message().await, first.message().await, first.message().await);
    first.ack(two.seq).await;
    first.ack(one.seq).await;

    let mut second = desk.uc2.login("C1").await;
    assert_eq!(second.message().await.text, "three");
    second.ack(u64::MAX).await;
    alice.send("C1", "four").await.unwrap();
    assert_eq!(second.message().await.text, "four");

    let mut third = desk.uc1.login("C1").await;
    assert_eq!(third.message().await.text, "four");
}

async fn a_user_gets_waiting_messages_unasked_and_marked_offline(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    hang_up(desk.uc1.login("C1").await, "C1", &mut alice).await;
    let receipts = alice.submit_all((0..150).map(|number| message_to("C1", &number.to_string()))).await;

    let mut phone = desk.uc2.login("C1").platform(Platform::Android).await;
    alice.send("C1", "live").await.unwrap();
    for receipt in receipts {
        let message = phone.message().await;
        assert_eq!((message.message_id, message.sent_at, message.offline), (receipt.message_id, receipt.sent_at, true));
    }
    let live = phone.message().await;
    assert_eq!((live.text.as_str(), live.offline), ("live", false));
}

async fn a_send_to_an_engineer_who_is_not_connected_is_refused_and_not_stored(desk: Desk) {
    let (mut user, mut bob) = (desk.uc1.login("C1").await, desk.sc.login("bob").await);
    desk.sc.account("alice").await;
    assert_refused(user.send("alice", "before her first login").await, ErrorCode::RecipientOffline);
    hang_up(desk.sc.login("alice").await, "alice", &mut user).await;
    assert_refused(user.send("alice", "after she left").await, ErrorCode::RecipientOffline);
    assert_refused(bob.send("alice", "from a colleague").await, ErrorCode::RecipientOffline);

    let mut alice = desk.sc.login("alice").await;
    assert_no_more_mail(&mut user, "alice", &mut alice).await;
}

async fn an_engineer_gets_unacked_messages_again_at_the_next_login(desk: Desk) {
    let (mut user, mut alice) = (desk.uc1.login("C1").await, desk.sc.login("alice").await);
    let receipts = user.submit_all(["read", "unread"].map(|text| message_to("alice", text))).await;
    alice.receive().await;
    hang_up(alice, "alice", &mut user).await;

    let again = desk.sc.login("alice").status(Status::Busy).await.message().await;
    assert_eq!((&again.message_id, again.offline), (&receipts[1].message_id, false));
}

async fn a_mailbox_full_by_count_refuses_the_sender(desk: Desk) {
    a_mailbox_takes_three(desk, "short").await;
}

async fn a_mailbox_full_by_bytes_refuses_the_sender(desk: Desk) {
    a_mailbox_takes_three(desk, &"x".repeat(10_000)).await;
}

/// Nothing is trimmed to make room, other mailboxes are not affected, and an ack frees its space.
async fn a_mailbox_takes_three(desk: Desk, text: &str) {
    let mut alice = desk.sc.login("alice").await;
    desk.uc1.accounts.tokens(&["C1", "C2"], false).await;
    let mut receipts = alice.submit_all(vec![message_to("C1", text); 3]).await;
    assert_refused(alice.send("C1", text).await, ErrorCode::MailboxFull);
    alice.send("C2", text).await.unwrap();

    let mut user = desk.uc1.login("C1").await;
    assert_eq!(user.receive().await.message_id, receipts.remove(0).message_id);
    receipts.push(alice.send("C1", text).await.unwrap());
    assert_refused(alice.send("C1", text).await, ErrorCode::MailboxFull);
    for receipt in receipts {
        assert_eq!(user.receive().await.message_id, receipt.message_id);
    }
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
}
