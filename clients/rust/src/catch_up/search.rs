//! Finds in the history what passed through this account's mailbox after a given `seq`.

use std::collections::HashMap;
use std::time::Duration;

use deskwire_schemas::v1::Conversations;
use futures_util::future::try_join_all;
use prost::Message as _;

use crate::tickets::Tenure;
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
    /// The history is off, had more than a search takes, or had messages that may have been ours.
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
    /// By the id of each ticket that was known as ours.
    pub tenures: HashMap<String, Tenure>,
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
            for found in try_join_all(some.iter().map(|conversation| self.read(conversation, findings))).await? {
                findings.is_partial |= found.is_partial;
                findings.add(found.messages);
            }
        }
        findings.is_partial |= !listing.is_enough;
        Ok(())
    }

    async fn list(&self, limit: u32) -> Result<Listing, Error> {
        let Conversations { conversations: mut listed, more } = self.client.conversations(limit).await?;
        let held = self.client.list_tickets(1).await?.tickets;
        // These are listed however quiet they are.
        let has_ticket = |one: &Conversation| held.iter().any(|ticket| ticket.uid == one.uid);
        let is_before_gap = |time: u64| time + LISTING_LEEWAY_MS * 1000 < self.after;
        // A ticket that came and went during the gap may have only messages from before it.
        let was_busy = |one: &Conversation| !is_before_gap(one.active_at * 1000);
        let is_long_quiet = |one: &Conversation| is_before_gap(newest(one)) && !was_busy(one) && !has_ticket(one);
        let is_enough = !more && (listed.len() < limit as usize || listed.iter().any(is_long_quiet));
        listed.retain(|one| newest(one) > self.after || has_ticket(one) || was_busy(one));
        Ok(Listing { wanted: listed, is_enough })
    }

    async fn latest_ticket(&self, uid: &str) -> Result<Option<Ticket>, Error> {
        match self.client.get_user(uid).await {
            Ok(user) => Ok(user.ticket),
            // A backend writes under a name that is no account.
            Err(Error::Refused(_)) => Ok(None),
            Err(ending) => Err(ending),
        }
    }

    /// A ticket that came during the gap brought messages from before it. Which of them another engineer had acked
    /// is not recorded, so all count.
    fn start_of(&self, ticket: &Ticket) -> u64 {
        let was_ours = ticket.engineer == self.own_uid || ticket.previous_engineer == self.own_uid;
        let since = self.tenures.get(&ticket.ticket_id).map(|tenure| tenure.since);
        let since = since.or(was_ours.then_some(ticket.changed_at));
        let came_during_gap = since.is_some_and(|since| since + SEQ_LEEWAY_MS >= self.after / 1000);
        let opening = ticket.opened_at.saturating_sub(SEQ_LEEWAY_MS) * 1000;
        if came_during_gap { opening.min(self.after) } else { self.after }
    }

    /// `None` if its ticket is another's, and we never heard that it was ours.
    fn was_for_us(&self, message: &Message, latest: Option<&Ticket>) -> Option<bool> {
        if !message.to.is_empty() || message.from == self.own_uid {
            return Some(message.to == self.own_uid && message.seq > self.after);
        }
        let ticket = latest.filter(|ticket| ticket.ticket_id == message.ticket_id);
        if ticket.is_some_and(|ticket| ticket.engineer == self.own_uid) {
            return Some(true);
        }
        let left_by = ticket.map_or(u64::MAX, |ticket| ticket.changed_at);
        Some(message.sent_at <= self.tenures.get(&message.ticket_id)?.until.min(left_by))
    }

    async fn read(
        &self,
        Conversation { uid, active_at, .. }: &Conversation,
        so_far: &Findings,
    ) -> Result<Findings, Error> {
        // A user's one conversation has no name.
        let latest = if uid.is_empty() { None } else { self.latest_ticket(uid).await? };
        let after = latest.as_ref().map_or(self.after, |ticket| self.start_of(ticket)).to_string();
        let mut request = HistoryRequest { uid: uid.into(), after, limit: PAGE, ..HistoryRequest::default() };
        let (mut found, mut more) = (Findings::default(), true);
        while more && found.has_room_beside(so_far) {
            let page = self.client.history(request.clone()).await?;
            for message in page.messages {
                match self.was_for_us(&message, latest.as_ref()) {
                    Some(is_ours) => found.add(is_ours.then_some(message)),
                    // We have had a part in the conversation since, so the ticket may have passed through our hands.
                    None => found.is_partial |= message.sent_at <= active_at + LISTING_LEEWAY_MS,
                }
            }
            (more, request.after) = (page.more, page.after);
        }
        found.is_partial |= more;
        Ok(found)
    }
}

fn newest(conversation: &Conversation) -> u64 {
    conversation.last.as_ref().map_or(0, |last| last.seq)
}
