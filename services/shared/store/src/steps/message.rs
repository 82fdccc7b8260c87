//! Steps that move messages.

use std::num::NonZeroU32;

use deskwire_schemas::v1::MsgRecordEntry;
use ulid::Ulid;

use super::{Badge, Route};
use crate::step::{Args, FromReply, Reply, Step};

#[derive(Clone, Copy)]
pub enum Sender<'a> {
    Session(&'a Badge),
    /// A backend, which may write to anyone under any name.
    Backend(&'a str),
}

impl<'a> Sender<'a> {
    pub fn uid(self) -> &'a str {
        match self {
            Self::Session(badge) => &badge.uid,
            Self::Backend(uid) => uid,
        }
    }
}

pub struct Accept<'a> {
    pub from: Sender<'a>,
    pub to: &'a str,
    pub client_id: &'a str,
    pub message_id: &'a str,
    /// The encoded message, without its number.
    pub body: &'a [u8],
}

#[derive(Debug)]
pub enum Accepted {
    New {
        seq: u64,
        previous: u64,
        routes: Vec<Route>,
    },
    /// The id of the first message, which also holds its time.
    Repeat(Ulid),
}

impl Step for Accept<'_> {
    type Output = Accepted;
    const NAME: &'static str = "accept";

    fn write(&self, args: &mut Args) {
        match self.from {
            Sender::Session(badge) => badge.write(args),
            Sender::Backend(uid) => args.bytes(uid).bytes(""),
        };
        args.bytes(self.to).bytes(self.client_id).bytes(self.message_id).bytes(self.body);
    }
}

impl FromReply for Accepted {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        Some(match reply.words.next()? {
            "repeat" => Accepted::Repeat(reply.next()?),
            _ => Accepted::New { seq: reply.next()?, previous: reply.next()?, routes: Vec::<Route>::read(reply)? },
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
