//! Fills the gaps that another device's acks leave, and keeps live messages behind them meanwhile. No I/O.

mod search;

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use tokio::time::Instant;

use crate::inbox::Inbox;
use crate::{Event, Message};
pub(crate) use search::{Findings, Search};

/// The gaps are numbered from 1. A search fills all that were known when it began.
pub(crate) struct CatchUp {
    /// Every message up to this `seq` was handed over, or came before this client's time.
    cursor: u64,
    gaps: u64,
    /// A search that begins now finds everything up to this `seq`. What a search sees itself is no such bound, since
    /// it reads one conversation after another while the history grows.
    findable: u64,
    filled: u64,
    /// `gaps` and `findable` as the search under way found them.
    searching: Option<(u64, u64)>,
    /// How long a live message waits for those before it.
    patience: Duration,
    /// They are not acked, so the mailbox's limits bound them.
    held: VecDeque<Held>,
    overtaking: Option<Overtaking>,
}

struct Held {
    message: Message,
    behind_gap: u64,
    until: Instant,
}

/// The history took too long, and live messages pass the open gaps.
#[derive(Default)]
struct Overtaking {
    newest_seq: u64,
    announced_gap: u64,
}

impl CatchUp {
    pub fn new(acked: u64, patience: Duration) -> Self {
        let (gaps, findable, filled, searching, held, overtaking) = Default::default();
        Self { cursor: acked, patience, gaps, findable, filled, searching, held, overtaking }
    }

    pub fn session_began(&mut self, acked: u64) {
        if acked > self.cursor {
            self.findable = self.findable.max(acked);
            self.missed();
        }
    }

    /// What was held comes again, from the mailbox or from the history.
    pub fn session_ended(&mut self) {
        self.held.clear();
    }

    pub fn missed(&mut self) {
        self.gaps += 1;
    }

    pub fn arrived(&mut self, message: Message, now: Instant, inbox: &mut Inbox) {
        self.held.push_back(Held { message, behind_gap: self.gaps, until: now + self.patience });
        self.release(now, inbox);
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.held.front().map(|held| held.until)
    }

    /// Hands over the live messages that have nothing to wait for, or have waited long enough.
    pub fn release(&mut self, now: Instant, inbox: &mut Inbox) {
        while let Some(Held { message, behind_gap, .. }) = (self.held)
            .pop_front_if(|held| held.behind_gap <= self.filled || held.until <= now || self.overtaking.is_some())
        {
            if behind_gap <= self.filled {
                self.hand_over_live(message, inbox);
                continue;
            }
            let overtaking = self.overtaking.get_or_insert_default();
            if std::mem::replace(&mut overtaking.announced_gap, behind_gap) < behind_gap {
                inbox.push(Event::Missed);
            }
            let seq = message.seq;
            inbox.push_message(message);
            if !inbox.has_overflowed() {
                overtaking.newest_seq = seq;
            }
        }
    }

    /// The `seq` to search after, if a search should begin.
    pub fn take_search(&mut self) -> Option<u64> {
        (self.gaps > self.filled && self.searching.is_none()).then(|| {
            self.searching = Some((self.gaps, self.findable));
            self.cursor
        })
    }

    pub fn found(&mut self, Findings { mut messages, newest_seq, is_partial, .. }: Findings, inbox: &mut Inbox) {
        let Some((gaps, found_through)) = self.searching.take() else { return };
        (self.filled, self.findable) = (gaps, self.findable.max(newest_seq));
        let overtaken_through = self.overtaking.as_ref().map(|overtaking| overtaking.newest_seq);
        if overtaken_through.is_none() {
            self.drop_earlier_engineers_share(&mut messages, inbox);
        }
        for message in messages {
            self.release_through(message.seq, inbox);
            let is_belated = overtaken_through.is_some_and(|newest| message.seq < newest);
            inbox.push_recovered(message, if is_belated { Event::Belated } else { Event::Message });
        }
        if is_partial {
            inbox.push(Event::Missed);
        }
        self.release_through(u64::MAX, inbox);
        let overtaking = self.overtaking.take_if(|_| self.filled == self.gaps).unwrap_or_default();
        self.advance(found_through.max(overtaking.newest_seq), inbox);
    }

    /// A ticket's messages from before the gap and before one that we have had were another engineer's.
    fn drop_earlier_engineers_share(&self, messages: &mut Vec<Message>, inbox: &Inbox) {
        let mut joined = HashSet::new();
        messages.reverse();
        messages.retain(|message| {
            if message.to.is_empty() && inbox.has_had(message) {
                joined.insert(message.ticket_id.clone());
            }
            message.seq > self.cursor || !joined.contains(&message.ticket_id)
        });
        messages.reverse();
    }

    fn release_through(&mut self, seq: u64, inbox: &mut Inbox) {
        while let Some(held) = self.held.pop_front_if(|held| held.behind_gap <= self.filled && held.message.seq <= seq)
        {
            self.hand_over_live(held.message, inbox);
        }
    }

    fn hand_over_live(&mut self, message: Message, inbox: &mut Inbox) {
        let seq = message.seq;
        inbox.push_message(message);
        self.advance(seq, inbox);
    }

    /// What the inbox dropped stays ahead of the cursor, where the next session looks for it.
    fn advance(&mut self, seq: u64, inbox: &Inbox) {
        if !inbox.has_overflowed() {
            self.cursor = self.cursor.max(seq);
        }
    }
}
