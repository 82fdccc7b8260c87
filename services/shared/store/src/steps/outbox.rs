//! Steps of the outbox's workers, and the payloads of their jobs.

use std::time::Duration;

use bytes::Bytes;
use deskwire_schemas::store::SessionRecord;
use deskwire_schemas::v1::{EngineerState, Message, Push, Ticket};
use prost::Message as _;

use super::split_number;
use crate::step::{Args, FromReply, Reply, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Push,
    EngineerState,
    EngineerLog,
    History,
    Events,
}

impl Queue {
    pub fn name(self) -> &'static str {
        match self {
            Self::Push => "push",
            Self::EngineerState => "engineer-state",
            Self::EngineerLog => "engineer-log",
            Self::History => "history",
            Self::Events => "events",
        }
    }

    /// An ordered queue may have only one worker, and gives the same jobs again until they are settled.
    pub fn is_ordered(self) -> bool {
        self != Self::Push
    }
}

#[derive(Debug)]
pub struct Job {
    /// The store's time in microseconds when the job was queued. It stays the same through every attempt.
    pub id: u64,
    pub age: Duration,
    payload: Bytes,
}

pub enum LogEntry {
    /// The row as it should now be, and the generation of the ServiceCenter that says so.
    Row {
        term: u64,
        record: SessionRecord,
    },
    /// Rows of earlier terms that are still open ended at this time.
    Sweep {
        term: u64,
        at: u64,
    },
    Erase {
        uid: String,
    },
}

/// A job of the history or of the event webhook.
pub enum Record {
    Message(Way, Message),
    Ticket(Ticket),
    /// `way` leads from the reader to the other side.
    Read {
        way: Way,
        reader: String,
        partner: String,
        sent_at: u64,
    },
    Erase {
        uid: String,
    },
}

/// Which end of a message is the user, whose conversation it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    FromUser,
    ToUser,
    /// Neither, as between two engineers; or both, in `im` mode.
    Pair,
}

impl Record {
    pub fn conversation(&self) -> String {
        match self {
            Self::Message(way, Message { from, to, .. }) | Self::Read { way, reader: from, partner: to, .. } => {
                way.conversation(from, to)
            }
            Self::Ticket(Ticket { uid, .. }) | Self::Erase { uid } => uid.clone(),
        }
    }
}

impl Way {
    /// The name of the conversation: the user's uid, or the pair's with a `:` between them.
    pub fn conversation(self, from: &str, to: &str) -> String {
        match self {
            Self::FromUser => from.into(),
            Self::ToUser => to.into(),
            Self::Pair => [from.min(to), from.max(to)].join(":"),
        }
    }

    fn from_letter(letter: u8) -> Option<Self> {
        match letter {
            b'u' => Some(Self::FromUser),
            b'r' => Some(Self::ToUser),
            b'p' => Some(Self::Pair),
            _ => None,
        }
    }
}

impl Job {
    pub fn push(&self) -> Option<Push> {
        let end = self.payload.iter().position(|&byte| byte == b'\n')?;
        let mut push: Push = serde_json::from_slice(&self.payload[..end]).ok()?;
        push.message.as_mut()?.merge(self.payload.slice(end + 1..)).ok()?;
        Some(push)
    }

    pub fn engineer_state(&self) -> Option<EngineerState> {
        Some(EngineerState { at: self.id / 1000, ..serde_json::from_slice(&self.payload).ok()? })
    }

    pub fn log_entry(&self) -> Option<LogEntry> {
        let number = |word: &[u8]| str::from_utf8(word).ok()?.parse().ok();
        match self.payload.splitn(3, |&byte| byte == b' ').collect::<Vec<_>>()[..] {
            [b"row", term, record] => {
                Some(LogEntry::Row { term: number(term)?, record: SessionRecord::decode(record).ok()? })
            }
            [b"sweep", term, at] => Some(LogEntry::Sweep { term: number(term)?, at: number(at)? }),
            [b"erase", uid] => Some(LogEntry::Erase { uid: str::from_utf8(uid).ok()?.into() }),
            _ => None,
        }
    }

    /// `None` also for an event that was erased. A message has the job's id as its `seq`.
    pub fn record(&self) -> Option<Record> {
        let (&kind, subject) = self.payload.split_first()?;
        Some(match kind {
            b't' => Record::Ticket(serde_json::from_slice(subject).ok()?),
            b'x' => Record::Erase { uid: str::from_utf8(subject).ok()?.into() },
            b'm' => {
                let mut words = str::from_utf8(subject).ok()?.split(' ');
                let way = Way::from_letter(words.next()?.bytes().next()?)?;
                let (reader, partner) = (words.next()?.into(), words.next()?.into());
                Record::Read { way, reader, partner, sent_at: words.next()?.parse().ok()? }
            }
            way => {
                let message = Message { seq: self.id, ..Message::decode(self.payload.slice(1..)).ok()? };
                Record::Message(Way::from_letter(way)?, message)
            }
        })
    }
}

pub struct ClaimJobs {
    pub queue: Queue,
    /// At least 1.
    pub limit: usize,
}

pub struct Claimed {
    pub jobs: Vec<Job>,
    /// All the jobs in the queue, these included.
    pub depth: u64,
    /// Jobs that found the queue full since the last claim.
    pub dropped: u64,
}

impl Step for ClaimJobs {
    type Output = Claimed;
    const NAME: &'static str = "claim_jobs";

    fn write(&self, args: &mut Args) {
        args.bytes(self.queue.name()).number(self.limit);
    }
}

impl FromReply for Claimed {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let (now, depth, dropped): (u64, _, _) = (reply.next()?, reply.next()?, reply.next()?);
        let job = |(id, payload)| Job { id, age: Duration::from_micros(now.saturating_sub(id)), payload };
        Some(Claimed {
            jobs: reply.blobs().map(|entry| split_number(entry).map(job)).collect::<Option<_>>()?,
            depth,
            dropped,
        })
    }
}

#[derive(Debug)]
pub enum Outcome {
    Done,
    GivenUp,
    /// The events with these ids are done or given up, and the others stay.
    Only(Vec<u64>),
    /// For an ordered queue this changes nothing.
    RetryAfter(Duration),
    /// A push that is done, and takes the stored message's place if no session could have seen that.
    ReplacesMessage,
    /// A push whose id is no longer valid.
    Gone {
        push_id: String,
    },
}

pub struct SettleJobs<'a> {
    pub queue: Queue,
    /// As they were claimed; never empty.
    pub jobs: &'a [Job],
    pub outcome: &'a Outcome,
}

impl Step for SettleJobs<'_> {
    type Output = ();
    const NAME: &'static str = "settle_jobs";

    fn write(&self, args: &mut Args) {
        args.bytes(self.queue.name()).number(self.jobs[0].id).number(self.jobs.len());
        match self.outcome {
            Outcome::Done => args.bytes("done"),
            Outcome::GivenUp => args.bytes("given-up"),
            Outcome::Only(ids) => {
                args.bytes("only").bytes(ids.iter().map(|id| format!("{id:016} ")).collect::<String>())
            }
            Outcome::RetryAfter(delay) => args.bytes("retry").number(delay.as_millis()),
            Outcome::ReplacesMessage => args.bytes("replaces"),
            Outcome::Gone { push_id } => args.bytes("gone").bytes(push_id),
        };
    }
}
