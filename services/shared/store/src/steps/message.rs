//! Steps that move messages.

use std::num::NonZeroU32;

use deskwire_schemas::v1::{Attachment, MsgRecordEntry};
use ulid::Ulid;

use super::{Actor, Badge, Route};
use crate::step::{Args, FromReply, Reply, Step};

pub struct Accept<'a> {
    pub from: Actor<'a>,
    /// Empty for the sender's ticket.
    pub to: &'a str,
    pub client_id: &'a str,
    pub message_id: &'a str,
    /// The encoded message, without its number and its ticket.
    pub body: &'a [u8],
    /// Gives the pair's receipts another day. The store expects that at least every quarter of an hour.
    pub renews: bool,
    /// For the ticket, if the message opens one.
    pub queue: &'a str,
    pub attachment: Option<&'a Attachment>,
}

#[derive(Debug)]
pub enum Accepted {
    New(Stored),
    /// The id of the first message, which also holds its time.
    Repeat(Ulid),
}

#[derive(Debug)]
pub struct Stored {
    pub seq: u64,
    pub previous: u64,
    pub ticket_id: Option<String>,
    /// The message opened its ticket, or was its first answer.
    pub ticket_changed: bool,
    pub recipients: Vec<Route>,
    /// The sender's other devices.
    pub copies: Vec<Route>,
}

impl Step for Accept<'_> {
    type Output = Accepted;
    const NAME: &'static str = "accept";

    fn write(&self, args: &mut Args) {
        self.from.write(args).bytes(self.to).bytes(self.client_id).bytes(self.message_id).bytes(self.body);
        // Most messages need none of the rest, and each argument costs the store time.
        if self.renews || !self.queue.is_empty() || self.attachment.is_some() {
            args.flag(self.renews).bytes(self.queue);
        }
        if let Some(attachment) = self.attachment {
            args.json(attachment);
        }
    }
}

impl FromReply for Accepted {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        Some(match reply.words.next()? {
            "repeat" => Accepted::Repeat(reply.next()?),
            _ => Accepted::New(Stored {
                seq: reply.next()?,
                previous: reply.next()?,
                ticket_id: reply.words.next().filter(|&id| id != "-").map(str::to_owned),
                ticket_changed: bool::read(reply)?,
                recipients: FromReply::read(reply)?,
                copies: FromReply::read(reply)?,
            }),
        })
    }
}

pub struct Ack<'a> {
    pub badge: &'a Badge,
    /// No higher than what the session was sent.
    pub seq: u64,
}

impl Step for Ack<'_> {
    type Output = ();
    const NAME: &'static str = "ack";

    fn write(&self, args: &mut Args) {
        self.badge.write(args).number(self.seq);
    }
}

/// Finds the devices that a session's signal goes to.
pub struct Locate<'a> {
    pub badge: &'a Badge,
    pub to: &'a str,
}

impl Step for Locate<'_> {
    type Output = Vec<Route>;
    const NAME: &'static str = "locate";

    fn write(&self, args: &mut Args) {
        self.badge.write(args).bytes(self.to);
    }
}

pub struct MarkRead<'a> {
    pub badge: &'a Badge,
    pub uid: &'a str,
    pub sent_at: u64,
}

pub struct Marked {
    /// Lowered if it lay in the future.
    pub sent_at: u64,
    /// The other devices of both sides.
    pub routes: Vec<Route>,
}

impl Step for MarkRead<'_> {
    type Output = Marked;
    const NAME: &'static str = "mark_read";

    fn write(&self, args: &mut Args) {
        self.badge.write(args).bytes(self.uid).number(self.sent_at);
    }
}

impl FromReply for Marked {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        Some(Self { sent_at: reply.next()?, routes: FromReply::read(reply)? })
    }
}

pub struct ReadMsgRecord {
    pub limit: NonZeroU32,
}

impl Step for ReadMsgRecord {
    type Output = Vec<MsgRecordEntry>;
    const NAME: &'static str = "read_msg_record";

    fn write(&self, args: &mut Args) {
        args.number(self.limit.get());
    }
}

impl FromReply for Vec<MsgRecordEntry> {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let entry = |line: bytes::Bytes| {
            let mut words = str::from_utf8(&line).ok()?.splitn(6, ' ').map(str::to_owned);
            let (at, kind, message_id) = (words.next()?.parse().ok()?, words.next()?, words.next()?);
            Some(MsgRecordEntry { at, kind, message_id, from: words.next()?, to: words.next()?, detail: words.next()? })
        };
        reply.blobs().map(entry).collect()
    }
}
