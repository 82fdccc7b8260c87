//! Users write to engineers and to their tickets, and engineers to users.

use std::time::Duration;

use deskwire_client::{Client, Draft, Error, Receipt};
use rand::RngExt;
use tokio::time::{Instant, sleep_until};

use super::person::Person;
use crate::faults::journal::{Habit, Outcome, Sent};
use crate::faults::pick;

/// Messages go in bursts to one recipient, so that there is an order to get wrong.
const LONGEST_BURST: u32 = 5;

/// Each side sends half of `messages_per_second`, whether or not its receipts come.
pub async fn keep_writing(person: &Person, messages_per_second: u32) {
    let accounts = person.journal.lock().accounts.clone();
    let (peers, mut recipients): (Vec<_>, Vec<_>) =
        accounts.into_iter().partition(|account| account.is_engineer == person.account.is_engineer);
    recipients.retain(|account| account.habit != Habit::Visiting);
    let interval = Duration::from_secs(2 * peers.len() as u64) / messages_per_second;

    let (dice, mut due) = (&mut person.dice("chat"), Instant::now());
    loop {
        let is_for_ticket = !person.account.is_engineer && dice.random();
        let to = if is_for_ticket { "" } else { &pick(dice, &recipients).uid };
        let burst = dice.random_range(1..=LONGEST_BURST);
        due += interval * burst;
        sleep_until(due).await;
        if let Some((device, client)) = person.any_client(dice) {
            for _ in 0..burst {
                send(person, device, &client, to).await;
            }
        }
    }
}

async fn send(person: &Person, device: usize, client: &Client, to: &str) {
    let journal = person.journal.clone();
    // Unknown until it is in line, since the wait for a place may be cut short.
    let number = {
        let sent = &mut journal.lock().sent;
        sent.push(Sent { device, to: to.into(), outcome: Outcome::Unknown });
        sent.len() - 1
    };
    let Ok(receipt) = client.enqueue(Draft::new(to, number.to_string())).await else { return };
    journal.lock().sent[number].outcome = Outcome::Awaited;
    person.meanwhile(async move {
        let outcome = outcome(receipt.await);
        journal.lock().sent[number].outcome = outcome;
    });
}

fn outcome(answer: Result<Receipt, Error>) -> Outcome {
    match answer {
        Ok(receipt) => Outcome::Receipted(receipt.message_id),
        Err(Error::Closed | Error::Kicked) => Outcome::Unknown,
        Err(refusal) => Outcome::Refused(refusal),
    }
}
