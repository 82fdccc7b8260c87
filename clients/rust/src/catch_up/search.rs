//! Finds in the history what passed through this account's mailbox after a given `seq`.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::try_join_all;
use prost::Message as _;

use crate::{Client, Conversation, Error, HistoryRequest, Message, Ticket};

/// The most that the server gives at once, of conversations and of messages.
const PAGE: u32 = 500;
/// Each listed conversation costs the server several queries, and a gap seldom touches more than these.
const FIRST_LISTING: u32 = 32;
/// The server orders conversations by a time that it updates only now and then.
const LISTING_LEEWAY_MS: u64 = 60_000;
/// A search stops at about a mailbox's default limits.
const MOST_MESSAGES: usize = 10_000;
const MOST_BYTES: usize = 16 << 20;
/// As many as the server answers at once for a session.
const CONVERSATIONS_AT_ONCE: usize = 4;
const WRITER_PATIENCE: Duration = Duration::from_millis(250);
/// A `seq` is the store's time in microseconds, or a little more. This covers the difference.
const SEQ_LEEWAY_MS: u64 = 1000;

#[derive(Default)]
pub(crate) struct Findings {
    /// By `seq`.
    pub messages: Vec<Message>,
    /// The history had reached this `seq` when the search ended.
    pub newest_seq: u64,
    /// The history is off, or had more than a search takes.
    pub is_partial: bool,
    bytes: usize,
}

impl Findings {
    fn add(&mut self, messages: impl IntoIterator<Item = Message>) {
        self.messages.extend(messages.into_iter().inspect(|message| self.bytes += message.encoded_len()));
    }

    fn has_room_beside(&self, other: &Self) -> bool {
        self.messages.len() + other.messages.len() < MOST_MESSAGES && self.bytes + other.bytes < MOST_BYTES
    }
}

struct Listing {
    wanted: Vec<Conversation>,
    /// No conversation beyond its end can have been active during the gap.
    is_enough: bool,
}

pub(crate) struct Search {
    pub client: Client,
    pub own_uid: String,
    pub after: u64,
    /// For the id of each ticket that was known as ours, a time by which it was.
    pub held_since: HashMap<String, u64>,
}

impl Search {
    pub async fn run(self) -> Findings {
        let mut findings = Findings::default();
        findings.is_partial |= self.gather(&mut findings).await.is_err();
        findings.messages.sort_by_key(|message| message.seq);
        findings
    }

    async fn gather(&self, findings: &mut Findings) -> Result<(), Error> {
        // Only a page of history says whether the history is on and up to date.
        let probe = HistoryRequest { uid: self.own_uid.clone(), limit: 1, ..HistoryRequest::default() };
        while self.client.history(probe.clone()).await?.behind {
            tokio::time::sleep(WRITER_PATIENCE).await;
        }
        let mut listing = self.list(FIRST_LISTING).await?;
        if !listing.is_enough {
            listing = self.list(PAGE).await?;
        }
        let wanted = listing.wanted;
        findings.newest_seq = wanted.iter().map(newest).max().unwrap_or(0);
        for some in wanted.chunks(CONVERSATIONS_AT_ONCE) {
            for found in try_join_all(some.iter().map(|conversation| self.read(&conversation.uid, findings))).await? {
                findings.is_partial |= found.is_partial;
                findings.add(found.messages);
            }
        }
        findings.is_partial |= !listing.is_enough;
        Ok(())
    }

    async fn list(&self, limit: u32) -> Result<Listing, Error> {
        let mut listed = self.client.list_conversations(limit).await?;
        let held = self.client.list_tickets(1).await?.tickets;
        // These are listed however quiet they are.
        let has_ticket = |conversation: &Conversation| held.iter().any(|ticket| ticket.uid == conversation.uid);
        let is_long_quiet = |conversation: &Conversation| newest(conversation) + LISTING_LEEWAY_MS * 1000 < self.after;
        let is_enough =
            listed.len() < limit as usize || listed.iter().any(|one| is_long_quiet(one) && !has_ticket(one));
        listed.retain(|conversation| newest(conversation) > self.after || has_ticket(conversation));
        Ok(Listing { wanted: listed, is_enough })
    }

    /// That user's latest ticket, if this engineer holds it, or held it when it closed.
    async fn ticket_held(&self, uid: &str) -> Result<Option<Ticket>, Error> {
        match self.client.get_user(uid).await {
            Ok(user) => Ok(user.ticket.filter(|ticket| ticket.engineer == self.own_uid)),
            // A backend writes under a name that is no account.
            Err(Error::Refused(_)) => Ok(None),
            Err(ending) => Err(ending),
        }
    }

    /// A ticket that came during the gap brought messages from before it. Which of them another engineer had acked
    /// is not recorded, so all count.
    fn start_of(&self, ticket: &Ticket) -> u64 {
        let held_since = self.held_since.get(&ticket.ticket_id).unwrap_or(&ticket.changed_at);
        let came_during_gap = held_since + SEQ_LEEWAY_MS >= self.after / 1000;
        let opening = ticket.opened_at.saturating_sub(SEQ_LEEWAY_MS) * 1000;
        if came_during_gap { opening.min(self.after) } else { self.after }
    }

    async fn read(&self, uid: &str, so_far: &Findings) -> Result<Findings, Error> {
        // A user's one conversation has no name.
        let ticket = if uid.is_empty() { None } else { self.ticket_held(uid).await? };
        let ticket = ticket.as_ref();
        let was_for_us = |message: &Message| match &*message.to {
            "" => ticket.is_some_and(|ticket| ticket.ticket_id == message.ticket_id),
            to => to == self.own_uid && message.seq > self.after,
        };
        let after = ticket.map_or(self.after, |ticket| self.start_of(ticket)).to_string();
        let mut request = HistoryRequest { uid: uid.into(), after, limit: PAGE, ..HistoryRequest::default() };
        let mut found = Findings { is_partial: true, ..Findings::default() };
        while found.is_partial && found.has_room_beside(so_far) {
            let page = self.client.history(request.clone()).await?;
            found.add(page.messages.into_iter().filter(was_for_us));
            (found.is_partial, request.after) = (page.more, page.after);
        }
        Ok(found)
    }
}

fn newest(conversation: &Conversation) -> u64 {
    conversation.last.as_ref().map_or(0, |last| last.seq)
}
