//! Every receipted message arrived, once as the SDK's caller sees it, in order, and at nobody else. No I/O.
//!
//! "Once" and "in order" hold for each device, whichever of the account's devices acked first. Whether a ticket's
//! messages arrived is for the check of tickets to say.

use std::collections::{HashMap, HashSet};

use deskwire_client::{ErrorCode, Message};

use crate::faults::journal::{Device, Habit, Journal, Outcome, Seen};

pub fn check(journal: &Journal) -> Vec<String> {
    let mut audit = Audit::new(journal);
    let taken: Vec<_> = journal.devices.iter().map(|device| audit.read_history(device)).collect();
    for (device, _) in journal.connected() {
        audit.find_unfilled_gaps(device, &taken[device.number]);
    }
    for (number, sent) in journal.sent.iter().enumerate() {
        let has_arrived = audit.first_copies[number].is_some();
        let amiss = match &sent.outcome {
            Outcome::Awaited => "is still unanswered".into(),
            Outcome::Receipted(_) if !has_arrived && !sent.to.is_empty() => "has a receipt, and never arrived".into(),
            Outcome::Refused(_) if has_arrived => "was refused, and arrived".into(),
            Outcome::Refused(refusal) if refusal.code() != Some(ErrorCode::RecipientOffline) => {
                format!("was refused: {refusal}")
            }
            _ => continue,
        };
        audit.findings.push(format!("message {number} from {} to {} {amiss}", journal.devices[sent.device], sent.to));
    }
    audit.findings
}

struct Audit<'a> {
    journal: &'a Journal,
    /// For each message, the last receipted one that the same device sent to the same account before it.
    predecessors: Vec<Option<usize>>,
    first_copies: Vec<Option<&'a Message>>,
    findings: Vec<String>,
}

impl<'a> Audit<'a> {
    fn new(journal: &'a Journal) -> Self {
        let mut newest = HashMap::new();
        let predecessors = journal.sent.iter().enumerate().map(|(number, sent)| match sent.message_id() {
            Some(_) => newest.insert((sent.device, &sent.to), number),
            None => newest.get(&(sent.device, &sent.to)).copied(),
        });
        let (predecessors, first_copies) = (predecessors.collect(), vec![None; journal.sent.len()]);
        Self { journal, predecessors, first_copies, findings: Vec::new() }
    }

    /// Gives the numbers of the messages that the device took.
    fn read_history(&mut self, device: &'a Device) -> HashSet<usize> {
        let (mut taken, mut last_seqs) = (HashSet::new(), HashMap::new());
        // An engineer who catches up does so one conversation after another.
        let has_one_order = !device.is_engineer || self.journal.habit(&device.uid) == Some(Habit::Steady);
        // The newest message from each sending device, directly or to one ticket: of all, and since the last gap.
        let (mut newest, mut newest_unbroken) = (HashMap::new(), HashMap::new());
        for seen in &device.history {
            let (Seen::Message(message) | Seen::Belated(message)) = seen else {
                newest_unbroken.clear();
                continue;
            };
            let number = match self.identify(message, device) {
                Ok(number) => number,
                Err(amiss) => {
                    self.findings.push(format!("{device} got a message {amiss}: {message:?}"));
                    continue;
                }
            };
            if !taken.insert(number) {
                self.findings.push(format!("{device} got message {number} twice"));
                continue;
            } else if matches!(seen, Seen::Belated(_)) {
                continue;
            }
            // A ticket's messages are numbered again when it moves, and its other engineers take their share.
            let is_direct = !message.to.is_empty();
            let stream = (self.journal.sent[number].device, (!is_direct).then_some(&message.ticket_id));
            let (before, just_before) = (newest.insert(stream, number), newest_unbroken.insert(stream, number));
            let skipped = self.predecessors[number].filter(|previous| !taken.contains(previous));
            let conversation = (!has_one_order).then_some(&message.from);
            if before > Some(number) || is_direct && last_seqs.insert(conversation, message.seq) >= Some(message.seq) {
                self.findings
                    .push(format!("{device} got message {number} out of order, after {before:?}: {message:?}"));
            } else if is_direct && just_before.is_some() && skipped > just_before {
                self.findings.push(format!("{device} was not told of a gap before message {number}"));
            }
        }
        taken
    }

    /// From its first message on, a device that is still there has had all that were sent to its account by name.
    fn find_unfilled_gaps(&mut self, device: &Device, taken: &HashSet<usize>) {
        let direct = device.messages().filter(|message| !message.to.is_empty());
        let Some(first_seq) = direct.map(|message| message.seq).min() else { return };
        for (number, copy) in self.first_copies.iter().enumerate() {
            if copy.is_some_and(|copy| copy.to == device.uid && copy.seq > first_seq) && !taken.contains(&number) {
                self.findings.push(format!("{device} never caught up with message {number}"));
            }
        }
    }

    /// The number of the send that this is a true copy of.
    fn identify(&mut self, message: &'a Message, device: &Device) -> Result<usize, &'static str> {
        let (number, sent) = self.journal.send_of(message).ok_or("that nobody sent")?;
        let is_recipient = if sent.to.is_empty() { device.is_engineer } else { sent.to == device.uid };
        if !is_recipient || sent.to != message.to {
            return Err("meant for someone else");
        } else if message.from != self.journal.devices[sent.device].uid {
            return Err("with the wrong sender");
        }
        let first = self.first_copies[number].get_or_insert(message);
        let is_same = message.message_id == sent.message_id().unwrap_or(&first.message_id)
            && (sent.to.is_empty() || message.seq == first.seq);
        if is_same { Ok(number) } else { Err("that was accepted twice") }
    }
}

#[cfg(test)]
mod tests {
    use deskwire_client::{Platform, Status};

    use super::*;
    use crate::faults::journal::{Account, Sent, State};

    /// Alice has sent Bob three messages, and has their receipts. Each of his devices has one of these histories.
    fn journal(histories: &[&[usize]]) -> Journal {
        let mut journal = Journal::default();
        for (uid, history) in [("alice", &[][..])].into_iter().chain(histories.iter().map(|&seen| ("bob", seen))) {
            let account = Account { uid: uid.into(), is_engineer: false, habit: Habit::Steady };
            let device = journal.add_device(&account, Platform::Web, Status::Online);
            journal.devices[device].history = history.iter().map(|&number| copy_of(number)).collect();
        }
        let sent = |number| Sent { device: 0, to: "bob".into(), outcome: Outcome::Receipted(format!("m{number}")) };
        journal.sent = (0..3).map(sent).collect();
        journal
    }

    fn copy_of(number: usize) -> Seen {
        let (message_id, seq, text) = (format!("m{number}"), number as u64 + 1, number.to_string());
        let (from, to) = ("alice".into(), "bob".into());
        Seen::Message(Message { message_id, seq, text, from, to, ..Message::default() }.into())
    }

    #[track_caller]
    fn assert_finds(journal: &Journal, words: &str) {
        let findings = check(journal);
        assert!(findings.iter().any(|finding| finding.contains(words)), "{findings:?}");
    }

    #[test]
    fn devices_may_share_the_messages_between_them() {
        assert_eq!(check(&journal(&[&[0, 1], &[1, 2]])), [""; 0]);
    }

    #[test]
    fn a_loss_a_repeat_a_swap_and_a_silent_gap_are_found() {
        assert_finds(&journal(&[&[0, 1]]), "never arrived");
        assert_finds(&journal(&[&[0, 1, 1, 2]]), "message 1 twice");
        assert_finds(&journal(&[&[1, 0, 2]]), "message 0 out of order");
        assert_finds(&journal(&[&[0, 2], &[1]]), "gap before message 2");
    }

    #[test]
    fn a_device_that_is_still_there_must_have_caught_up() {
        let mut journal = journal(&[&[0, 1], &[1, 2]]);
        journal.devices[1].enter(State::Connected("uc1".into()));
        assert_finds(&journal, "never caught up with message 2");
    }

    #[test]
    fn a_stray_copy_and_a_second_acceptance_are_found() {
        let mut journal = journal(&[&[0, 1, 2]]);
        journal.devices[0].history.push(copy_of(1));
        assert_finds(&journal, "meant for someone else");
        journal.sent[2].outcome = Outcome::Receipted("another".into());
        assert_finds(&journal, "accepted twice");
    }
}
