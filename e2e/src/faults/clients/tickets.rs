//! Users close and rate their tickets, and engineers close theirs and pass them on. Writing is what opens one.

use deskwire_client::{Client, Error, ErrorCode, Ticket};
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::time::sleep;

use super::person::Person;
use crate::faults::journal::{Outcome, TicketRequest};
use crate::faults::{between, pick};

const QUEUES: [&str; 2] = ["", "billing"];

#[derive(Clone, Debug)]
enum Change {
    Close,
    Rate(u32),
    ToEngineer(String),
    ToQueue(&'static str),
}

pub async fn keep_handling(person: &Person) {
    let dice = &mut person.dice("tickets");
    // Users are slower, or most tickets would be withdrawn before any engineer had them.
    let longest_rest_ms = if person.account.is_engineer { 1500 } else { 8000 };
    loop {
        sleep(between(dice, 100, longest_rest_ms)).await;
        let (change, roll) = (draw(person, dice), dice.random::<u32>() as usize);
        let Some((device, client)) = person.any_client(dice) else { continue };
        let journal = person.journal.clone();
        let (ticket_id, number) = {
            let mut journal = journal.lock();
            let ticket = match change {
                Change::Rate(_) => journal.devices[device].tickets.last(),
                _ => {
                    let open = journal.devices[device].open_tickets();
                    roll.checked_rem(open.len()).map(|index| open[index])
                }
            };
            let Some(Ticket { ticket_id, .. }) = ticket.cloned() else { continue };
            let what = format!("{change:?} of ticket {ticket_id}");
            journal.ticket_requests.push(TicketRequest { device, what, outcome: Outcome::Awaited });
            (ticket_id, journal.ticket_requests.len() - 1)
        };
        person.meanwhile(async move {
            let outcome = match change.apply(&client, &ticket_id).await {
                Ok(ticket) => Outcome::Receipted(ticket.ticket_id),
                Err(Error::Closed | Error::Kicked) => Outcome::Unknown,
                Err(refusal) if change.may_come_too_late(&refusal) => Outcome::Unknown,
                Err(refusal) => Outcome::Refused(refusal),
            };
            journal.lock().ticket_requests[number].outcome = outcome;
        });
    }
}

fn draw(person: &Person, dice: &mut StdRng) -> Change {
    let journal = person.journal.lock();
    let engineers: Vec<_> = journal.accounts.iter().filter(|account| account.is_engineer).collect();
    match (person.account.is_engineer, dice.random_range(0..4)) {
        (_, 0) => Change::Close,
        (true, 1) => Change::ToQueue(pick::<&str>(dice, &QUEUES)),
        (true, _) => Change::ToEngineer(pick(dice, &engineers).uid.clone()),
        (false, _) => Change::Rate(dice.random_range(1..=5)),
    }
}

impl Change {
    async fn apply(&self, client: &Client, ticket_id: &str) -> Result<Ticket, Error> {
        match self {
            Self::Close => client.close_ticket(ticket_id).await,
            Self::Rate(stars) => client.rate_ticket(ticket_id, *stars).await,
            Self::ToEngineer(uid) => client.transfer_to_engineer(ticket_id, uid, "yours now").await,
            Self::ToQueue(queue) => client.transfer_to_queue(ticket_id, queue, "").await,
        }
    }

    /// The ticket or the colleague may have moved on, also by this request's own first try.
    fn may_come_too_late(&self, refusal: &Error) -> bool {
        match refusal.code() {
            Some(ErrorCode::NotFound) => true,
            Some(ErrorCode::Forbidden) => !matches!(self, Self::Rate(_)),
            Some(ErrorCode::BadRequest) => matches!(self, Self::Rate(_)),
            Some(ErrorCode::RecipientOffline) => matches!(self, Self::ToEngineer(_)),
            _ => false,
        }
    }
}
