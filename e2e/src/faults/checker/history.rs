//! Every receipted message is in the history once, and was posted to the event webhook once. No I/O.

use std::collections::HashMap;

use deskwire_client::Message;

use super::records::Records;
use crate::faults::journal::{Journal, Outcome};

pub fn check(records: &Records, journal: &Journal) -> Vec<String> {
    let mut findings = count_copies("the history", records.history.iter().map(|(_, message)| message), journal);
    findings.extend(count_copies("the event webhook", records.posted_messages.iter(), journal));
    for (conversation, message) in &records.history {
        let user = if journal.is_engineer(&message.from) { &message.to } else { &message.from };
        if conversation != user {
            findings.push(format!("message {} of {user} is in the conversation of {conversation}", message.text));
        }
    }
    findings
}

/// The copies must also be true, and in the order in which each device sent them to each recipient.
fn count_copies<'a>(place: &str, messages: impl Iterator<Item = &'a Message>, journal: &Journal) -> Vec<String> {
    let (mut findings, mut copies) = (Vec::new(), vec![0; journal.sent.len()]);
    let mut newest = HashMap::new();
    for message in messages {
        let Some((number, sent)) = journal.send_of(message).filter(|(_, sent)| {
            (&message.from, &message.to) == (&journal.devices[sent.device].uid, &sent.to)
                && sent.message_id().is_none_or(|id| id == message.message_id)
        }) else {
            findings.push(format!("{place} has a message that was not sent like that: {message:?}"));
            continue;
        };
        copies[number] += 1;
        if newest.insert((sent.device, &sent.to), number) > Some(number) {
            findings.push(format!("{place} has message {number} out of order"));
        }
    }
    for (number, (sent, copies)) in journal.sent.iter().zip(copies).enumerate() {
        let allowed = match sent.outcome {
            Outcome::Receipted(_) => 1..=1,
            Outcome::Refused(_) => 0..=0,
            Outcome::Awaited | Outcome::Unknown => 0..=1,
        };
        if !allowed.contains(&copies) {
            findings.push(format!("{place} has message {number} {copies} times"));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::super::sample::assert_finds;
    use super::*;

    #[test]
    fn a_loss_a_repeat_a_swap_and_a_misplaced_row_are_found() {
        assert_finds(check, "history has message 1 0 times", |records, _| drop(records.history.pop()));
        assert_finds(check, "history has message 1 2 times", |records, _| records.history.extend_from_within(1..));
        assert_finds(check, "history has message 0 out of order", |records, _| records.history.reverse());
        assert_finds(check, "in the conversation of C2", |records, _| records.history[0].0 = "C2".into());
        assert_finds(check, "not sent like that", |records, _| records.history[0].1.message_id = "other".into());
        assert_finds(check, "webhook has message 1 0 times", |records, _| drop(records.posted_messages.pop()));
    }
}
