//! A small desk in good order, for tests that damage it: a customer has written twice to ticket 7, which Alice holds.

use deskwire_client::{Message, Platform, Status, Ticket, TicketState};

use super::records::Records;
use crate::faults::journal::{Account, Habit, Journal, Outcome, Seen, Sent, State};

pub const CUSTOMER: usize = 0;
pub const ALICE: usize = 1;
pub const BOB: usize = 2;

/// The check must pass the desk as it is, and say these words once it is damaged.
#[track_caller]
pub fn assert_finds(
    check: fn(&Records, &Journal) -> Vec<String>,
    words: &str,
    damage: impl FnOnce(&mut Records, &mut Journal),
) {
    let (mut records, mut journal) = desk();
    assert_eq!(check(&records, &journal), [""; 0]);
    damage(&mut records, &mut journal);
    let findings = check(&records, &journal);
    assert!(findings.iter().any(|finding| finding.contains(words)), "{findings:?}");
}

fn desk() -> (Records, Journal) {
    let (mut records, mut journal) = (Records::default(), Journal::default());
    for (uid, is_engineer) in [("C1", false), ("alice", true), ("bob", true)] {
        let account = Account { uid: uid.into(), is_engineer, habit: Habit::Steady };
        let device = journal.add_device(&account, Platform::Web, Status::Online);
        journal.devices[device].enter(State::Connected("node".into()));
        journal.accounts.push(account);
    }

    let (ticket_id, uid, state) = ("7".to_owned(), "C1".to_owned(), TicketState::Queued.into());
    let opened = Ticket { ticket_id: ticket_id.clone(), uid: uid.clone(), state, version: 1, ..Ticket::default() };
    let assigned =
        Ticket { state: TicketState::Assigned.into(), version: 2, engineer: "alice".into(), ..opened.clone() };
    journal.devices[CUSTOMER].tickets = vec![opened.clone(), assigned.clone()];
    journal.devices[ALICE].tickets = vec![assigned.clone()];
    records.posted_changes.insert(ticket_id.clone(), vec![opened, assigned.clone()]);
    records.tickets.insert(ticket_id.clone(), assigned.clone());
    records.open.push(assigned);

    for number in 0..2 {
        let (message_id, text, from, ticket_id) =
            (format!("m{number}"), number.to_string(), uid.clone(), ticket_id.clone());
        journal.sent.push(Sent {
            device: CUSTOMER,
            to: String::new(),
            outcome: Outcome::Receipted(message_id.clone()),
        });
        let message = Message { message_id, text, from, ticket_id, ..Message::default() };
        journal.devices[ALICE].history.push(Seen::Message(message.clone().into()));
        records.history.push((uid.clone(), message.clone()));
        records.posted_messages.push(message);
    }
    (records, journal)
}
