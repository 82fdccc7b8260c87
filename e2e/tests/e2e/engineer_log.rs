//! The row that each engineer session leaves in SQL.

mod office;

use std::time::Instant;

use deskwire_e2e::{Relay, Sandbox, Wire, eventually, within};
use deskwire_schemas::v1::Platform;
use serde_json::json;

use self::office::Office;
use crate::support::*;

const BOTH_LOGGED_OUT: [(&str, &str); 2] = [("alice", "logout"), ("bob", "logout")];

macro_rules! on_mariadb_and_standalone {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[tokio::test]
            async fn mariadb() {
                let mut office = super::Office::on_mariadb().await;
                office.node.start().await;
                super::$name(office).await;
            }

            #[tokio::test]
            async fn standalone() {
                let mut office = super::Office::standalone();
                office.node.start().await;
                super::$name(office).await;
            }
        }
    )+};
}

on_mariadb_and_standalone!(
    a_session_is_a_row_with_its_times_in_utc,
    a_row_says_why_its_session_ended,
    uids_are_kept_and_compared_exactly,
    rows_left_open_by_a_crash_are_closed_by_the_next_service_center,
    a_table_that_was_moved_away_is_made_again,
    a_table_of_another_program_is_left_alone_and_the_rows_wait_for_a_new_name,
);

async fn a_session_is_a_row_with_its_times_in_utc(office: Office) {
    let before_login = now_ms();
    let mut alice = office.engineers.login("alice").platform(Platform::Android).await;
    let open = office.rows_become(&[("alice", "")]).await.remove(0);
    assert_eq!((&*open.platform, &*open.address), ("PLATFORM_ANDROID", "127.0.0.1"));
    assert_eq!((open.logout_at, open.duration_ms), (None, None));
    assert!((before_login..=now_ms()).contains(&open.login_at), "{open:?}");

    let before_logout = now_ms();
    alice.logout().await;
    let closed = office.rows_become(&[("alice", "logout")]).await.remove(0);
    let logout_at = closed.logout_at.unwrap();
    assert!((before_logout..=now_ms()).contains(&logout_at), "{closed:?}");
    assert_eq!((closed.login_at, closed.duration_ms), (open.login_at, Some(logout_at - open.login_at)));
}

async fn a_row_says_why_its_session_ended(mut office: Office) {
    let login = |uid| office.engineers.login(uid).wire(Wire::Tcp);
    assert!(login("refused").token("wrong").attempt().await.is_err());
    drop(login("dropped").await);
    let mut garbled = login("garbled").await;
    garbled.connection.feed_payload(vec![0xff; 8].into()).await.unwrap();
    garbled.connection.flush().await.unwrap();
    garbled.closed().await;
    let mut revoked = login("revoked").await;
    office.node.admin().delete("/v1/tokens/revoked").await;
    revoked.goodbye().await;
    let (mut first, mut second) = (login("twice").await, login("twice").await);
    assert_kicked(&mut first).await;
    drop((first, garbled, revoked));

    tokio::join!(office.node.terminate(), second.goodbye());
    let ends = [("dropped", "disconnected"), ("garbled", "bad_frame"), ("revoked", "revoked")];
    office.rows_become(&[&ends[..], &[("twice", "kicked"), ("twice", "shutdown")]].concat()).await;
}

async fn uids_are_kept_and_compared_exactly(office: Office) {
    let longest = "é".repeat(64);
    let uids = [&SCRIPTS[..], &["🙃", "🙂", "bob", "Bob", "rené", "rene", "o'`\"\\%", &longest]].concat();
    for uid in &uids {
        office.engineers.login(uid).await.logout().await;
    }
    office.rows_become(&uids.iter().map(|&uid| (uid, "logout")).collect::<Vec<_>>()).await;
    for uid in ["bob", "rene", "🙂"] {
        let rows = office.rows_where(&format!("uid = '{uid}'")).await.unwrap();
        assert_eq!(rows.iter().map(|row| &row.uid).collect::<Vec<_>>(), [uid]);
    }
}

async fn rows_left_open_by_a_crash_are_closed_by_the_next_service_center(mut office: Office) {
    office.engineers.login("bob").await.logout().await;
    let _alice = office.engineers.login("alice").await;
    office.rows_become(&[("bob", "logout"), ("alice", "")]).await;
    office.node.kill();
    let killed_at = now_ms();
    office.node.start().await;

    let _alice_again = office.engineers.login("alice").await;
    let rows = office.rows_become(&[("bob", "logout"), ("alice", "crash"), ("alice", "")]).await;
    let crashed = rows.iter().find(|row| row.reason == "crash").unwrap();
    // The time without a ServiceCenter does not count as time at work. A second allows for a renewal in flight.
    assert!((crashed.login_at..=killed_at + 1000).contains(&crashed.logout_at.unwrap()), "{crashed:?}");
    assert_eq!(crashed.duration_ms, Some(crashed.logout_at.unwrap() - crashed.login_at));
}

async fn a_table_that_was_moved_away_is_made_again(office: Office) {
    office.engineers.login("carol").await.logout().await;
    office.rows_become(&[("carol", "logout")]).await;
    office.execute("ALTER TABLE engineer_log RENAME TO last_year").await;
    office.assert_serves_clients().await;
    office.rows_become(&BOTH_LOGGED_OUT).await;
}

async fn a_table_of_another_program_is_left_alone_and_the_rows_wait_for_a_new_name(mut office: Office) {
    office.engineers.login("carol").await.logout().await;
    office.rows_become(&[("carol", "logout")]).await;
    office.node.terminate().await;
    office
        .execute(
            "CREATE TABLE theirs (uid TEXT, platform TEXT, address TEXT, login_at BIGINT, logout_at BIGINT,
                duration_ms BIGINT, reason TEXT);
             INSERT INTO theirs VALUES ('dave', '', '', 1, NULL, NULL, NULL)",
        )
        .await;
    office.node.configure(json!({ "db_table_name": "theirs" }));
    office.node.start().await;
    office.assert_serves_clients().await;
    office.node.logs("change `db_table_name`").await;
    office.node.terminate().await;

    office.node.configure(json!({ "db_table_name": "ours" }));
    office.node.start().await;
    office.table = "ours";
    office.rows_become(&BOTH_LOGGED_OUT).await;
    office.table = "theirs";
    office.rows_become(&[("dave", "")]).await;
}

/// The history's queue logs the same outages.
fn times_logged(office: &Office, text: &str) -> usize {
    office.node.log().lines().filter(|line| line.contains("engineer-log") && line.contains(text)).count()
}

/// Rows show before the node hears that they are written, and until then a new outage would count as the same one.
async fn outage_ends(office: &Office, outages: usize) {
    let has_ended = async || times_logged(office, "moving again") >= outages;
    eventually("the node has seen the outage end", has_ended).await;
}

#[tokio::test]
async fn rows_wait_for_a_database_that_is_down_at_the_start_or_later() {
    let mut office = Office::on_mariadb().await;
    for outages in 1..=2 {
        office.mariadb().server.kill();
        if outages == 1 {
            office.node.start().await;
        }
        office.assert_serves_clients().await;
        eventually("the outage is logged", async || times_logged(&office, "tried again") >= outages).await;
        office.mariadb().restart().await;
        office.rows_become(&BOTH_LOGGED_OUT.repeat(outages)).await;
        outage_ends(&office, outages).await;
    }
}

#[tokio::test]
async fn a_link_to_the_database_that_hangs_at_the_start_or_later_is_replaced() {
    let mut office = Office::on_mariadb().await;
    let relay = Relay::start(&Sandbox::new(), office.mariadb().address).await;
    office.node.configure(json!({ "db_url": format!("mysql://deskwire@{}/desk", relay.address) }));
    for outages in 1..=2 {
        relay.swallow();
        if outages == 1 {
            office.node.start().await;
        }
        office.assert_serves_clients().await;
        let noticed = async || times_logged(&office, "did not answer") == outages;
        within(promised_secs(10), "the link counts as lost", noticed).await;
        relay.restore();
        office.rows_become(&BOTH_LOGGED_OUT.repeat(outages)).await;
        outage_ends(&office, outages).await;
    }
}

#[tokio::test]
async fn rows_that_wait_survive_a_crash_and_a_frozen_database_does_not_hold_up_an_exit() {
    let mut office = Office::on_mariadb().await;
    office.node.configure(json!({ "drain_timeout_ms": 2000 }));
    office.mariadb().server.freeze();
    office.node.start().await;
    office.assert_serves_clients().await;
    let _carol = office.engineers.login("carol").await;
    office.node.kill();
    office.node.start().await;

    let began = Instant::now();
    assert!(office.node.terminate().await.success());
    assert_took_at_most(began, promised_secs(2));

    office.mariadb().server.thaw();
    office.node.start().await;
    office.rows_become(&[("alice", "logout"), ("bob", "logout"), ("carol", "crash")]).await;
}
