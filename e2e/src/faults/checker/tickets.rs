//! No ticket is lost, held twice or left waiting in vain, and what users wrote reached its engineers. No I/O.

use std::collections::{BTreeMap, HashMap, HashSet};

use deskwire_client::{Status, Ticket, TicketState};

use super::mismatch;
use super::records::Records;
use crate::faults::journal::{Journal, Outcome};
use crate::faults::region::ENGINEER_CAPACITY;

pub fn check(records: &Records, journal: &Journal) -> Vec<String> {
    [requests, books, views, assignments, messages].iter().flat_map(|check| check(records, journal)).collect()
}

/// What all who know a ticket must agree on.
fn gist(ticket: &Ticket) -> String {
    let Ticket { version, uid, engineer, queue, stars, .. } = ticket;
    format!("version {version} of {uid}: {:?} in `{queue}` with `{engineer}`, {stars} stars", ticket.state())
}

fn gists<'a>(tickets: impl IntoIterator<Item = &'a Ticket>) -> BTreeMap<&'a str, String> {
    tickets.into_iter().map(|ticket| (&*ticket.ticket_id, gist(ticket))).collect()
}

fn requests(_: &Records, journal: &Journal) -> Vec<String> {
    let findings = journal.ticket_requests.iter().filter_map(|request| {
        let amiss = match &request.outcome {
            Outcome::Awaited => "is still unanswered".into(),
            Outcome::Refused(refusal) => format!("was refused: {refusal}"),
            Outcome::Receipted(_) | Outcome::Unknown => return None,
        };
        Some(format!("{} by {} {amiss}", request.what, journal.devices[request.device]))
    });
    findings.collect()
}

/// The store, SQL and the webhook tell one story.
fn books(records: &Records, _: &Journal) -> Vec<String> {
    let open_in_sql = records.tickets.values().filter(|ticket| ticket.state() != TicketState::Closed);
    let mut findings = Vec::from_iter(mismatch("what is open in SQL", gists(open_in_sql), gists(&records.open)));

    let waiting = records.open.iter().filter(|ticket| ticket.state() == TicketState::Queued);
    let mut waiting: Vec<_> = waiting.map(|ticket| (ticket.uid.clone(), ticket.queue.clone())).collect();
    let mut queued = records.queued.clone();
    waiting.sort();
    queued.sort();
    findings.extend(mismatch("who is in the store's queues", queued, waiting));

    let ids: HashSet<_> = records.tickets.keys().chain(records.posted_changes.keys()).collect();
    for id in ids {
        let (changes, row) = (records.changes(id), records.tickets.get(id));
        let versions: Vec<_> = changes.iter().map(|change| change.version).collect();
        if !versions.iter().copied().eq(1..=versions.len() as u32) {
            findings.push(format!("the webhook got the versions {versions:?} of ticket {id}"));
        }
        findings.extend(mismatch(format_args!("the row of ticket {id}"), row.map(gist), changes.last().map(gist)));
    }
    findings
}

/// No device was ever told what is not so, and each ends up knowing its account's open tickets.
fn views(records: &Records, journal: &Journal) -> Vec<String> {
    let mut findings = Vec::new();
    for device in &journal.devices {
        for told in &device.tickets {
            let (id, changes) = (&told.ticket_id, records.changes(&told.ticket_id));
            // Whoever missed a close infers it, without the details.
            let is_true = match told.state() {
                TicketState::Closed => changes.last().is_some_and(|last| last.state() == TicketState::Closed),
                _ => changes.iter().any(|change| gist(change) == gist(told)),
            };
            if !is_true {
                findings.push(format!("{device} was told what never was of ticket {id}: {}", gist(told)));
            }
        }
    }
    for (device, _) in journal.connected() {
        let truth = records.open.iter().filter(|ticket| ticket.uid == device.uid || ticket.engineer == device.uid);
        findings.extend(mismatch(format_args!("what {device} has open"), gists(device.open_tickets()), gists(truth)));
    }
    findings
}

/// Every engineer of the run serves every queue.
fn assignments(records: &Records, journal: &Journal) -> Vec<String> {
    let load = |uid: &str| records.open.iter().filter(|ticket| ticket.engineer == uid).count();
    let mut engineers = journal.accounts.iter().filter(|account| account.is_engineer).map(|account| &account.uid);
    let free = engineers.find(|uid| journal.status(uid) == Status::Online && load(uid) < ENGINEER_CAPACITY);
    let findings = records.open.iter().filter_map(|ticket @ Ticket { ticket_id, engineer, .. }| match ticket.state() {
        TicketState::Queued => free.map(|free| format!("ticket {ticket_id} waits while {free} is free")),
        _ => (journal.status(engineer) == Status::Offline)
            .then(|| format!("ticket {ticket_id} is still with {engineer}, who has left")),
    });
    findings.collect()
}

fn messages(records: &Records, journal: &Journal) -> Vec<String> {
    let has_held = |uid: &str, ticket_id: &str| records.changes(ticket_id).iter().any(|change| change.engineer == uid);
    let (mut findings, mut arrived) = (Vec::new(), HashSet::new());
    for device in &journal.devices {
        for message in device.messages().filter(|message| message.to.is_empty()) {
            arrived.insert(&*message.message_id);
            if !has_held(&device.uid, &message.ticket_id) {
                findings.push(format!("{device} got message {}, and never held its ticket", message.text));
            }
        }
    }
    let rows: HashMap<_, _> = records.history.iter().map(|(_, message)| (&*message.message_id, message)).collect();
    for (number, sent) in journal.sent.iter().enumerate().filter(|(_, sent)| sent.to.is_empty()) {
        let Some(id) = sent.message_id().filter(|id| !arrived.contains(id)) else { continue };
        let ticket = rows.get(id).and_then(|row| records.tickets.get(&row.ticket_id));
        let is_excused = ticket.is_some_and(|ticket| match (ticket.state(), records.waiting.get(id)) {
            (TicketState::Queued, Some(keeper)) => *keeper == ticket.uid,
            // It was closed while it waited, which withdraws the message.
            (TicketState::Closed, None) => ticket.engineer.is_empty(),
            // Its last engineer has left without taking it.
            (TicketState::Closed, Some(keeper)) => *keeper == ticket.engineer,
            _ => false,
        });
        if !is_excused {
            findings.push(format!("message {number} to a ticket has a receipt, and reached no engineer"));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use deskwire_client::Error;

    use super::super::sample::{ALICE, BOB, CUSTOMER, assert_finds};
    use super::*;
    use crate::faults::journal::State;

    #[test]
    fn books_that_disagree_are_found() {
        assert_finds(check, "what is open in SQL", |records, _| records.open.clear());
        assert_finds(check, "the row of ticket 7", |records, _| records.tickets.clear());
        assert_finds(check, "the store's queues", |records, _| records.queued.push(("C1".into(), "".into())));
        assert_finds(check, "versions [2]", |records, _| drop(records.posted_changes.get_mut("7").unwrap().remove(0)));
    }

    #[test]
    fn a_ticket_held_twice_and_a_stale_view_are_found() {
        assert_finds(check, "was told what never was", |records, journal| {
            journal.devices[BOB].tickets.push(Ticket { engineer: "bob".into(), ..records.open[0].clone() });
        });
        assert_finds(check, "(C1:0) has open", |_, journal| drop(journal.devices[CUSTOMER].tickets.pop()));
        assert_finds(check, "(alice:0) has open", |_, journal| journal.devices[ALICE].tickets.clear());
    }

    #[test]
    fn a_ticket_that_nobody_serves_is_found() {
        assert_finds(check, "waits while alice is free", |records, _| records.open = records.changes("7")[..1].into());
        assert_finds(check, "who has left", |_, journal| journal.devices[ALICE].enter(State::Ended(Error::Closed)));
    }

    #[test]
    fn a_message_that_is_lost_or_goes_astray_is_found() {
        assert_finds(check, "reached no engineer", |_, journal| drop(journal.devices[ALICE].history.pop()));
        assert_finds(check, "never held its ticket", |_, journal| {
            journal.devices[BOB].history = std::mem::take(&mut journal.devices[ALICE].history);
        });
    }
}
