//! Silent connections are closed, and quiet ones are kept.

use std::time::{Duration, Instant};

use deskwire_e2e::{Client, Desk, Standalone, Wire, on_cluster_and_standalone, within};
use deskwire_schemas::v1::Status;
use tokio::time::{interval, timeout};

use crate::support::*;

const TIMEOUT: Duration = Duration::from_secs(4);

on_cluster_and_standalone!(engineers_time_out_sooner_than_users_by_default);
on_cluster_and_standalone!(settings: { "heartbeat_timeout_ms": 4000 }, only_a_silent_connection_is_closed);

async fn engineers_time_out_sooner_than_users_by_default(desk: Desk) {
    assert_eq!(desk.uc1.login("C1").await.welcome.heartbeat_timeout_ms, 720_000);
    assert_eq!(desk.sc.login("alice").await.welcome.heartbeat_timeout_ms, 75_000);
}

async fn only_a_silent_connection_is_closed(desk: Desk) {
    let silent = async {
        let start = Instant::now();
        let mut client = desk.uc1.login("silent").wire(Wire::Tcp).await;
        assert_eq!(client.welcome.heartbeat_timeout_ms, 4000);
        let goodbye = client.goodbye().await;
        assert_eq!((goodbye.reason.as_str(), goodbye.reconnect), ("idle", true));
        assert!(start.elapsed() >= TIMEOUT, "closed after {:?}", start.elapsed());
        assert_took_at_most(start, 2 * TIMEOUT);
    };
    let answers_pings = async {
        let mut client = desk.uc1.login("browser").await;
        listen_for(&mut client, 2 * TIMEOUT).await;
        // Every third of the timeout, give or take a coarse timer.
        assert!((3..=6).contains(&client.connection.pings), "{} pings", client.connection.pings);
        client.ping().await;
    };
    let sends_pings = async {
        let mut alice = desk.sc.login("alice").wire(Wire::Tcp).await;
        let mut pace = interval(TIMEOUT / 4);
        for _ in 0..=8 {
            pace.tick().await;
            alice.ping().await;
        }
    };
    let ignores_pings = async {
        let mut bob = desk.sc.login("bob").await;
        let _unread = desk.uc2.login("frozen-tab").await;
        assert_eq!(bob.status_of("frozen-tab").await, Status::Online);
        status_becomes(&mut bob, "frozen-tab", Status::Offline).await;
    };
    tokio::join!(silent, answers_pings, sends_pings, ignores_pings);
}

#[tokio::test]
async fn an_idle_websocket_is_pinged_after_25_seconds() {
    let standalone = Standalone::start().await;
    let start = Instant::now();
    let mut client = standalone.node.login("C1").await;

    within(promised_secs(27), "a ping", async || {
        listen_for(&mut client, Duration::from_millis(100)).await;
        client.connection.pings > 0
    })
    .await;
    assert!(start.elapsed() >= Duration::from_secs(24), "pinged after {:?}", start.elapsed());
}

/// Reads, which answers pings, and expects neither a frame nor a close.
async fn listen_for(client: &mut Client, time: Duration) {
    let heard = timeout(time, client.connection.read()).await;
    assert!(heard.is_err(), "{heard:?}");
}
