//! What an account's status is, and how a node keeps its presence key true.

use std::time::Duration;

use deskwire_e2e::{Cluster, Desk, Infra, eventually, in_time, on_cluster_and_standalone, within};
use deskwire_schemas::v1::{Platform, PresenceEntry, Status};
use futures_util::StreamExt;
use redis::AsyncTypedCommands;
use serde_json::json;

use crate::support::*;

on_cluster_and_standalone!(
    an_account_shows_its_most_available_device,
    only_a_mobile_or_uwp_push_id_makes_an_account_pushable,
    engineers_query_users_and_engineers_in_one_list,
    an_invisible_account_reads_as_offline_and_still_gets_messages,
);

async fn an_account_shows_its_most_available_device(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let mut tablet = desk.uc2.login("C1").platform(Platform::Uwp).status(Status::Invisible).await;
    let mut phone = desk.uc1.login("C1").platform(Platform::Ios).status(Status::Away).await;
    assert_eq!(alice.status_of("C1").await, Status::Away);
    let desktop = desk.uc2.login("C1").status(Status::Busy).await;
    assert_eq!(alice.status_of("C1").await, Status::Busy);
    tablet.set_status(Status::Online).await;
    assert_eq!(alice.status_of("C1").await, Status::Online);

    drop(tablet);
    status_becomes(&mut alice, "C1", Status::Busy).await;
    drop(desktop);
    status_becomes(&mut alice, "C1", Status::Away).await;
    phone.set_status(Status::Busy).await;
    assert_eq!(alice.status_of("C1").await, Status::Busy);
    hang_up(phone, "C1", &mut alice).await;
}

async fn only_a_mobile_or_uwp_push_id_makes_an_account_pushable(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let mut is_pushable = async |uid| alice.presence(&[uid]).await.unwrap()[0].pushable;

    for (uid, platform, pushable) in
        [("desktop", Platform::Windows, false), ("mobile", Platform::Android, true), ("uwp", Platform::Uwp, true)]
    {
        let mut device = desk.uc1.login(uid).platform(platform).await;
        assert!(!is_pushable(uid).await);
        device.set_push_id(uid).await;
        assert_eq!(is_pushable(uid).await, pushable, "{uid}");
        device.set_push_id("").await;
        assert!(!is_pushable(uid).await);
    }
}

async fn engineers_query_users_and_engineers_in_one_list(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let _bob = desk.sc.login("bob").status(Status::Busy).await;
    let _near = desk.uc1.login("C1").await;
    let _far = desk.uc2.login("C2").status(Status::Away).await;
    desk.uc1.account("C3").await;

    let expected = [
        ("C2", Status::Away),
        ("nobody", Status::Offline),
        ("bob", Status::Busy),
        ("C3", Status::Offline),
        ("C1", Status::Online),
        ("C2", Status::Away),
    ];
    let entries =
        expected.map(|(uid, status)| PresenceEntry { uid: uid.into(), status: status.into(), pushable: false });
    assert_eq!(alice.presence(&expected.map(|(uid, _)| uid)).await.unwrap(), entries);
    assert_eq!(alice.presence(&[]).await.unwrap(), []);
}

#[tokio::test]
async fn a_presence_query_costs_at_most_two_calls_to_redis() {
    let cluster = Cluster::start().await;
    let mut alice = cluster.sc.login("alice").await;
    let _online = [cluster.uc1.login("asked-1").await, cluster.uc2.login("asked-2").await];
    let uids: Vec<_> = (0..500).map(|number| format!("asked-{number}")).collect();
    // The first query may also have to load its script.
    alice.status_of("nobody").await;

    let redis = redis::Client::open(("127.0.0.1", cluster.infra.redis_port)).unwrap();
    let mut commands = redis.get_async_monitor().await.unwrap().into_on_message::<String>();
    alice.presence(&uids.iter().map(String::as_str).collect::<Vec<_>>()).await.unwrap();
    cluster.infra.redis().await.exists("end-of-query").await.unwrap();

    let mut calls = 0;
    loop {
        let command = in_time("a monitored command", commands.next()).await.unwrap();
        if command.contains("end-of-query") {
            break;
        }
        calls += usize::from(command.contains("asked-") && !command.contains(" lua] "));
    }
    assert!((1..=2).contains(&calls), "{calls} calls");
}

async fn an_invisible_account_reads_as_offline_and_still_gets_messages(desk: Desk) {
    let mut alice = desk.sc.login("alice").status(Status::Invisible).await;
    let mut bob = desk.sc.login("bob").await;
    let mut user = desk.uc1.login("C1").status(Status::Invisible).await;

    assert_eq!(alice.status_of("C1").await, Status::Offline);
    assert_eq!(user.status_of("alice").await, Status::Offline);
    assert_eq!(bob.status_of("alice").await, Status::Offline);
    assert_eq!(bob.list_engineers(false).await, [engineer("bob", Status::Online)]);
    roster_becomes(&mut user, &[engineer("bob", Status::Online)]).await;

    assert_no_more_mail(&mut user, "alice", &mut alice).await;
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
}

#[tokio::test]
async fn a_node_clears_its_presence_key_at_start_and_at_a_clean_exit() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    for server_id in ["uc1", "sc"] {
        cluster.infra.redis().await.hset(server_id, "ghost:0", 1).await.unwrap();
    }
    cluster.launch().await;

    for (node, server_id, uid) in [(&mut cluster.uc1, "uc1", "C1"), (&mut cluster.sc, "sc", "alice")] {
        assert!(!exists(&cluster.infra, server_id).await);
        let mut client = node.login(uid).platform(Platform::Uwp).status(Status::Invisible).await;
        assert_eq!(hash(&cluster.infra, server_id).await, fields(&[(&format!("{uid}:2"), "4")]));

        let (exit, goodbye) = tokio::join!(node.terminate(), client.goodbye());
        assert!(exit.success(), "{exit}");
        assert_eq!((goodbye.reason.as_str(), goodbye.reconnect), ("shutdown", true));
        assert!(!exists(&cluster.infra, server_id).await);
    }
}

#[tokio::test]
async fn the_presence_of_killed_nodes_is_gone_within_six_seconds_with_nobody_left_to_clean_up() {
    let mut cluster = Cluster::start().await;
    cluster.router.kill();
    // Each dies right after the write that makes its key, before a renewal could add an expiry.
    for (node, uid) in [(&mut cluster.uc1, "C1"), (&mut cluster.uc2, "C2"), (&mut cluster.sc, "alice")] {
        let _client = node.login(uid).await;
        node.kill();
    }
    assert!(exists(&cluster.infra, "sc").await);

    let mut redis = cluster.infra.redis().await;
    within(Duration::from_secs(6), "the keys expire", async || !redis.exists(&["uc1", "uc2", "sc"]).await.unwrap())
        .await;

    // The restarted node does not bring its old sessions back.
    cluster.sc.start().await;
    cluster.uc1.start().await;
    assert_eq!(cluster.sc.login("bob").await.status_of("C1").await, Status::Offline);
}

#[tokio::test]
async fn a_live_node_rebuilds_a_presence_key_that_vanished_or_lost_writes() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    let link = cluster.infra.relay_redis(&mut cluster.uc1).await;
    cluster.launch().await;
    let _stays = cluster.uc1.login("C1").status(Status::Away).await;
    let leaves = cluster.uc1.login("C2").platform(Platform::Ios).await;
    let mut redis = cluster.infra.redis().await;
    let key_becomes = async |what, expected: &[(&str, &str)]| {
        eventually(what, async || hash(&cluster.infra, "uc1").await == fields(expected)).await;
    };

    redis.del("uc1").await.unwrap();
    key_becomes("the key is rebuilt", &[("C1:0", "3"), ("C2:1", "1")]).await;
    redis.hdel("uc1", "C1:0").await.unwrap();
    key_becomes("the missing field is back", &[("C1:0", "3"), ("C2:1", "1")]).await;

    link.cut();
    drop(leaves);
    eventually("uc1 notices the cut", async || !cluster.uc1.admin().is_ready().await).await;
    link.restore();
    key_becomes("the close that Redis missed is written", &[("C1:0", "3")]).await;
}

#[tokio::test]
async fn sessions_and_their_presence_survive_a_redis_outage_longer_than_the_lease() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    let link = cluster.infra.relay_redis(&mut cluster.uc1).await;
    cluster.launch().await;
    let mut alice = cluster.sc.login("alice").await;
    let mut user = cluster.uc1.login("C1").status(Status::Busy).await;

    link.swallow();
    status_becomes(&mut alice, "C1", Status::Offline).await;
    alice.send("C1", "during the outage").await.unwrap();
    link.restore();

    status_becomes(&mut alice, "C1", Status::Busy).await;
    assert_eq!(user.message().await.text, "during the outage");
}
