//! The form of frames, and the limits on their fields.

use deskwire_e2e::{Client, Desk, Wire, in_time, message_to, on_cluster_and_standalone};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::{Ack, ClientFrame, Empty, Platform, Send, SetStatus, Signal, Status};
use serde_json::{Value, json};

use crate::support::*;

on_cluster_and_standalone!(
    json_frames_use_the_original_field_names_and_unknown_fields_are_ignored,
    requests_can_be_pipelined_right_behind_the_login,
    an_ack_or_a_signal_without_an_id_gets_no_reply,
    a_malformed_request_is_refused_and_leaves_the_session_open,
    a_field_may_reach_its_limit_and_not_pass_it,
    a_login_needs_a_valid_uid_and_a_platform,
);

async fn json_frames_use_the_original_field_names_and_unknown_fields_are_ignored(desk: Desk) {
    let (mut alice, token) = (desk.sc.login("alice").await, desk.uc1.account("C1").await);
    let mut browser = desk.uc1.connect(Wire::WebSocketJson).await;

    let login = json!({ "uid": "C1", "token": token, "platform": "PLATFORM_WEB", "from_the_future": [1] });
    let reply = exchange_json(&mut browser, json!({ "id": 1, "login": login, "novelty": {} })).await;
    assert_eq!((&reply["id"], &reply["welcome"]["heartbeat_timeout_ms"]), (&json!(1), &json!(720_000)));
    assert_eq!(reply["welcome"]["server_version"], env!("CARGO_PKG_VERSION"));
    assert!(reply["welcome"]["server_id"].is_string());

    let send = json!({ "to": "alice", "client_id": "7f3a", "data": "AP8=" });
    let reply = exchange_json(&mut browser, json!({ "id": 2, "send": send })).await;
    let message = alice.receive().await;
    assert_eq!(message.data, [0, 255][..]);
    let receipt =
        json!({ "message_id": message.message_id, "client_id": "7f3a", "sent_at": message.sent_at.to_string() });
    assert_eq!(reply, json!({ "id": 2, "receipt": receipt }));

    let reply = exchange_json(&mut browser, json!({ "id": 3, "query_presence": { "uids": ["alice"] } })).await;
    assert_eq!(reply["presence"]["entries"], json!([{ "uid": "alice", "status": "STATUS_ONLINE" }]));
    assert_eq!(exchange_json(&mut browser, json!({ "id": 4, "ping": {} })).await, json!({ "id": 4, "ok": {} }));
}

async fn exchange_json(client: &mut Client, frame: Value) -> Value {
    client.connection.feed_payload(frame.to_string().into()).await.unwrap();
    client.connection.flush().await.unwrap();
    serde_json::from_slice(&in_time("a reply", client.connection.read_payload()).await.unwrap()).unwrap()
}

async fn requests_can_be_pipelined_right_behind_the_login(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    for wire in Wire::ALL {
        let mut user = desk.uc1.connect(wire).await;
        let requests = [
            desk.uc1.login("C1").request().await,
            Request::Send(message_to("alice", "first")),
            Request::SetStatus(SetStatus { status: Status::Busy.into() }),
            Request::Send(message_to("alice", "second")),
        ];
        for id in user.start_all(requests).await {
            user.reply(id).await.unwrap();
        }
        assert_eq!(alice.status_of("C1").await, Status::Busy);
        assert_eq!([alice.receive().await.text, alice.receive().await.text], ["first", "second"]);
    }

    let mut impostor = desk.uc1.connect(Wire::Tcp).await;
    let login = desk.uc1.login("C1").token("guess").request().await;
    let ids = impostor.start_all([login, Request::Send(message_to("alice", "smuggled"))]).await;
    assert_refused(impostor.reply(ids[0]).await, ErrorCode::Unauthorized);
    impostor.closed().await;
    assert_no_more_mail(&mut desk.uc1.login("C2").await, "alice", &mut alice).await;
}

async fn an_ack_or_a_signal_without_an_id_gets_no_reply(desk: Desk) {
    let (mut alice, mut user) = (desk.sc.login("alice").await, desk.uc1.login("C1").await);
    alice.send("C1", "ack me").await.unwrap();
    let seq = user.message().await.seq;

    user.tell(Request::Ack(Ack { seq })).await;
    user.tell(Request::Signal(Signal { to: "alice".into(), kind: "typing".into(), ..Signal::default() })).await;
    alice.next_signal().await;
    user.set_status(Status::Away).await;
    assert!(user.backlog.is_empty(), "{user:?}");

    hang_up(user, "C1", &mut alice).await;
    assert_no_more_mail(&mut alice, "C1", &mut desk.uc2.login("C1").await).await;
}

async fn a_malformed_request_is_refused_and_leaves_the_session_open(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    for wire in Wire::ALL {
        let mut user = desk.uc1.login("C1").wire(wire).await;

        for request in [Request::Ping(Empty {}), Request::Send(message_to("alice", "no id"))] {
            user.tell(request).await;
            assert_eq!(user.error().await.kind(), Some(ErrorCode::BadRequest));
        }
        user.write(&[ClientFrame { id: 77, request: None }]).await;
        assert_refused(user.reply(77).await, ErrorCode::BadRequest);
        assert_refused(user.ask(desk.uc1.login("C2").request().await).await, ErrorCode::BadRequest);
        assert_refused(user.ask(Request::SetStatus(SetStatus::default())).await, ErrorCode::BadRequest);
        for uid in ["off:alice", "a b", &"x".repeat(129)] {
            assert_refused(user.send(uid, "astray").await, ErrorCode::BadRequest);
            assert_refused(user.signal(uid, "astray").await, ErrorCode::BadRequest);
            assert_refused(user.presence(&[uid]).await, ErrorCode::BadRequest);
        }

        assert_no_more_mail(&mut user, "alice", &mut alice).await;
    }
}

async fn a_field_may_reach_its_limit_and_not_pass_it(desk: Desk) {
    let content =
        |text: usize, data: usize| Send { data: vec![255; data].into(), ..message_to("C1", &"\u{1}".repeat(text)) };
    let client_id = |length| Send { client_id: "c".repeat(length), ..message_to("C1", "hi") };
    let mut user = desk.uc1.login("C1").await;

    for wire in Wire::ALL {
        let mut alice = desk.sc.login("alice").wire(wire).await;
        // JSON spends six bytes on each of these characters, and the frame limit leaves room for that.
        for send in [content(65_536, 0), content(1, 65_535)] {
            alice.submit(send.clone()).await.unwrap();
            let message = user.receive().await;
            assert!((message.text, message.data) == (send.text, send.data), "the content changed");
        }
        for send in [content(65_537, 0), content(32_768, 32_769), client_id(65)] {
            assert_refused(alice.submit(send).await, ErrorCode::TooLarge);
        }
        let signal = Signal { to: "C1".into(), text: "x".repeat(65_537), ..Signal::default() };
        assert_refused(alice.ask(Request::Signal(signal)).await, ErrorCode::TooLarge);

        let longest_uid = "u".repeat(128);
        assert_eq!(alice.presence(&[longest_uid.as_str(); 1000]).await.unwrap().len(), 1000);
        assert_refused(alice.presence(&["C1"; 1001]).await, ErrorCode::TooLarge);
    }

    desk.sc.login("alice").await.submit(client_id(64)).await.unwrap();
    assert_eq!(user.receive().await.client_id.len(), 64);
}

async fn a_login_needs_a_valid_uid_and_a_platform(desk: Desk) {
    for uid in ["", "a:b", "a b", "a\n", "a\0", &"x".repeat(129), &"界".repeat(43)] {
        assert_refused(desk.uc1.login(uid).token("any").attempt().await, ErrorCode::BadRequest);
    }
    assert_refused(desk.uc1.login("C1").platform(Platform::Unspecified).attempt().await, ErrorCode::BadRequest);
    let unknown_platform = desk.uc1.login("C1").wire(Wire::Tcp).with(|login| login.platform = 99);
    assert_refused(unknown_platform.attempt().await, ErrorCode::BadRequest);

    // Each is an account of its own, whatever its characters mean to NATS, Redis or JSON.
    let mut alice = desk.sc.login("alice").await;
    let mut users = Vec::new();
    for uid in ["bob", "Bob", "a.*.>", "{\"}\\/", "ลูกค้า🔥", &"x".repeat(128)] {
        users.push((uid.to_owned(), desk.uc1.login(uid).await));
        alice.send(uid, uid).await.unwrap();
    }
    for (uid, mut user) in users {
        assert_eq!(user.receive().await.text, uid);
        user.send("alice", "hi").await.unwrap();
        assert_eq!(alice.receive().await.from, uid);
    }
}
