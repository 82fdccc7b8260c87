//! One session per account and device class.

use std::time::Instant;

use deskwire_e2e::{Center, Client, Cluster, Desk, Wire, eventually, message_to, on_cluster_and_standalone};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Ack, Empty, Platform, SetPushId, SetStatus, Status};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use crate::support::*;

on_cluster_and_standalone!(
    a_login_kicks_the_earlier_session_of_its_class_and_no_other,
    other_classes_are_told_of_a_login,
    exactly_one_of_many_racing_logins_survives,
    a_resumed_login_replaces_only_its_own_instance,
);

async fn a_login_kicks_the_earlier_session_of_its_class_and_no_other(desk: Desk) {
    use Platform::{Android, Ios, Linux, Macos, Uwp, Web, Windows};
    let classes: [&[Platform]; 3] = [&[Windows, Linux, Macos, Web], &[Android, Ios], &[Uwp, Uwp]];
    let mut centers = [&desk.uc1, &desk.uc2, &desk.uc2].into_iter().cycle();

    let mut survivors = Vec::new();
    for platforms in classes {
        let mut holder = centers.next().unwrap().login("C1").platform(platforms[0]).await;
        for &platform in &platforms[1..] {
            let newcomer = centers.next().unwrap().login("C1").platform(platform).await;
            assert_kicked(&mut holder).await;
            holder = newcomer;
        }
        survivors.push(holder);
    }

    let mut first_alice = desk.sc.login("alice").await;
    let mut alice = desk.sc.login("alice").await;
    assert_kicked(&mut first_alice).await;

    alice.send("C1", "to all three").await.unwrap();
    for survivor in &mut survivors {
        assert_eq!(survivor.message().await.text, "to all three");
    }
}

async fn other_classes_are_told_of_a_login(desk: Desk) {
    for (uid, here, there) in [("C1", &desk.uc1, &desk.uc2), ("alice", &desk.sc, &desk.sc)] {
        let mut desktop = here.login(uid).await;
        let mut phone = there.login(uid).platform(Platform::Android).await;
        let notice = desktop.other_login().await;
        assert_eq!((notice.platform(), notice.address.as_str()), (Platform::Android, "127.0.0.1"));

        let _tablet = here.login(uid).platform(Platform::Uwp).await;
        assert_eq!(desktop.other_login().await.platform(), Platform::Uwp);
        assert_eq!(phone.other_login().await.platform(), Platform::Uwp);
        desktop.ping().await;
    }
}

async fn exactly_one_of_many_racing_logins_survives(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    for _ in 0..5 {
        let (_, mut survivor) = race_logins([&desk.uc1, &desk.uc2]).await;
        assert_no_more_mail(&mut alice, "C1", &mut survivor).await;
        assert_no_more_mail(&mut survivor, "alice", &mut alice).await;
        assert_eq!(alice.status_of("C1").await, Status::Online);
    }
}

#[tokio::test]
async fn the_survivor_of_racing_logins_is_the_one_that_redis_names() {
    let cluster = Cluster::start().await;
    for _ in 0..5 {
        let (number, survivor) = race_logins([&cluster.uc1.center(), &cluster.uc2.center()]).await;
        let record = device_record(&cluster.infra, "C1", 0).await;
        assert_eq!(record["channel_id"], number.to_string());
        assert_eq!(record["sid"], survivor.welcome.server_id);

        let (home, other) = if survivor.welcome.server_id == "uc1" { ("uc1", "uc2") } else { ("uc2", "uc1") };
        assert_eq!(hash(&cluster.infra, home).await, fields(&[("C1:0", "1")]));
        eventually("the other node has no presence", async || !exists(&cluster.infra, other).await).await;
    }
}

/// Logs `C1` in twelve times at once, each with its number as `channel_id`, and waits until all but one are closed.
async fn race_logins(centers: [&Center; 2]) -> (usize, Client) {
    let mut racers = Vec::new();
    for (number, center) in centers.into_iter().cycle().take(12).enumerate() {
        let login = center.login("C1").with(|login| login.channel_id = number.to_string());
        racers.push((center.connect(Wire::Tcp).await, login.request().await));
    }
    for (client, login) in &mut racers {
        client.start(login.clone()).await;
    }

    let mut open: Vec<_> = (0..racers.len()).collect();
    let mut closes: FuturesUnordered<_> = (racers.iter_mut().enumerate())
        .map(async |(number, (client, _))| {
            client.closed().await;
            number
        })
        .collect();
    while open.len() > 1 {
        let closed = closes.next().await.unwrap();
        open.retain(|&number| number != closed);
    }
    drop(closes);
    let (mut survivor, _) = racers.swap_remove(open[0]);
    survivor.welcomed(1).await.unwrap();
    (open[0], survivor)
}

#[tokio::test]
async fn a_replaced_session_can_change_nothing_even_before_it_hears_of_the_kick() {
    let mut cluster = Cluster::start().await;
    let mut alice = cluster.sc.login("alice").await;
    // Without the router, uc1 learns of a kick only from the store.
    cluster.router.kill();
    let attempts = [
        ("sends", Request::Send(message_to("alice", "stale"))),
        ("acks", Request::Ack(Ack { seq: u64::MAX })),
        ("sets-status", Request::SetStatus(SetStatus { status: Status::Online.into() })),
        ("sets-push-id", Request::SetPushId(SetPushId { push_id: "stale".into() })),
        ("logs-out", Request::Logout(Empty {})),
    ];

    for (uid, request) in attempts {
        let mut replaced = cluster.uc1.login(uid).platform(Platform::Ios).await;
        alice.send(uid, "unread").await.unwrap();
        replaced.message().await;
        let mut current = cluster.uc2.login(uid).platform(Platform::Ios).push_id(uid).status(Status::Away).await;

        replaced.start(request).await;
        let last_words = replaced.closed().await;
        assert!(!last_words.iter().any(|body| matches!(body, Body::Receipt(_))), "{last_words:?}");

        assert_no_more_mail(&mut current, "alice", &mut alice).await;
        assert!(exists(&cluster.infra, &format!("off:{uid}")).await, "the session that {uid} emptied the mailbox");
        assert_eq!(alice.status_of(uid).await, Status::Away);
        assert_eq!(device_record(&cluster.infra, uid, 1).await["push_id"], uid);
    }
}

#[tokio::test]
async fn a_kick_that_the_bus_lost_happens_within_three_seconds() {
    let mut cluster = Cluster::start().await;
    let mut replaced = cluster.uc1.login("C1").await;
    cluster.router.kill();

    let _current = cluster.uc2.login("C1").await;
    let replaced_at = Instant::now();
    assert_kicked(&mut replaced).await;
    assert_took_at_most(replaced_at, promised_secs(3));
}

#[tokio::test]
async fn a_late_kick_never_harms_a_newer_session() {
    let mut cluster = Cluster::start().await;
    let mut alice = cluster.sc.login("alice").await;
    let mut first = cluster.uc1.login("C1").await;

    cluster.router.freeze();
    let mut second = cluster.uc2.login("C1").await;
    let mut third = cluster.uc1.login("C1").await;
    assert_kicked(&mut first).await;
    cluster.router.thaw();
    assert_kicked(&mut second).await;

    // This notice takes the path of the first kick, behind it.
    let _phone = cluster.uc2.login("C1").platform(Platform::Ios).status(Status::Away).await;
    third.other_login().await;
    assert_no_more_mail(&mut third, "alice", &mut alice).await;
    assert_no_more_mail(&mut alice, "C1", &mut third).await;
    assert_eq!(alice.status_of("C1").await, Status::Online);
}

async fn a_resumed_login_replaces_only_its_own_instance(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let mut half_open = desk.uc1.login("C1").instance("tab-1").await;
    let mut first_tab = desk.uc2.login("C1").instance("tab-1").resume().await;
    half_open.closed().await;

    let mut second_tab = desk.uc1.login("C1").instance("tab-2").await;
    assert_kicked(&mut first_tab).await;
    for center in [&desk.uc1, &desk.uc2] {
        assert_refused(center.login("C1").instance("tab-1").resume().attempt().await, ErrorCode::Kicked);
    }
    assert_no_more_mail(&mut alice, "C1", &mut second_tab).await;

    hang_up(second_tab, "C1", &mut alice).await;
    desk.uc2.login("C1").instance("tab-1").resume().await;
}

#[tokio::test]
async fn a_session_on_a_dead_node_does_not_hold_its_class() {
    let mut cluster = Cluster::start().await;
    let _ghost = cluster.uc1.login("C1").instance("tab-1").await;
    cluster.uc1.kill();

    eventually("uc1's presence is gone", async || !exists(&cluster.infra, "uc1").await).await;
    eventually("another instance can resume", async || {
        cluster.uc2.login("C1").instance("tab-2").resume().attempt().await.is_ok()
    })
    .await;
}
