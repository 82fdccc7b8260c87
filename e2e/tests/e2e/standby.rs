//! A second ServiceCenter, which waits for the first one's seat.

use deskwire_e2e::{Cluster, Infra, Node, Role, eventually, within};
use deskwire_schemas::v1::Status;
use redis::InfoDict;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use crate::support::*;

/// Waits until Redis has been sent this many batches since its start.
async fn batches_reach(infra: &Infra, count: u32) {
    eventually(&format!("Redis has run {count} batches"), async || batches_run(infra).await >= count).await;
}

async fn batches_run(infra: &Infra) -> u32 {
    let figures = infra.ask_redis::<InfoDict>("INFO commandstats").await.get::<String>("cmdstat_evalsha");
    figures.and_then(|figures| figures.split(['=', ',']).nth(1)?.parse().ok()).unwrap_or(0)
}

async fn standby_on(infra: &Infra, settings: Value) -> Node {
    let mut standby = infra.node(Role::ServiceCenter, "standby", settings);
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
    let standby = standby_on(&cluster.infra, json!({})).await;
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
    let mut standby = standby_on(&cluster.infra, json!({})).await;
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
    let mut standby = standby_on(&cluster.infra, json!({})).await;
    standby.printed(&["--cmd=quit"]).await;
    assert!(standby.exited().await.success());
    cluster.sc.login("alice").await.ping().await;
}

#[tokio::test]
async fn a_standby_writes_nothing_until_the_seat_is_free() {
    let infra = Infra::start().await;
    let mut active = infra.node(Role::ServiceCenter, "sc", json!({})).started().await;
    infra.ask_redis::<()>("ACL SETUSER reader on >secret ~* +@all -@write").await;
    let read_only = format!("redis://reader:secret@127.0.0.1:{}", infra.redis_port);
    let standby = standby_on(&infra, json!({ "redis_url": read_only, "db_url": "sqlite://own.db" })).await;
    let tried_to_write = async || !infra.ask_redis::<Vec<redis::Value>>("ACL LOG").await.is_empty();

    let _alice = active.login("alice").await;
    batches_reach(&infra, batches_run(&infra).await + 40).await;
    assert!(!tried_to_write().await);
    assert!(!standby.directory().join("own.db").exists());

    active.terminate().await;
    eventually("the standby reaches for the seat", tried_to_write).await;
}

#[tokio::test]
async fn after_a_redis_outage_the_active_one_has_the_first_turn() {
    let mut infra = Infra::start().await;
    let mut active = infra.node(Role::ServiceCenter, "sc", json!({}));
    let link = infra.relay_redis(&mut active).await;
    active.start().await;
    let (mut alice, mut bob) = (active.login("alice").await, active.login("bob").await);
    let standby = standby_on(&infra, json!({})).await;

    link.cut();
    infra.redis_server.kill();
    standby.logs("cannot use Redis").await;
    // The seat has lapsed by the time Redis is back, and the standby is the first to find that.
    infra.redis_server.shift_clock(60);
    infra.redis_server.spawn();
    infra.ready().await;
    batches_reach(&infra, 6).await;
    link.restore();

    active.logs("rejoined the store").await;
    status_becomes(&mut alice, "bob", Status::Online).await;
    send_until_accepted(&mut alice, "bob", "still here").await;
    assert_eq!(bob.receive().await.text, "still here");
    assert!(!standby.admin().is_ready().await);
}
