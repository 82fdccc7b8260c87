//! Mailboxes and outboxes drain, and not by dropping pushes.

use std::collections::HashSet;

use parking_lot::Mutex;
use redis::AsyncTypedCommands;

use super::Findings;
use crate::faults::Destination;
use crate::faults::journal::{Habit, Journal};
use crate::faults::region::Region;

pub async fn check(region: &Region, journal: &Mutex<Journal>) -> Findings {
    let (mut findings, mut redis) = (Vec::new(), region.redis().await?);
    // A closed ticket's last messages stay with its engineer, who may have left for good.
    let is_abandoned = |key: &str| key.strip_prefix("off:").is_some_and(|uid| has_left(&journal.lock(), uid));
    // Redis removes a key with its last entry.
    for pattern in ["off:*", "deskwire:outbox:*"] {
        let keys = redis.keys(pattern).await?;
        findings.extend(keys.into_iter().filter(|key| !is_abandoned(key)).map(|key| format!("{key} has not drained")));
    }
    Ok(if findings.is_empty() { missing_pushes(region, &journal.lock()) } else { findings })
}

fn has_left(journal: &Journal, uid: &str) -> bool {
    let is_visitor = journal.habit(uid) == Some(Habit::Visiting);
    is_visitor && journal.is_engineer(uid) && !journal.connected().any(|(device, _)| device.uid == uid)
}

fn missing_pushes(region: &Region, journal: &Journal) -> Vec<String> {
    let posts = region.webhook(Destination::Pushes).accepted.lock();
    let pushed: HashSet<_> =
        posts.iter().map(|post| (post["push_id"].as_str(), post["message"]["message_id"].as_str())).collect();
    let phones = journal.accounts.iter().filter(|account| account.habit == Habit::Pushed);
    let push_ids: Vec<_> = phones.map(|account| &account.uid).collect();
    (journal.sent.iter().enumerate())
        .filter(|(_, sent)| sent.message_id().is_some() && push_ids.contains(&&sent.to))
        .filter(|(_, sent)| !pushed.contains(&(Some(&sent.to), sent.message_id())))
        .map(|(number, sent)| format!("message {number} was never pushed to {}", sent.to))
        .collect()
}
