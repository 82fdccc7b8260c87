//! The admin port: health, readiness and tokens.

use deskwire_e2e::{API_KEY, Admin, Cluster, Desk, Infra, Node, Role, eventually, on_cluster_and_standalone};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::Platform;
use reqwest::Method;
use serde_json::json;

use crate::support::*;

on_cluster_and_standalone!(
    health_is_served_on_the_admin_port_and_on_no_client_port,
    issuing_a_token_needs_the_api_key,
    a_token_is_issued_for_one_class_or_for_all,
    a_token_request_that_makes_no_sense_is_refused,
);

async fn health_is_served_on_the_admin_port_and_on_no_client_port(desk: Desk) {
    for path in ["/healthz", "/readyz"] {
        assert_eq!(desk.admin.status(path).await.unwrap(), 200);
        for center in [&desk.uc1, &desk.sc] {
            let status = Admin::new(center.websocket).status(path).await;
            assert!(!status.is_some_and(|status| status.is_success()), "{path} on a client port: {status:?}");
        }
    }
}

#[tokio::test]
async fn readiness_follows_redis_and_nats_while_health_and_clients_stay() {
    let mut cluster = Cluster::start().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);

    cluster.infra.redis_server.terminate().await;
    readiness_becomes(503, &[&cluster.uc1, &cluster.sc]).await;
    readiness_becomes(200, &[&cluster.router]).await;
    let admin = cluster.desk().admin;
    assert_eq!(admin.status("/readyz/without-nats").await.unwrap(), 503);
    assert_refused(user.send("alice", "no store").await, ErrorCode::Unavailable);
    assert_refused(cluster.uc1.login("C1").token("any").attempt().await, ErrorCode::Unavailable);
    cluster.infra.redis_server.spawn();
    readiness_becomes(200, &[&cluster.uc1, &cluster.sc]).await;

    cluster.infra.nats_server.kill();
    readiness_becomes(503, &[&cluster.uc1, &cluster.sc, &cluster.router]).await;
    assert_eq!(admin.status("/readyz/without-nats").await.unwrap(), 200);
    cluster.infra.nats_server.spawn();
    readiness_becomes(200, &[&cluster.uc1, &cluster.sc, &cluster.router]).await;

    assert_no_more_mail(&mut alice, "C1", &mut user).await;
    assert_no_more_mail(&mut user, "alice", &mut alice).await;
}

#[tokio::test]
async fn a_node_that_reports_ready_after_a_redis_restart_serves_the_first_login() {
    let mut infra = Infra::start().await;
    let sc = infra.node(Role::ServiceCenter, "sc", json!({})).started().await;
    // Several times, because a node's connections to Redis can come back in any order.
    for _ in 0..4 {
        infra.redis_server.terminate().await;
        readiness_becomes(503, &[&sc]).await;
        infra.redis_server.spawn();
        infra.ready().await;
        readiness_becomes(200, &[&sc]).await;
        sc.login("alice").await;
    }
}

#[tokio::test]
async fn nodes_started_before_redis_and_nats_wait_for_them() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    cluster.infra.redis_server.kill();
    cluster.infra.nats_server.kill();
    for node in [&mut cluster.router, &mut cluster.sc, &mut cluster.uc1] {
        node.spawn();
    }
    readiness_becomes(503, &[&cluster.router, &cluster.sc, &cluster.uc1]).await;

    cluster.infra.redis_server.spawn();
    cluster.infra.nats_server.spawn();
    readiness_becomes(200, &[&cluster.router, &cluster.sc, &cluster.uc1]).await;
    assert!(cluster.router.terminate().await.success());
}

/// Health must be good whatever the readiness.
async fn readiness_becomes(status: u16, nodes: &[&Node]) {
    for node in nodes {
        let (admin, what) = (node.admin(), format!("{} answers {status}", node.directory().display()));
        eventually(&what, async || admin.status("/readyz").await.is_some_and(|seen| seen == status)).await;
        assert_eq!(admin.status("/healthz").await.unwrap(), 200);
    }
}

async fn issuing_a_token_needs_the_api_key(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let without_key = desk.admin.request(Method::POST, "/v1/tokens").json(&json!({ "uid": "C1" }));
    assert_eq!(without_key.send().await.unwrap().status(), 401);

    let mut admin = desk.admin.clone();
    for key in ["wrong".to_owned(), API_KEY[..API_KEY.len() - 1].to_owned(), format!("{API_KEY}0")] {
        admin.key = key;
        let (status, error) = admin.post("/v1/tokens", json!({ "uid": "C1" })).await;
        assert_eq!((status.as_u16(), &error["code"]), (401, &json!("unauthorized")));
    }
    assert_refused(alice.send("C1", "no such account").await, ErrorCode::UnknownRecipient);
}

#[tokio::test]
async fn a_node_without_an_api_key_serves_no_api() {
    let infra = Infra::start().await;
    let node = infra.node(Role::ServiceCenter, "sc", json!({ "api_key": null })).started().await;
    for key in ["", API_KEY] {
        let request = node.admin().request(Method::POST, "/v1/tokens").bearer_auth(key).json(&json!({ "uid": "C1" }));
        assert_eq!(request.send().await.unwrap().status(), 404);
    }
}

async fn a_token_is_issued_for_one_class_or_for_all(desk: Desk) {
    let for_all = desk.admin.issue_token(json!({ "uid": "C1" })).await;
    let login = |token, platform| desk.uc2.login("C1").token(token).platform(platform).attempt();
    for platform in [Platform::Web, Platform::Ios, Platform::Uwp] {
        login(&for_all, platform).await.unwrap();
    }

    let for_desktop = desk.admin.issue_token(json!({ "uid": "C1", "class": 0 })).await;
    login(&for_desktop, Platform::Web).await.unwrap();
    login(&for_all, Platform::Ios).await.unwrap();
    assert_refused(login(&for_all, Platform::Web).await, ErrorCode::Unauthorized);
    assert_refused(login(&for_desktop, Platform::Ios).await, ErrorCode::Unauthorized);
}

async fn a_token_request_that_makes_no_sense_is_refused(desk: Desk) {
    let user_token = desk.admin.issue_token(json!({ "uid": "C1" })).await;
    let engineer_token = desk.admin.issue_token(json!({ "uid": "alice", "engineer": true })).await;
    let requests = [
        (json!({ "uid": "C1", "engineer": true }), 409),
        (json!({ "uid": "alice" }), 409),
        (json!({}), 400),
        (json!({ "uid": "off:C1" }), 400),
        (json!({ "uid": "C1", "class": 3 }), 400),
        (json!(["C1"]), 400),
    ];
    for (request, expected) in requests {
        let (status, error) = desk.admin.post("/v1/tokens", request.clone()).await;
        assert_eq!(status, expected, "{request}");
        assert!(error["code"].is_string() && error["message"].is_string(), "{error}");
    }

    desk.uc1.login("C1").token(&user_token).await;
    desk.sc.login("alice").token(&engineer_token).await;
}
