//! An engineer catches up with tickets that were no longer theirs when the gap ended.

use deskwire_client::{Event, Platform, Status};
use deskwire_e2e::{Desk, eventually, on_cluster_and_standalone};

use super::catch_up::{expect, take_through};
use super::tap::Tap;
use super::{connect, next_picked};
use crate::support::now_ms;

on_cluster_and_standalone!(
    tickets_that_closed_or_moved_on_bring_what_was_written_before,
    a_ticket_that_came_and_closed_brings_what_had_waited,
    a_ticket_that_came_and_moved_on_is_reported_as_missed,
);

async fn tickets_that_closed_or_moved_on_bring_what_was_written_before(desk: Desk) {
    let tap = Tap::before(&desk.sc).await;
    let (_alice, mut events) = connect(tap.options("alice").await).await;
    let mut phone = desk.sc.login("alice").platform(Platform::Ios).status(Status::Busy).await;
    let (mut first, mut second) = (desk.uc1.login("C1").await, desk.uc2.login("C2").await);
    let mut ids = Vec::new();
    for (uid, user) in [("C1", &mut first), ("C2", &mut second)] {
        ids.push(user.request_help("", "").await.unwrap().ticket_id);
        next_picked(&mut events, |event| matches!(event, Event::Ticket(_)).then_some(())).await;
        phone.send(uid, "Hello").await.unwrap();
        next_picked(&mut events, |event| matches!(event, Event::Ticket(_)).then_some(())).await;
    }

    tap.relay.cut();
    let mut bob = desk.sc.login("bob").status(Status::Busy).await;
    first.send("", "before the close").await.unwrap();
    second.send("", "before the transfer").await.unwrap();
    take_through(&mut phone, "before the transfer").await;
    first.close_ticket(&ids[0]).await.unwrap();
    first.request_help("", "").await.unwrap();
    let moved_at = phone.transfer(&ids[1], "bob", "", "").await.unwrap().changed_at;
    eventually("the transfer's millisecond is over", async || now_ms() > moved_at).await;
    second.send("", "for bob").await.unwrap();
    bob.send("alice", "unacked").await.unwrap();
    tap.relay.restore();
    expect(&mut events, ["before the close", "before the transfer", "unacked"]).await;
}

/// Alice's client is cut off while her phone takes a ticket whose message had waited, and closes it or hands it `to`.
async fn a_ticket_passes_by(desk: Desk, to: Option<&str>, expected: &str) {
    let tap = Tap::before(&desk.sc).await;
    let (_alice, mut events) = connect(tap.options("alice").await.status(Status::Busy)).await;
    let (mut user, mut bob) = (desk.uc1.login("C1").await, desk.sc.login("bob").status(Status::Busy).await);
    let mut phone = desk.sc.login("alice").platform(Platform::Ios).status(Status::Busy).await;
    user.send("", "while it waited").await.unwrap();
    // This puts the cursor beyond the waiting message.
    bob.send("alice", "seen").await.unwrap();
    expect(&mut events, ["seen"]).await;

    tap.relay.cut();
    phone.set_status(Status::Online).await;
    let id = phone.ticket("assigned").await.ticket_id;
    take_through(&mut phone, "while it waited").await;
    match to {
        Some(to) => phone.transfer(&id, to, "", "").await.unwrap(),
        None => phone.close_ticket(&id).await.unwrap(),
    };
    tap.relay.restore();
    expect(&mut events, [expected]).await;
}

async fn a_ticket_that_came_and_closed_brings_what_had_waited(desk: Desk) {
    a_ticket_passes_by(desk, None, "while it waited").await;
}

async fn a_ticket_that_came_and_moved_on_is_reported_as_missed(desk: Desk) {
    a_ticket_passes_by(desk, Some("bob"), "missed").await;
}
