//! Who gets which ticket, and when.

use std::time::{Duration, Instant};

use deskwire_e2e::{Desk, Standalone, eventually, on_cluster_and_standalone};
use deskwire_schemas::limits;
use deskwire_schemas::v1::{Status, TicketState};
use futures_util::{StreamExt, stream};
use prost::Message;
use serde_json::json;

use super::*;

on_cluster_and_standalone!(
    settings: { "engineer_capacity": 1 },
    the_first_to_come_is_served_first_and_the_rest_move_up,
    a_ticket_goes_only_to_an_engineer_of_its_queue,
    the_queue_moves_when_an_engineer_comes_online,
    a_list_of_tickets_shows_every_change_that_has_been_answered,
    a_long_list_of_tickets_fits_in_a_frame,
    the_queue_and_its_waiting_times_are_measured,
);
on_cluster_and_standalone!(tickets_go_to_whoever_has_the_fewest, a_returning_user_gets_their_last_engineer,);
on_cluster_and_standalone!(
    settings: { "engineer_capacity": 1, "ticket_grace_ms": 1000 },
    an_engineer_who_stays_away_loses_their_tickets_to_the_head_of_the_queue,
);

async fn the_first_to_come_is_served_first_and_the_rest_move_up(desk: Desk) {
    let (mut alice, _user, first) = being_served(&desk).await;
    let (mut second, ticket) = asking_in(&desk, "C2", "").await;
    assert_eq!((ticket.state(), ticket.position), (TicketState::Queued, 1));
    let mut third = desk.uc2.login("C3").await;
    assert_eq!(third.request_help("", "").await.unwrap().position, 2);
    assert_eq!(held_and_waiting(&mut alice).await, (vec!["C1".into()], vec!["C2".into(), "C3".into()]));

    alice.close_ticket(&first.ticket_id).await.unwrap();
    assert_eq!(alice.ticket("assigned").await.uid, "C2");
    assert_eq!(second.ticket("assigned").await.engineer, "alice");
    third.ticket_where("ticket at the head of the queue", |ticket| ticket.position == 1).await;
    assert_eq!(held_and_waiting(&mut alice).await, (vec!["C2".into()], vec!["C3".into()]));
}

async fn a_ticket_goes_only_to_an_engineer_of_its_queue(desk: Desk) {
    let mut alice = engineer_of(&desk, "alice", &["การเงิน", ""]).await;
    let (mut unserved, _) = asking_in(&desk, "C1", "printers").await;
    let (_user, ticket) = asking_in(&desk, "C2", "การเงิน").await;
    assert_eq!(ticket.position, 1, "each queue counts for itself");
    assert_eq!(alice.ticket("assigned").await.uid, "C2");
    assert_eq!(held_and_waiting(&mut alice).await, (vec!["C2".into()], vec![]));

    alice.close_ticket(&ticket.ticket_id).await.unwrap();
    desk.admin.issue_token(json!({ "uid": "alice", "engineer": true, "queues": ["*"] })).await;
    assert_eq!(unserved.ticket("assigned").await.engineer, "alice");
}

#[tokio::test]
async fn a_queue_that_nobody_serves_is_logged() {
    let standalone = Standalone::start_with(json!({ "demo_engineer": false })).await;
    let desk = standalone.desk();
    let _alice = engineer_of(&desk, "alice", &["billing"]).await;
    let _user = asking_in(&desk, "C1", "biling").await;
    standalone.node.logs("biling").await;
}

async fn the_queue_moves_when_an_engineer_comes_online(desk: Desk) {
    let mut alice = desk.sc.login("alice").status(Status::Busy).await;
    let _others =
        [desk.sc.login("away").status(Status::Away).await, desk.sc.login("hidden").status(Status::Invisible).await];
    let ((mut first, _), (mut second, _)) = (asking_in(&desk, "C1", "").await, asking_in(&desk, "C2", "").await);

    let _bob = desk.sc.login("bob").await;
    assert_eq!(first.ticket("assigned").await.engineer, "bob");
    alice.set_status(Status::Online).await;
    assert_eq!(second.ticket("assigned").await.engineer, "alice");
}

async fn a_list_of_tickets_shows_every_change_that_has_been_answered(desk: Desk) {
    let mut alice = desk.sc.login("alice").status(Status::Busy).await;
    let mut user = desk.uc1.login("C1").await;
    for _ in 0..50 {
        let ticket = user.request_help("", "").await.unwrap();
        assert_eq!(alice.list_tickets(0).await.unwrap().waiting, 1);
        user.close_ticket(&ticket.ticket_id).await.unwrap();
        assert_eq!(alice.list_tickets(0).await.unwrap().waiting, 0);
    }
}

async fn a_long_list_of_tickets_fits_in_a_frame(desk: Desk) {
    let open = async |number| {
        let uid = format!("C{number}");
        desk.admin.issue_token(json!({ "uid": uid })).await;
        let request = json!({ "uid": uid, "topic": "x".repeat(limits::NOTE) });
        assert_eq!(desk.admin.post("/v1/tickets", request).await.0, 200);
    };
    stream::iter(0..500).for_each_concurrent(50, &open).await;
    let listed = desk.sc.login("alice").status(Status::Busy).await.list_tickets(500).await.unwrap();
    assert_eq!((listed.waiting, listed.tickets[0].position), (500, 1));
    assert!(listed.encoded_len() < limits::FRAME, "{} bytes", listed.encoded_len());
}

async fn the_queue_and_its_waiting_times_are_measured(desk: Desk) {
    let (mut alice, _user, _) = being_served(&desk).await;
    let _waiting = (asking_in(&desk, "C2", "").await, asking_in(&desk, "C3", "").await);
    for text in ["Hello", "Only the first counts"] {
        alice.send("C1", text).await.unwrap();
    }
    let expected = [
        ("deskwire_tickets_waiting", 2.0),
        ("deskwire_tickets_assigned", 1.0),
        ("deskwire_ticket_wait_seconds_count", 1.0),
        ("deskwire_ticket_first_response_seconds_count", 1.0),
    ];
    for (name, figure) in expected {
        eventually(&format!("{name} is {figure}"), async || desk.metric(name, &[]).await == figure).await;
    }
}

async fn tickets_go_to_whoever_has_the_fewest(desk: Desk) {
    let (mut alice, _user, _) = being_served(&desk).await;
    let (mut second, _) = asking_in(&desk, "C2", "").await;
    second.ticket("assigned").await;

    let _bob = desk.sc.login("bob").await;
    for uid in ["C3", "C4"] {
        assert_eq!(asking_in(&desk, uid, "").await.0.ticket("assigned").await.engineer, "bob");
    }
    assert_eq!(held_and_waiting(&mut alice).await.0, ["C1", "C2"]);
}

async fn a_returning_user_gets_their_last_engineer(desk: Desk) {
    let (mut alice, mut user, ticket) = being_served(&desk).await;
    asking_in(&desk, "C2", "").await.0.ticket("assigned").await;
    let _bob_with_none = desk.sc.login("bob").await;

    user.close_ticket(&ticket.ticket_id).await.unwrap();
    user.request_help("", "").await.unwrap();
    let again = user.ticket("assigned").await;
    assert_eq!(again.engineer, "alice");

    alice.set_status(Status::Busy).await;
    user.close_ticket(&again.ticket_id).await.unwrap();
    user.request_help("", "").await.unwrap();
    assert_eq!(user.ticket("assigned").await.engineer, "bob", "nobody waits for a busy favourite");
}

async fn an_engineer_who_stays_away_loses_their_tickets_to_the_head_of_the_queue(desk: Desk) {
    let _older = asking_in(&desk, "C0", "printers").await;
    let alice = engineer_of(&desk, "alice", &[""]).await;
    let (mut user, _) = asking_in(&desk, "C1", "").await;
    user.ticket("assigned").await;
    let _waiting = asking_in(&desk, "C2", "").await;
    let unacked = user.send("", "Are you there?").await.unwrap();

    let left = Instant::now();
    drop(alice);
    assert_eq!(user.ticket("requeued").await.position, 1);
    assert!(left.elapsed() >= Duration::from_secs(1), "she had no grace");

    let mut bob = desk.sc.login("bob").await;
    assert_eq!(bob.ticket("assigned").await.uid, "C1");
    assert_eq!(bob.receive().await.message_id, unacked.message_id);
}
