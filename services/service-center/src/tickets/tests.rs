use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use deskwire_schemas::v1::{Engineer, Status, Ticket, TicketState};
use deskwire_store::steps::ticket::Action;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::Policy;
use super::assignment::{Candidate, assign};
use super::board::Board;
use super::line::{Line, Rank, covers};

const QUEUES: &[&str] = &["", "billing", "printers", "nobody's"];
const UIDS: &[&str] = &["ann", "bob", "cai", "dao", "eva"];
const POLICY: Policy = Policy { capacity: 2, grace: Duration::from_secs(60), idle: Some(Duration::from_secs(1800)) };

fn queued(number: usize, queue: &str, change: &str, previous_engineer: &str) -> Ticket {
    Ticket {
        ticket_id: (number + 1).to_string(),
        state: TicketState::Queued.into(),
        queue: queue.into(),
        change: change.into(),
        previous_engineer: previous_engineer.into(),
        ..Default::default()
    }
}

fn any_tickets() -> impl Strategy<Value = Vec<Ticket>> {
    let one = (select(QUEUES), select(&["opened", "requeued", "transferred"][..]), select(UIDS));
    prop::collection::vec(one, 0..25).prop_map(|all| {
        all.into_iter().enumerate().map(|(number, (queue, change, last))| queued(number, queue, change, last)).collect()
    })
}

/// Each one's queues and open tickets.
fn any_engineers() -> impl Strategy<Value = Vec<(Option<Vec<String>>, usize)>> {
    let queues = subsequence(&QUEUES[..3], 1..=2).prop_map(|names| names.into_iter().map(String::from).collect());
    prop::collection::vec((prop::option::weighted(0.7, queues), 0..5usize), 0..=UIDS.len())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

    /// Goes through the line as a person would, and holds each ticket's fate against who was free at its turn.
    #[test]
    fn the_line_is_served_in_order_and_within_capacity(
        mut tickets in any_tickets(),
        engineers in any_engineers(),
        capacity in 1..5usize,
    ) {
        let mut line = Line::default();
        tickets.iter().for_each(|ticket| line.add(ticket.clone()));
        let candidate = |(&uid, (queues, open)): (&&'static str, &(Option<Vec<String>>, usize))| (uid, queues.clone(), *open);
        let mut model: Vec<_> = UIDS.iter().zip(&engineers).map(candidate).collect();
        let free = UIDS.iter().zip(&engineers).map(|(uid, (queues, open))| {
            Candidate { uid, serves: queues.as_deref(), open_tickets: *open, busy_since: 0 }
        });
        let assignments: Vec<_> = assign(&line, free.collect(), capacity).collect();
        let given: HashMap<_, _> = assignments.iter().map(|&(ticket, uid)| (&ticket.ticket_id, uid)).collect();
        prop_assert_eq!(given.len(), assignments.len(), "a ticket has two engineers");

        tickets.sort_by_key(Rank::of);
        for ticket in &tickets {
            let mut able: Vec<_> = (model.iter_mut())
                .filter(|(_, queues, open)| *open < capacity && covers(queues.as_deref(), &ticket.queue))
                .collect();
            let Some(&uid) = given.get(&ticket.ticket_id) else {
                prop_assert!(able.is_empty(), "{:?} waits though {:?} could serve it", ticket, able);
                continue;
            };
            let is_previous = |uid: &str| uid == ticket.previous_engineer;
            if able.len() > 1 && able.iter().any(|(uid, ..)| is_previous(uid)) {
                able.retain(|(uid, ..)| is_previous(uid) != (ticket.change == "transferred"));
            }
            let fewest = able.iter().map(|(.., open)| *open).min();
            let chosen = able.into_iter().find(|(candidate, _, open)| *candidate == uid && Some(*open) == fewest);
            prop_assert!(chosen.is_some(), "{} should not have got {:?}", uid, ticket);
            chosen.unwrap().2 += 1;
        }
    }
}

fn held(number: usize, engineer: &str) -> Ticket {
    Ticket { state: TicketState::Assigned.into(), engineer: engineer.into(), ..queued(number, "", "assigned", "") }
}

fn present(uid: &str, status: Status) -> Engineer {
    Engineer { uid: uid.into(), status: status.into() }
}

fn actions(board: &mut Board, roster: &[Engineer], now: Instant) -> Vec<Action> {
    board.decide(roster, now).into_iter().map(|order| order.action).collect()
}

#[test]
fn the_grace_runs_only_while_an_engineer_stays_offline() {
    let (mut board, start) = (Board::new(Policy { idle: None, ..POLICY }), Instant::now());
    let at = |seconds| start + Duration::from_secs(seconds);
    board.apply(&held(0, "ann"), start);
    assert_eq!(actions(&mut board, &[], at(0)), []);
    assert_eq!(actions(&mut board, &[present("ann", Status::Invisible)], at(59)), []);
    assert_eq!(actions(&mut board, &[], at(60)), []);
    assert_eq!(actions(&mut board, &[], at(119)), []);
    assert_eq!(actions(&mut board, &[], at(120)), [Action::Requeue]);
}

#[test]
fn the_store_is_asked_about_idleness_only_when_it_could_have_come() {
    let (mut board, start) = (Board::new(POLICY), Instant::now());
    let (roster, check) = ([present("ann", Status::Busy)], [Action::CloseIfIdleFor(POLICY.idle.unwrap())]);
    board.apply(&held(0, "ann"), start);
    assert_eq!(actions(&mut board, &roster, start), check);
    board.check_again("1", start + Duration::from_secs(10));
    assert_eq!(actions(&mut board, &roster, start + Duration::from_secs(9)), []);
    assert_eq!(actions(&mut board, &roster, start + Duration::from_secs(10)), check);
}

#[test]
fn a_reload_shows_what_was_closed_unheard() {
    let (mut board, tickets) = (Board::new(POLICY), [held(0, "ann"), held(1, "ann"), queued(2, "", "opened", "")]);
    tickets.iter().for_each(|ticket| drop(board.apply(ticket, Instant::now())));
    let closed: HashSet<_> = board.closed_besides(tickets[..1].iter()).into_iter().map(|gone| gone.ticket_id).collect();
    assert_eq!(closed, ["2", "3"].map(String::from).into());
}

#[test]
fn an_unserved_queue_is_named_once_and_only_so_many_are() {
    let (mut board, now) = (Board::new(POLICY), Instant::now());
    board.apply(&queued(0, "billing", "opened", ""), now);
    board.apply(&queued(1, "biling", "opened", ""), now);
    assert!(board.newly_unserved(&[]).is_empty(), "every account serves all");
    board.queues.insert("ann".into(), vec!["billing".into()]);
    assert!(board.newly_unserved(&[present("bob", Status::Busy)]).is_empty(), "bob serves all");
    assert_eq!(board.newly_unserved(&[]), ["biling"]);
    assert!(board.newly_unserved(&[]).is_empty());

    (2..200).for_each(|number| drop(board.apply(&queued(number, &number.to_string(), "opened", ""), now)));
    assert_eq!([board.newly_unserved(&[]).len(), board.newly_unserved(&[]).len()], [63, 0]);
}
