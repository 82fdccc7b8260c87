//! The list of engineers that every UserCenter keeps.

use deskwire_e2e::{Cluster, Desk, Infra, on_cluster_and_standalone};
use deskwire_schemas::v1::{Platform, Status};
use serde_json::json;

use crate::support::*;

on_cluster_and_standalone!(a_watcher_is_told_each_change_of_the_roster, a_request_without_watch_ends_the_watch);

async fn a_watcher_is_told_each_change_of_the_roster(desk: Desk) {
    desk.sc.account("never-here").await;
    let mut user = desk.uc1.login("C1").await;
    assert_eq!(user.list_engineers(true).await, []);
    let mut expect_alice = async |status| {
        assert_eq!(user.roster_change().await, engineer("alice", status));
        let listed = Vec::from_iter((status != Status::Offline).then(|| engineer("alice", status)));
        assert_eq!(user.list_engineers(true).await, listed);
    };

    let mut desktop = desk.sc.login("alice").await;
    expect_alice(Status::Online).await;
    desktop.set_status(Status::Invisible).await;
    expect_alice(Status::Offline).await;
    desktop.set_status(Status::Busy).await;
    expect_alice(Status::Busy).await;

    // A less available device changes nothing until it is the only one.
    let phone = desk.sc.login("alice").platform(Platform::Ios).status(Status::Away).await;
    drop(desktop);
    expect_alice(Status::Away).await;
    drop(phone);
    expect_alice(Status::Offline).await;
}

async fn a_request_without_watch_ends_the_watch(desk: Desk) {
    let (mut watcher, mut former) = (desk.uc1.login("C1").await, desk.uc1.login("C2").await);
    former.list_engineers(true).await;
    former.list_engineers(false).await;
    watcher.list_engineers(true).await;

    let mut alice = desk.sc.login("alice").await;
    watcher.roster_change().await;
    assert_no_more_mail(&mut alice, "C2", &mut former).await;
    assert!(former.backlog.is_empty(), "{former:?}");
}

#[tokio::test]
async fn the_roster_is_served_without_redis_or_nats() {
    let mut cluster = Cluster::start().await;
    let _engineers = [cluster.sc.login("alice").await, cluster.sc.login("bob").status(Status::Away).await];
    let roster = [engineer("alice", Status::Online), engineer("bob", Status::Away)];
    let mut user = cluster.uc1.login("C1").await;
    roster_becomes(&mut user, &roster).await;

    cluster.infra.redis_server.freeze();
    cluster.infra.nats_server.freeze();
    assert_eq!(user.list_engineers(false).await, roster);
}

#[tokio::test]
async fn a_roster_change_that_the_bus_lost_heals_by_itself() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    let link = cluster.infra.relay_nats(&mut cluster.uc1).await;
    cluster.launch().await;
    let (mut alice, bob) = (cluster.sc.login("alice").await, cluster.sc.login("bob").await);
    let (mut cut_off, mut witness) = (cluster.uc1.login("C1").await, cluster.uc2.login("C2").await);
    roster_becomes(&mut cut_off, &[engineer("alice", Status::Online), engineer("bob", Status::Online)]).await;

    link.swallow();
    alice.set_status(Status::Busy).await;
    drop(bob);
    roster_becomes(&mut witness, &[engineer("alice", Status::Busy)]).await;
    link.restore();

    roster_becomes(&mut cut_off, &[engineer("alice", Status::Busy)]).await;
}
