//! Links that hang without closing.

use std::time::Instant;

use deskwire_e2e::{Cluster, Infra, Node, within};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::Status;
use serde_json::json;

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
