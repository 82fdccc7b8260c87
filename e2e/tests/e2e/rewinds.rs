//! A Redis that comes back with older data, as after a restore or a failover.

use deskwire_e2e::{Cluster, Infra, eventually};
use deskwire_schemas::v1::Status;

use crate::support::*;

const HOUR: i64 = 3600;

/// Restarts Redis from its last `SAVE`, with its clock shifted by this many seconds.
async fn rewind(infra: &mut Infra, clock_shift: i64) {
    infra.redis_server.kill();
    infra.redis_server.command.args(["--appendonly", "no"]);
    infra.redis_server.shift_clock(clock_shift);
    infra.redis_server.spawn();
    infra.ready().await;
    let (seconds, _): (i64, i64) = infra.ask_redis("TIME").await;
    assert!(seconds.abs_diff(now_ms() as i64 / 1000 + clock_shift) < 60, "Redis's clock was not shifted");
}

async fn an_old_ack_removes_no_new_message(clock_shift: i64) {
    let mut cluster = Cluster::start().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);
    alice.send("C1", "in the snapshot").await.unwrap();
    cluster.infra.ask_redis::<()>("SAVE").await;
    alice.send("C1", "forgotten").await.unwrap();
    user.receive().await;
    let acked = user.receive().await.seq;

    // The user's node repeats that ack only after the store has numbered a new message.
    cluster.uc1.freeze();
    rewind(&mut cluster.infra, clock_shift).await;
    let receipt = send_until_accepted(&mut alice, "C1", "after the rewind").await;
    cluster.uc1.thaw();

    let message = user.message().await;
    assert_eq!((message.message_id, message.seq > acked), (receipt.message_id, true));
    cluster.uc1.logs("rejoined the store").await;
    let waiting = async || cluster.infra.ask_redis::<u32>("LLEN off:C1").await;
    eventually("the old ack has been repeated", async || waiting().await < 2).await;
    assert_eq!(cluster.uc1.login("C1").await.message().await.text, "after the rewind");
}

#[tokio::test]
async fn a_message_accepted_after_a_rewind_is_not_skipped_or_deleted() {
    an_old_ack_removes_no_new_message(0).await;
}

#[tokio::test]
async fn nor_is_it_when_the_clock_went_back_too() {
    an_old_ack_removes_no_new_message(-HOUR).await;
}

async fn presence_follows_the_nodes(clock_shift: i64) {
    let mut cluster = Cluster::start().await;
    let (mut alice, leaver) = (cluster.sc.login("alice").await, cluster.uc1.login("leaver").await);
    let (_crashed, token) = (cluster.uc2.login("crashed").await, cluster.uc1.center().account("late").await);
    cluster.infra.ask_redis::<()>("SAVE").await;
    hang_up(leaver, "leaver", &mut alice).await;
    let mut late = cluster.uc1.login("late").token(&token).status(Status::Busy).await;
    cluster.uc2.kill();

    rewind(&mut cluster.infra, clock_shift).await;
    let truth = [Status::Offline, Status::Offline, Status::Busy];
    eventually("presence is true again", async || {
        let entries = alice.presence(&["leaver", "crashed", "late"]).await.unwrap_or_default();
        entries.iter().map(|entry| entry.status()).eq(truth)
    })
    .await;
    assert_eq!(hash(&cluster.infra, "uc1").await, fields(&[("late:0", "2")]));
    send_until_accepted(&mut alice, "late", "hello").await;
    assert_eq!(late.receive().await.text, "hello");
    cluster.uc2.start().await;
}

#[tokio::test]
async fn after_a_rewind_presence_is_what_the_nodes_know() {
    presence_follows_the_nodes(0).await;
}

#[tokio::test]
async fn a_clock_that_went_back_keeps_no_dead_node_alive() {
    presence_follows_the_nodes(-HOUR).await;
}
