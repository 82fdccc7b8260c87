//! How messages and signals reach connected devices, also when the bus or the reader fails.

use std::time::Instant;

use deskwire_e2e::{Center, Client, Cluster, Connection, Desk, Infra, Wire, message_to, on_cluster_and_standalone};
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Ack, Platform, Receipt, Signal};
use serde_json::json;
use tokio::net::TcpSocket;

use crate::support::*;

on_cluster_and_standalone!(
    settings: { "send_rate_limit": 0 },
    every_device_gets_every_message_once_and_in_one_order,
    a_stalled_reader_loses_nothing_even_if_it_acks_ahead,
    a_session_that_fell_behind_the_ack_of_another_device_is_told,
);
on_cluster_and_standalone!(a_signal_reaches_connected_devices_only_and_is_never_stored);

async fn every_device_gets_every_message_once_and_in_one_order(desk: Desk) {
    const EACH: usize = 400;
    let (mut alice, mut bob) = (desk.sc.login("alice").await, desk.sc.login("bob").await);
    let mut desktop = desk.uc1.login("C1").await;
    let numbered = || (0..EACH).map(|number| message_to("C1", &number.to_string()));
    // Two devices log in while the messages flow, so they go over from the mailbox to live delivery.
    let late_logins = async {
        let first = desktop.message().await;
        let phone = desk.uc2.login("C1").platform(Platform::Ios).wire(Wire::Tcp).await;
        (first, phone, desk.uc1.login("C1").platform(Platform::Uwp).await)
    };
    let (_, _, (first, phone, tablet)) =
        tokio::join!(alice.submit_all(numbered()), bob.submit_all(numbered()), late_logins);
    let marker = alice.send("C1", "marker").await.unwrap();

    let mut order = vec![first];
    while order.len() < 2 * EACH {
        order.push(desktop.message().await);
    }
    assert_eq!(desktop.message().await.message_id, marker.message_id);
    assert!(order.is_sorted_by(|a, b| a.seq < b.seq));
    for sender in ["alice", "bob"] {
        let texts = order.iter().filter(|message| message.from == sender).map(|message| message.text.clone());
        assert!(texts.eq(numbered().map(|send| send.text)), "{sender}'s messages are out of order");
    }
    for mut device in [phone, tablet] {
        for expected in &order {
            assert_eq!(device.message().await.message_id, expected.message_id);
        }
        assert_eq!(device.message().await.message_id, marker.message_id);
    }
}

async fn a_stalled_reader_loses_nothing_even_if_it_acks_ahead(desk: Desk) {
    let mut alice = desk.sc.login("alice").wire(Wire::Tcp).await;
    let mut stalled = login_with_a_small_socket(&desk.uc1).await;
    let receipts = send_more_than_sockets_hold(&mut alice).await;
    assert_no_more_mail(&mut alice, "C2", &mut desk.uc1.login("C2").await).await;

    stalled.start(Request::Ack(Ack { seq: u64::MAX })).await;
    for receipt in receipts {
        assert_eq!(stalled.message().await.message_id, receipt.message_id);
    }
    assert_no_more_mail(&mut alice, "C1", &mut stalled).await;
    assert!(!stalled.backlog.iter().any(|frame| matches!(frame.body, Some(Body::Missed(_)))));
}

async fn a_session_that_fell_behind_the_ack_of_another_device_is_told(desk: Desk) {
    let mut alice = desk.sc.login("alice").wire(Wire::Tcp).await;
    let mut stalled = login_with_a_small_socket(&desk.uc1).await;
    let receipts = send_more_than_sockets_hold(&mut alice).await;
    let mut phone = desk.uc2.login("C1").platform(Platform::Ios).wire(Wire::Tcp).await;
    let mut last = 0;
    for _ in &receipts {
        last = phone.message().await.seq;
    }
    // All at once: one by one, acks could overtake the other session as it fills its socket, and leave two gaps.
    phone.ack(last).await;
    alice.send("C1", "after the gap").await.unwrap();

    let mut before_the_gap = receipts.iter();
    let is_mail = |body: &Body| matches!(body, Body::Message(_) | Body::Missed(_));
    while let Body::Message(message) = stalled.unasked("a message or `missed`", is_mail).await {
        assert_eq!(Some(&message.message_id), before_the_gap.next().map(|receipt| &receipt.message_id));
    }
    assert_ne!(before_the_gap.len(), 0, "`missed` came although nothing was missed");
    assert_eq!(stalled.message().await.text, "after the gap");
}

/// Logs `C1` in on a socket whose receive buffer does not grow.
async fn login_with_a_small_socket(center: &Center) -> Client {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(128 * 1024).unwrap();
    let mut client = Client::new(Connection::over(socket.connect(center.tcp).await.unwrap(), Wire::Tcp).await);
    let id = client.start(center.login("C1").request().await).await;
    client.welcomed(id).await.unwrap();
    client
}

/// 9 MB to `C1`. Linux lets a send buffer grow to 4 MiB.
async fn send_more_than_sockets_hold(sender: &mut Client) -> Vec<Receipt> {
    sender.submit_all(vec![message_to("C1", &"x".repeat(60_000)); 150]).await
}

#[tokio::test]
async fn a_message_is_published_only_to_the_nodes_that_hold_a_device() {
    let cluster = Cluster::start().await;
    let mut alice = cluster.sc.login("alice").await;
    let _devices = [
        cluster.uc2.login("on-one").await,
        cluster.uc1.login("on-both").await,
        cluster.uc2.login("on-both").platform(Platform::Ios).await,
    ];
    hang_up(cluster.uc1.login("on-none").await, "on-none", &mut alice).await;
    let bus = cluster.infra.bus().await;
    let mut traffic = bus.listen("deskwire.default.>").await;

    for uid in ["on-none", "on-one", "on-both"] {
        alice.send(uid, &format!("for {uid}")).await.unwrap();
    }
    let mut seen = Vec::new();
    while subjects_carrying(&seen, "for on-both").len() < 2 {
        seen.push(traffic.find(|message| carries(message, "for on-")).await);
    }

    let mut both = subjects_carrying(&seen, "for on-both");
    both.sort();
    assert_eq!(both, ["user-center.uc1", "user-center.uc2"]);
    assert_eq!(subjects_carrying(&seen, "for on-one"), ["user-center.uc2"]);
    assert_eq!(subjects_carrying(&seen, "for on-none").len(), 0);
}

#[tokio::test]
async fn a_message_that_the_bus_dropped_arrives_within_three_seconds_and_in_order() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    let link = cluster.infra.relay_nats(&mut cluster.uc1).await;
    cluster.launch().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);

    link.swallow();
    alice.send("C1", "down").await.unwrap();
    user.send("alice", "up").await.unwrap();
    let accepted = Instant::now();
    assert_eq!(user.message().await.text, "down");
    assert_eq!(alice.message().await.text, "up");
    assert_took_at_most(accepted, promised_secs(3));

    alice.send("C1", "dropped").await.unwrap();
    link.restore();
    alice.send("C1", "behind it").await.unwrap();
    assert_eq!(user.message().await.text, "dropped");
    assert_eq!(user.message().await.text, "behind it");
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
}

#[tokio::test]
async fn a_message_arrives_although_its_senders_node_died_before_publishing_it() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    let link = cluster.infra.relay_nats(&mut cluster.uc1).await;
    cluster.launch().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);

    link.swallow();
    let receipt = user.send("alice", "last words").await.unwrap();
    let accepted = Instant::now();
    cluster.uc1.kill();
    assert_eq!(alice.message().await.message_id, receipt.message_id);
    assert_took_at_most(accepted, promised_secs(3));
}

async fn a_signal_reaches_connected_devices_only_and_is_never_stored(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    desk.uc1.account("C1").await;
    alice.signal("C1", "to nobody").await.unwrap();

    let mut devices = [desk.uc1.login("C1").await, desk.uc2.login("C1").platform(Platform::Ios).await];
    let offer = Signal { to: "C1".into(), from: "mallory".into(), kind: "offer".into(), text: "v=0".into() };
    alice.tell(Request::Signal(offer)).await;
    for device in &mut devices {
        let Signal { from, kind, text, .. } = device.next_signal().await;
        assert_eq!([from, kind, text], ["alice", "offer", "v=0"]);
    }

    let mut later = desk.uc1.login("C1").await;
    assert_no_more_mail(&mut alice, "C1", &mut later).await;
    alice.signal("C1", "marker").await.unwrap();
    assert_eq!(later.next_signal().await.kind, "marker");
}
