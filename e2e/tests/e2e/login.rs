//! Tokens, roles, and the record that a device leaves.

use deskwire_e2e::{Cluster, Desk, eventually, on_cluster_and_standalone};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Platform, Status};
use redis::AsyncTypedCommands;
use serde_json::json;

use crate::support::*;

on_cluster_and_standalone!(
    a_wrong_token_and_an_unknown_uid_get_the_same_answer,
    an_expired_token_never_matches,
    the_token_is_read_only_at_login,
    each_center_admits_only_its_own_kind,
    a_push_id_outlives_the_connection_until_logout_or_another_account_takes_it,
);

#[tokio::test]
async fn a_class_token_wins_over_the_general_one_and_an_empty_one_never_matches() {
    let cluster = Cluster::start().await;
    let mut redis = cluster.infra.redis().await;
    redis.hset_multiple("C1", &[("token", "general"), ("token:1", "mobile"), ("token:2", "")]).await.unwrap();
    redis.hset("blank", "token", "").await.unwrap();
    let attempt = |uid, token, platform| cluster.uc1.login(uid).token(token).platform(platform).attempt();

    attempt("C1", "general", Platform::Web).await.unwrap();
    attempt("C1", "mobile", Platform::Ios).await.unwrap();
    let mismatches = [
        ("C1", "general", Platform::Ios),
        ("C1", "mobile", Platform::Web),
        ("C1", "General", Platform::Web),
        ("c1", "general", Platform::Web),
        ("C1", "general", Platform::Uwp),
        ("C1", "", Platform::Uwp),
        ("blank", "", Platform::Web),
        ("nobody", "", Platform::Web),
    ];
    for (uid, token, platform) in mismatches {
        assert_refused(attempt(uid, token, platform).await, ErrorCode::Unauthorized);
    }
    assert!(!exists(&cluster.infra, "nobody").await);
}

async fn a_wrong_token_and_an_unknown_uid_get_the_same_answer(desk: Desk) {
    desk.uc1.account("C1").await;
    desk.sc.account("alice").await;
    for center in [&desk.uc1, &desk.sc] {
        let unknown = assert_refused(center.login("nobody").token("guess").attempt().await, ErrorCode::Unauthorized);
        for uid in ["C1", "alice"] {
            assert_eq!(center.login(uid).token("guess").attempt().await.unwrap_err(), unknown);
        }
    }
}

async fn an_expired_token_never_matches(desk: Desk) {
    let lasting = desk.admin.issue_token(json!({ "uid": "C1", "ttl_ms": 3_600_000 })).await;
    let fleeting = desk.admin.issue_token(json!({ "uid": "C2", "ttl_ms": 300 })).await;

    eventually("the token expires", async || {
        is_refused(&desk.uc1.login("C2").token(&fleeting).attempt().await, ErrorCode::Unauthorized)
    })
    .await;
    desk.uc1.login("C1").token(&lasting).await;

    // The expiry belongs to the token, not to the account.
    let renewed = desk.admin.issue_token(json!({ "uid": "C2" })).await;
    desk.uc1.login("C2").token(&renewed).await;
}

async fn the_token_is_read_only_at_login(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let old_token = desk.uc1.account("C1").await;
    let mut user = desk.uc1.login("C1").await;

    desk.admin.issue_token(json!({ "uid": "C1" })).await;
    assert_refused(desk.uc2.login("C1").token(&old_token).attempt().await, ErrorCode::Unauthorized);
    assert_no_more_mail(&mut user, "alice", &mut alice).await;
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
}

async fn each_center_admits_only_its_own_kind(desk: Desk) {
    let (user_token, engineer_token) = (desk.uc1.account("C1").await, desk.sc.account("alice").await);

    assert_refused(desk.sc.login("C1").token(&user_token).attempt().await, ErrorCode::Forbidden);
    assert_refused(desk.uc1.login("alice").token(&engineer_token).attempt().await, ErrorCode::Forbidden);
    desk.uc1.login("C1").token(&user_token).await;
    desk.sc.login("alice").token(&engineer_token).await;
}

async fn a_push_id_outlives_the_connection_until_logout_or_another_account_takes_it(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let phone = |uid, push_id| desk.uc1.login(uid).platform(Platform::Ios).push_id(push_id);

    hang_up(phone("stays", "apns-1").await, "stays", &mut alice).await;
    hang_up(phone("sold-phone", "apns-2").await, "sold-phone", &mut alice).await;
    let _buyer = desk.uc2.login("buyer").platform(Platform::Ios).push_id("apns-2").await;
    phone("logs-out", "apns-3").await.logout().await;

    let entries = alice.presence(&["stays", "sold-phone", "buyer", "logs-out"]).await.unwrap();
    let seen: Vec<_> = entries.iter().map(|entry| (entry.status(), entry.pushable)).collect();
    let (offline, online) = (Status::Offline, Status::Online);
    assert_eq!(seen, [(offline, true), (offline, false), (online, true), (offline, false)]);
}

#[tokio::test]
async fn backends_can_read_the_device_record_in_redis_after_the_connection_ends() {
    let cluster = Cluster::start().await;
    let mut alice = cluster.sc.login("alice").await;
    let login = cluster.uc2.login("C1").platform(Platform::Android).push_id("fcm-1");
    let mut phone = login.with(|login| login.channel_id = "shop".into()).await;
    assert_eq!(device_record(&cluster.infra, "C1", 1).await["push_id"], "fcm-1");
    phone.set_push_id("fcm-2").await;
    hang_up(phone, "C1", &mut alice).await;

    let record = device_record(&cluster.infra, "C1", 1).await;
    let expected = json!({
        "address": "127.0.0.1", "channel_id": "shop", "platform": 6, "push_id": "fcm-2", "sid": "uc2", "type": 1,
        "uid": "C1",
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&record[field], value, "`{field}` of {record}");
    }
    let uptime = record["uptime"].as_str().unwrap();
    let numbers: Vec<u32> = uptime.split(['/', ' ', ':']).map(|number| number.parse().unwrap()).collect();
    let [year, month, day, hour, minute, second] = numbers[..] else { panic!("uptime is {uptime}") };
    assert_eq!(uptime, format!("{year}/{month}/{day} {hour}:{minute}:{second}"));

    let mut account_fields: Vec<_> = hash(&cluster.infra, "C1").await.into_keys().collect();
    account_fields.sort();
    assert_eq!(account_fields, ["device:1", "token:0", "token:1", "token:2"]);
}
