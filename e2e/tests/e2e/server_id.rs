//! A `server_id` belongs to one node at a time, and never costs an account its data.

use std::time::{Duration, Instant};

use deskwire_e2e::{Cluster, Infra, Role, message_to};
use deskwire_schemas::cluster::{ToRouter, to_router};
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{SetStatus, Status};
use prost::Message as _;
use redis::AsyncTypedCommands;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_user_center_whose_id_is_held_waits_six_seconds_and_exits() {
    let cluster = Cluster::start().await;
    let mut user = cluster.uc1.login("C1").await;
    let mut twin = cluster.infra.node(Role::UserCenter, "uc1", json!({}));

    let started = Instant::now();
    twin.spawn();
    assert!(!twin.exited().await.success());
    assert!(started.elapsed() >= Duration::from_secs(6), "gave up after {:?}", started.elapsed());
    assert_took_at_most(started, Duration::from_secs(10));
    assert!(twin.log().lines().last().unwrap().contains("uc1"));

    assert_eq!(hash(&cluster.infra, "uc1").await, fields(&[("C1:0", "1")]));
    assert_no_more_mail(&mut cluster.sc.login("alice").await, "C1", &mut user).await;
}

#[tokio::test]
async fn a_frozen_node_that_wakes_to_find_its_id_taken_exits_and_touches_nothing() {
    let mut cluster = Cluster::start().await;
    let mut alice = cluster.sc.login("alice").await;
    let _replaced = cluster.uc1.login("C1").await;
    let mut stranded = cluster.uc1.login("C2").await;

    cluster.uc1.freeze();
    let successor = cluster.infra.node(Role::UserCenter, "uc1", json!({})).started().await;
    let mut user = successor.login("C1").status(Status::Busy).await;
    let away = SetStatus { status: Status::Away.into() };
    stranded.start_all([Request::SetStatus(away), Request::Send(message_to("alice", "stale"))]).await;
    let mut to_router = cluster.infra.bus().await.listen("deskwire.default.router.in").await;

    cluster.uc1.thaw();
    assert!(!cluster.uc1.exited().await.success());
    assert!(cluster.uc1.log().lines().last().unwrap().contains("uc1"));
    let last_words = stranded.closed().await;
    assert!(!last_words.iter().any(|body| matches!(body, Body::Ok(_) | Body::Receipt(_))), "{last_words:?}");

    assert_eq!(hash(&cluster.infra, "uc1").await, fields(&[("C1:0", "2")]));
    assert_no_more_mail(&mut user, "alice", &mut alice).await;
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
    for message in to_router.so_far().await {
        let request = ToRouter::decode(message.payload).unwrap().request;
        assert!(!matches!(request, Some(to_router::Request::Leave(_))), "it unregistered its successor");
    }
}

#[tokio::test]
async fn a_node_whose_id_is_the_uid_of_an_account_refuses_to_start() {
    let infra = Infra::start().await;
    let mut redis = infra.redis().await;
    let accounts = [
        (Role::UserCenter, "has-token", "token"),
        (Role::UserCenter, "has-device", "device:1"),
        (Role::ServiceCenter, "has-class-token", "token:0"),
    ];
    for (role, uid, field) in accounts {
        redis.hset(uid, field, "{}").await.unwrap();
        let mut node = infra.node(role, uid, json!({}));
        node.spawn();
        assert!(!node.exited().await.success());
        assert!(node.log().lines().last().unwrap().contains(uid));

        assert_eq!(hash(&infra, uid).await, fields(&[(field, "{}")]));
        assert_eq!(redis.ttl(uid).await.unwrap().raw(), -1, "the account was given an expiry");
    }
}

#[tokio::test]
async fn an_account_written_under_the_id_of_a_running_node_survives_its_clean_exit() {
    let infra = Infra::start().await;
    let mut sc = infra.node(Role::ServiceCenter, "sc", json!({})).started().await;
    let _alice = sc.login("alice").await;
    let mut redis = infra.redis().await;
    redis.hset("sc", "token", "precious").await.unwrap();

    assert!(sc.terminate().await.success());
    assert_eq!(hash(&infra, "sc").await, fields(&[("token", "precious")]));
    assert_eq!(redis.ttl("sc").await.unwrap().raw(), -1, "the account was left to expire");
}
