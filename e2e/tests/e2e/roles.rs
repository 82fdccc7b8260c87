//! Who connects where, who may talk to whom, and what each role needs of the others.

use std::time::SystemTime;

use deskwire_e2e::{Cluster, Desk, Infra, Role, Wire, eventually, message_to, on_cluster_and_standalone};
use deskwire_schemas::v1::{Message, Send, Status};
use deskwire_schemas::{ErrorCode, unix_ms};
use serde_json::json;
use tokio::net::TcpStream;

use crate::support::*;

on_cluster_and_standalone!(a_user_and_an_engineer_talk_on_every_wire, in_support_mode_users_reach_only_engineers);
on_cluster_and_standalone!(settings: { "mode": "im" }, in_im_mode_users_message_signal_and_query_each_other);

async fn a_user_and_an_engineer_talk_on_every_wire(desk: Desk) {
    for (wire, user_center) in Wire::ALL.into_iter().zip([&desk.uc1, &desk.uc2, &desk.uc1]) {
        let mut alice = desk.sc.login("alice").wire(wire).await;
        let mut user = user_center.login("C1").wire(wire).await;

        let question = Send {
            client_id: format!("{wire:?}"),
            content_type: "image/png".into(),
            data: vec![0, 159, 255].into(),
            ..message_to("alice", "打印机 ไฟไหม้ 🔥")
        };
        let before = unix_ms(SystemTime::now());
        let receipt = user.submit(question.clone()).await.unwrap();
        assert_eq!(receipt.client_id, question.client_id);
        assert!((before..=unix_ms(SystemTime::now())).contains(&receipt.sent_at), "{receipt:?}");

        let received = alice.receive().await;
        let expected = Message {
            traceparent: String::new(),
            message_id: receipt.message_id,
            seq: received.seq,
            from: "C1".into(),
            to: question.to,
            client_id: question.client_id,
            text: question.text,
            content_type: question.content_type,
            data: question.data,
            sent_at: receipt.sent_at,
            offline: false,
            ticket_id: String::new(),
            attachment: None,
        };
        assert_eq!(received, expected);

        alice.send("C1", "On my way").await.unwrap();
        let answer = user.receive().await;
        assert_eq!((answer.from.as_str(), answer.text.as_str(), answer.offline), ("alice", "On my way", false));
    }
}

async fn in_support_mode_users_reach_only_engineers(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let mut ann = desk.uc1.login("ann").await;
    let mut bob = desk.uc2.login("bob").await;

    for uid in ["bob", "nobody", "ann"] {
        assert_refused(ann.send(uid, "psst").await, ErrorCode::Forbidden);
        assert_refused(ann.signal(uid, "psst").await, ErrorCode::Forbidden);
    }
    for uid in ["bob", "nobody"] {
        assert_refused(ann.presence(&[uid]).await, ErrorCode::Forbidden);
        assert_refused(ann.presence(&["alice", uid]).await, ErrorCode::Forbidden);
    }
    assert_no_more_mail(&mut alice, "bob", &mut bob).await;
    alice.signal("bob", "marker").await.unwrap();
    assert_eq!(bob.next_signal().await.kind, "marker");

    assert_eq!(ann.status_of("alice").await, Status::Online);
    ann.signal("alice", "typing").await.unwrap();
    assert_eq!(alice.next_signal().await.from, "ann");
}

async fn in_im_mode_users_message_signal_and_query_each_other(desk: Desk) {
    let mut ann = desk.uc1.login("ann").await;
    for (uid, center) in [("near", &desk.uc1), ("far", &desk.uc2)] {
        let mut other = center.login(uid).status(Status::Away).await;
        ann.send(uid, "hello").await.unwrap();
        assert_eq!(other.receive().await.text, "hello");
        other.signal("ann", "typing").await.unwrap();
        assert_eq!(ann.next_signal().await.from, uid);
        assert_eq!(ann.status_of(uid).await, Status::Away);
    }
    assert_refused(ann.send("nobody", "hello").await, ErrorCode::UnknownRecipient);
    assert_eq!(ann.list_engineers(false).await, []);
}

#[tokio::test]
async fn engineers_work_while_no_user_center_runs() {
    let infra = Infra::start().await;
    let sc = infra.node(Role::ServiceCenter, "sc", json!({})).started().await;
    let (mut alice, mut bob) = (sc.login("alice").await, sc.login("bob").wire(Wire::Tcp).await);
    assert_eq!(alice.welcome.server_id, "sc");

    alice.send("bob", "Quiet today").await.unwrap();
    assert_eq!(bob.receive().await.text, "Quiet today");
}

#[tokio::test]
async fn a_user_center_accepts_no_client_until_it_has_the_roster() {
    let infra = Infra::start().await;
    let mut sc = infra.node(Role::ServiceCenter, "sc", json!({})).started().await;
    let _alice = sc.login("alice").await;
    let mut uc = infra.node(Role::UserCenter, "uc1", json!({}));
    let (center, admin) = (uc.center(), uc.admin());
    let mut requests = infra.bus().await.listen("deskwire.default.roster.request").await;

    sc.freeze();
    uc.spawn();
    // By its second request it has everything but the roster.
    requests.next().await;
    requests.next().await;
    assert_eq!(admin.status("/healthz").await.unwrap(), 200);
    assert_eq!(admin.status("/readyz").await.unwrap(), 503);
    assert!(TcpStream::connect(center.tcp).await.is_err());
    assert!(TcpStream::connect(center.websocket).await.is_err());

    sc.thaw();
    eventually("the port opens", async || TcpStream::connect(center.tcp).await.is_ok()).await;
    let mut user = center.login("C1").wire(Wire::Tcp).await;
    assert_eq!(user.list_engineers(false).await, [engineer("alice", Status::Online)]);
}

#[tokio::test]
async fn users_outlive_the_service_center() {
    let mut cluster = Cluster::start().await;
    let _alice = cluster.sc.login("alice").await;
    let mut user = cluster.uc1.login("C1").await;
    roster_becomes(&mut user, &[engineer("alice", Status::Online)]).await;
    user.list_engineers(true).await;

    cluster.sc.kill();
    assert_eq!(user.roster_change().await, engineer("alice", Status::Offline));
    assert_eq!(user.list_engineers(false).await, []);
    assert!(cluster.uc1.admin().is_ready().await);
    let mut newcomer = cluster.uc2.login("C2").await;
    eventually("sends to alice are refused", async || {
        is_refused(&newcomer.send("alice", "Anyone?").await, ErrorCode::RecipientOffline)
    })
    .await;

    cluster.sc.start().await;
    let mut bob = cluster.sc.login("bob").await;
    roster_becomes(&mut user, &[engineer("bob", Status::Online)]).await;
    assert_no_more_mail(&mut user, "bob", &mut bob).await;
}

#[tokio::test]
async fn regions_that_share_a_nats_see_nothing_of_each_other() {
    let east = Cluster::start_with(json!({ "region": "east" })).await;
    let mut west_infra = Infra::start().await;
    west_infra.nats_server.kill();
    west_infra.nats_port = east.infra.nats_port;
    let mut west = Cluster::on(west_infra, json!({ "region": "west" }));
    west.launch().await;
    let bus = east.infra.bus().await;
    let mut east_traffic = bus.listen("deskwire.east.>").await;

    // The same node ids and the same uid in both.
    let (mut alice, mut bob) = (east.sc.login("alice").await, west.sc.login("bob").await);
    let (mut east_user, mut west_user) = (east.uc1.login("C1").await, west.uc1.login("C1").await);
    roster_becomes(&mut east_user, &[engineer("alice", Status::Online)]).await;
    roster_becomes(&mut west_user, &[engineer("bob", Status::Online)]).await;
    assert_refused(east_user.send("bob", "Hello?").await, ErrorCode::Forbidden);
    assert_eq!(alice.status_of("bob").await, Status::Offline);

    bob.send("C1", "west only").await.unwrap();
    assert_eq!(west_user.receive().await.text, "west only");
    assert_no_more_mail(&mut alice, "C1", &mut east_user).await;
    assert!(!east_traffic.so_far().await.iter().any(|message| carries(message, "west only")));

    let mut west_peers = bus.listen("deskwire.west.peers").await;
    west.uc2.terminate().await;
    west_peers.peers_up(&["uc1"]).await;
    let announcement = bus.listen("deskwire.east.peers").await.next().await;
    assert!(carries(&announcement, "uc1") && carries(&announcement, "uc2"), "{announcement:?}");
}
