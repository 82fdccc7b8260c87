//! What a backend can do over HTTP.

use deskwire_e2e::{Cluster, Desk, eventually, on_cluster_and_standalone, within};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Platform, Status};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;

on_cluster_and_standalone!(
    a_token_stops_working_after_its_time_and_its_session_goes_on,
    revoking_removes_tokens_and_push_ids_and_ends_every_session,
    no_engineer_inherits_a_revoked_users_mail,
    presence_and_the_roster_show_the_true_status_of_the_invisible,
    a_backend_sends_under_any_name_and_can_repeat_a_send,
    a_body_is_json_whatever_its_content_type,
    a_misspelt_field_is_refused_by_name_and_nothing_is_done,
);
on_cluster_and_standalone!(settings: { "mailbox_limit": 1 }, a_refusal_has_a_code_a_message_and_a_fitting_status);

async fn a_token_stops_working_after_its_time_and_its_session_goes_on(desk: Desk) {
    let token = desk.admin.issue_token(json!({ "uid": "C1", "ttl_ms": 3000 })).await;
    let mut phone = desk.uc1.login("C1").platform(Platform::Ios).token(&token).await;
    let is_expired = async || is_refused(&desk.uc2.login("C1").token(&token).attempt().await, ErrorCode::Unauthorized);
    within(promised_secs(3), "the token expires", is_expired).await;
    phone.ping().await;

    let lasting = desk.admin.issue_token(json!({ "uid": "C1" })).await;
    desk.uc1.login("C1").token(&lasting).await;
}

async fn no_engineer_inherits_a_revoked_users_mail(desk: Desk) {
    desk.admin.issue_token(json!({ "uid": "C1" })).await;
    desk.admin.post("/v1/messages", json!({ "from": "bot", "to": "C1", "text": "private" })).await;
    assert_eq!(desk.admin.delete("/v1/tokens/C1").await.0, 200);
    assert_eq!(desk.admin.post("/v1/tokens", json!({ "uid": "C1", "engineer": true })).await.0, 409);
}

async fn revoking_removes_tokens_and_push_ids_and_ends_every_session(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let uid = "王/a+b%";
    let token = desk.uc1.account(uid).await;
    let phone = desk.uc1.login(uid).platform(Platform::Ios).push_id("apns-1").await;
    let browser = desk.uc2.login(uid).await;

    for _ in 0..2 {
        let (status, body) = desk.admin.delete("/v1/tokens/%E7%8E%8B%2Fa+b%25").await;
        assert_eq!((status.as_u16(), body), (200, json!({})));
    }
    for mut client in [phone, browser] {
        let goodbye = client.goodbye().await;
        assert_eq!((goodbye.reason.as_str(), goodbye.reconnect), ("revoked", false));
    }
    assert_refused(desk.uc1.login(uid).token(&token).attempt().await, ErrorCode::Unauthorized);
    let presence = &alice.presence(&[uid]).await.unwrap()[0];
    assert_eq!((presence.status(), presence.pushable), (Status::Offline, false));
}

async fn presence_and_the_roster_show_the_true_status_of_the_invisible(desk: Desk) {
    let _alice = desk.sc.login("alice").status(Status::Invisible).await;
    let _phone = desk.uc2.login("C1").platform(Platform::Ios).push_id("apns-1").status(Status::Invisible).await;
    let alice = json!({ "uid": "alice", "status": "STATUS_INVISIBLE" });
    for admin in &desk.admins {
        let (_, presence) = admin.post("/v1/presence", json!({ "uids": ["C1", "nobody", "alice"] })).await;
        let user = json!({ "uid": "C1", "status": "STATUS_INVISIBLE", "pushable": true });
        assert_eq!(presence, json!({ "entries": [user, { "uid": "nobody" }, alice] }));
        let roster = json!({ "engineers": [alice] });
        eventually("the roster has alice", async || admin.get("/v1/engineers").await.1 == roster).await;
    }
}

async fn a_backend_sends_under_any_name_and_can_repeat_a_send(desk: Desk) {
    let (mut alice, mut user) = (desk.sc.login("alice").await, desk.uc2.login("C1").await);
    for (to, recipient) in [("C1", &mut user), ("alice", &mut alice)] {
        let send = json!({ "from": "billing-bot", "to": to, "client_id": "once", "text": SCRIPTS[1], "data": "AP8=" });
        let (_, receipt) = desk.admin.post("/v1/messages", send.clone()).await;
        for admin in &desk.admins {
            assert_eq!(admin.post("/v1/messages", send.clone()).await.1, receipt);
        }
        let message = recipient.receive().await;
        assert_eq!((&*message.from, &*message.text, &*message.data), ("billing-bot", SCRIPTS[1], &[0, 255][..]));
        assert_eq!(
            (json!(message.message_id), message.sent_at),
            (receipt["message_id"].clone(), number(&receipt["sent_at"]))
        );
    }
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
}

async fn a_body_is_json_whatever_its_content_type(desk: Desk) {
    let request = desk.admin.request(Method::POST, "/v1/tokens").body(r#"{"uid": "C1"}"#);
    let (_, body) = desk.admin.call(request.header("content-type", "application/x-www-form-urlencoded")).await;
    desk.uc1.login("C1").token(body["token"].as_str().unwrap()).await;
}

async fn a_misspelt_field_is_refused_by_name_and_nothing_is_done(desk: Desk) {
    let misspelt = [
        ("enginer", desk.admin.post("/v1/tokens", json!({ "uid": "alice", "enginer": true })).await),
        ("ttl", desk.admin.post("/v1/tokens", json!({ "uid": "alice", "ttl": 1000 })).await),
        ("too", desk.admin.post("/v1/tickets/1/transfer", json!({ "too": "alice" })).await),
        ("status", desk.admin.get("/v1/tickets?status=TICKET_STATE_QUEUED").await),
    ];
    for (field, (status, error)) in misspelt {
        assert_eq!(status, 400);
        assert_eq!(error["message"], format!("cannot read the request: this call has no field `{field}`"));
    }
    assert_eq!(desk.admin.post("/v1/tokens?ttl_ms=1000", json!({ "uid": "alice" })).await.0, 400);
    assert_eq!(desk.admin.get("/v1/users/alice").await.0, 404);
    assert_eq!(desk.admin.post("/v1/tokens", json!({ "uid": "alice", "ttlMs": 1000 })).await.0, 200);
}

async fn a_refusal_has_a_code_a_message_and_a_fitting_status(desk: Desk) {
    desk.sc.account("alice").await;
    desk.uc1.account("C1").await;
    let send = |from: &str, to: &str, text: &str| json!({ "from": from, "to": to, "text": text }).to_string();
    let query = |uids: Vec<&str>| json!({ "uids": uids }).to_string();
    assert_eq!(desk.admin.post("/v1/messages", json!({ "from": "bot", "to": "C1", "text": "fills it" })).await.0, 200);
    let refusals = [
        (Method::POST, "/v1/messages", send("bot", "nobody", "hi"), 404, "unknown_recipient"),
        (Method::POST, "/v1/messages", send("bot", "alice", "hi"), 409, "recipient_offline"),
        (Method::POST, "/v1/messages", send("bot", "C1", "hi"), 409, "mailbox_full"),
        (Method::POST, "/v1/messages", send("bot", "alice", ""), 400, "bad_request"),
        (Method::POST, "/v1/messages", send("", "C1", "hi"), 400, "bad_request"),
        (Method::POST, "/v1/messages", send("a bot", "C1", "hi"), 400, "bad_request"),
        (Method::POST, "/v1/messages", send("bot", "C1", &"x".repeat(65_537)), 413, "too_large"),
        (Method::POST, "/v1/messages", " ".repeat(512 * 1024 + 1), 413, "too_large"),
        (Method::POST, "/v1/messages", "{".into(), 400, "bad_request"),
        (Method::POST, "/v1/presence", query(vec!["C1"; 1001]), 413, "too_large"),
        (Method::POST, "/v1/presence", query(vec!["off:C1"]), 400, "bad_request"),
        (Method::POST, "/v1/presence", String::new(), 400, "bad_request"),
        (Method::DELETE, "/v1/tokens/off:C1", String::new(), 400, "bad_request"),
        (Method::DELETE, "/v1/tokens/%FF", String::new(), 400, "bad_request"),
        (Method::GET, "/v1/msg-record?limit=many", String::new(), 400, "bad_request"),
        (Method::GET, "/v1/tokens", String::new(), 405, "bad_request"),
        (Method::GET, "/v1/nothing", String::new(), 404, "not_found"),
    ];
    for (method, path, body, expected, code) in refusals {
        let (status, error) = desk.admin.call(desk.admin.request(method, path).body(body.clone())).await;
        assert_eq!((status.as_u16(), &error["code"]), (expected, &json!(code)), "{path} {body:.80}");
        assert!(error["message"].as_str().is_some_and(|message| !message.is_empty()), "{error}");
    }
}

#[tokio::test]
async fn without_the_store_calls_are_unavailable_and_say_when_to_retry() {
    let mut cluster = Cluster::start().await;
    cluster.infra.redis_server.kill();
    let admin = cluster.uc1.admin();
    for (path, body) in [
        ("/v1/tokens", json!({ "uid": "C1" })),
        ("/v1/presence", json!({ "uids": ["C1"] })),
        ("/v1/messages", json!({ "from": "bot", "to": "C1", "text": "hi" })),
    ] {
        let response = admin.request(Method::POST, path).bearer_auth(&admin.key).json(&body).send().await.unwrap();
        assert_eq!(response.status(), 503);
        assert!(response.headers().contains_key("retry-after"), "{path}");
        assert_eq!(response.json::<Value>().await.unwrap()["code"], "unavailable");
    }
}

#[tokio::test]
async fn nodes_are_listed_with_their_state_until_they_are_dead() {
    let mut cluster = Cluster::start().await;
    let (_user, admin) = (cluster.uc2.login("C1").await, cluster.sc.admin());
    let node = |id, role, state| json!({ "server_id": id, "role": format!("NODE_ROLE_{role}"), "state": format!("PEER_STATE_{state}") });
    let mut nodes = vec![
        node("uc1", "USER_CENTER", "UP"),
        node("uc2", "USER_CENTER", "UP"),
        node("sc", "SERVICE_CENTER", "UP"),
        node("router", "MESSAGE_ROUTER", "UP"),
    ];
    nodes[1]["connections"] = 1.into();
    let list_becomes = async |nodes: &[Value]| {
        eventually(&format!("the nodes are {nodes:?}"), async || {
            admin.get("/v1/nodes").await.1["nodes"] == json!(nodes)
        })
        .await;
    };
    list_becomes(&nodes).await;

    cluster.uc1.kill();
    nodes[0] = node("uc1", "USER_CENTER", "LOST");
    list_becomes(&nodes).await;
    cluster.router.kill();
    list_becomes(&nodes[1..3]).await;
}
