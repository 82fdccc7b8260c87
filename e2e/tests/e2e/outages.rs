//! Links that hang without closing, and a ServiceCenter that dies with a standby waiting.

use std::time::Instant;

use deskwire_e2e::{Cluster, Infra, Node, Role, eventually, within};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::Status;
use serde_json::json;
use tokio::net::TcpStream;

use crate::support::*;

async fn counts_the_link_as_lost(node: &Node) {
    within(promised_secs(10), "readiness fails", async || node.admin().status("/readyz").await.unwrap() == 503).await;
}

#[tokio::test]
async fn a_link_to_redis_that_hangs_is_lost_within_ten_seconds_and_clients_stay() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    let relay = cluster.infra.relay_redis(&mut cluster.uc1).await;
    cluster.launch().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);

    relay.swallow();
    tokio::join!(counts_the_link_as_lost(&cluster.uc1), async {
        let began = Instant::now();
        assert_refused(user.send("alice", "into the void").await, ErrorCode::Unavailable);
        assert_took_at_most(began, promised_secs(5));
    });
    relay.restore();
    cluster.uc1.ready().await;
    status_becomes(&mut alice, "C1", Status::Online).await;
    assert_no_more_mail(&mut user, "alice", &mut alice).await;
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
}

#[tokio::test]
async fn a_link_to_nats_that_hangs_is_lost_within_ten_seconds_and_clients_stay() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    let relay = cluster.infra.relay_nats(&mut cluster.uc1).await;
    cluster.launch().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);

    relay.swallow();
    counts_the_link_as_lost(&cluster.uc1).await;
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
    relay.restore();
    cluster.uc1.ready().await;
    alice.set_status(Status::Busy).await;
    roster_becomes(&mut user, &[engineer("alice", Status::Busy)]).await;
}

async fn standby_of(cluster: &Cluster) -> Node {
    let mut standby = cluster.infra.node(Role::ServiceCenter, "standby", json!({}));
    standby.spawn();
    let admin = standby.admin();
    let stands_by = async || {
        admin.status("/healthz").await.is_some() && admin.get("/readyz").await.1.to_string().contains("standing by")
    };
    eventually("the standby waits", stands_by).await;
    standby
}

#[tokio::test]
async fn a_standby_takes_over_within_ten_seconds_of_a_crash() {
    let mut cluster = Cluster::start().await;
    let (_alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);
    let standby = standby_of(&cluster).await;
    let unacked = user.send("alice", "before the crash").await.unwrap();
    assert!(TcpStream::connect(standby.center().tcp).await.is_err(), "the standby takes clients");
    assert!(!exists(&cluster.infra, "standby").await);

    cluster.sc.kill();
    within(promised_secs(10), "the standby is ready", async || standby.admin().is_ready().await).await;
    let mut alice = standby.login("alice").status(Status::Busy).await;
    assert_eq!(alice.receive().await.message_id, unacked.message_id);
    roster_becomes(&mut user, &[engineer("alice", Status::Busy)]).await;
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
}

#[tokio::test]
async fn a_service_center_that_was_frozen_and_replaced_closes_its_clients_and_exits() {
    let mut cluster = Cluster::start().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);
    let mut standby = standby_of(&cluster).await;
    cluster.sc.freeze();
    standby.ready().await;
    let _bob = standby.login("bob").await;

    cluster.sc.thaw();
    alice.closed().await;
    assert!(!cluster.sc.exited().await.success());
    roster_becomes(&mut user, &[engineer("bob", Status::Online)]).await;
}

#[tokio::test]
async fn a_standby_can_be_told_to_quit_and_the_active_one_goes_on() {
    let cluster = Cluster::start().await;
    let mut standby = standby_of(&cluster).await;
    standby.printed(&["--cmd=quit"]).await;
    assert!(standby.exited().await.success());
    cluster.sc.login("alice").await.ping().await;
}
