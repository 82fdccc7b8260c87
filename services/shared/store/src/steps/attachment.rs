//! Steps about attachments. The store has their records, and never their files.

use std::time::Duration;

use deskwire_schemas::v1::Attachment;

use super::{Actor, Badge};
use crate::step::{Args, FromReply, Reply, Step};

/// Signs the links of every node.
pub struct LinkKey(pub String);

impl LinkKey {
    /// The store takes this if it has no key yet.
    pub(super) fn propose(args: &mut Args) {
        args.bytes(format!("{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>()));
    }
}

pub struct Found {
    pub key: LinkKey,
    /// Whose quota it counts against.
    pub account: String,
    /// Names the folder that took the file. It may be empty.
    pub mark: String,
    pub attachment: Attachment,
}

impl FromReply for Found {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let (key, account, mark) = (LinkKey(reply.next()?), reply.next()?, reply.next().unwrap_or_default());
        Some(Self { key, account, mark, attachment: reply.json()? })
    }
}

pub struct Reserve<'a> {
    pub badge: &'a Badge,
    pub to: &'a str,
    pub attachment: &'a Attachment,
    pub quota: u64,
}

impl Step for Reserve<'_> {
    type Output = Found;
    const NAME: &'static str = "reserve_attachment";

    fn write(&self, args: &mut Args) {
        let Self { badge, to, attachment, quota } = *self;
        LinkKey::propose(badge.write(args).bytes(to).json(attachment).number(attachment.size).number(quota));
    }
}

pub struct Find<'a> {
    pub actor: Actor<'a>,
    pub id: &'a str,
}

impl Step for Find<'_> {
    type Output = Found;
    const NAME: &'static str = "find_attachment";

    fn write(&self, args: &mut Args) {
        LinkKey::propose(self.actor.write(args).bytes(self.id));
    }
}

#[derive(Clone, Copy)]
pub enum Stage<'a> {
    /// In the folder with this mark.
    Arriving {
        mark: &'a str,
    },
    /// Its link will not be used.
    Withdrawn,
    Stored,
    /// Its upload failed. This succeeds unless a message carries it, so it may be repeated.
    Gone,
    /// Its file is no more.
    Deleted,
}

/// Gives whether the attachment was at a stage before.
pub struct Advance<'a>(pub &'a str, pub Stage<'a>);

impl Step for Advance<'_> {
    type Output = bool;
    const NAME: &'static str = "advance_attachment";

    fn write(&self, args: &mut Args) {
        args.bytes(self.0);
        match self.1 {
            Stage::Arriving { mark } => args.bytes("arriving").bytes(mark),
            Stage::Withdrawn => args.bytes("withdrawn"),
            Stage::Stored => args.bytes("stored"),
            Stage::Gone => args.bytes("gone"),
            Stage::Deleted => args.bytes("deleted"),
        };
    }
}

/// An attachment whose file is to be deleted.
pub struct Doomed {
    pub id: String,
    /// As in [`Found`].
    pub mark: String,
}

impl FromReply for Vec<Doomed> {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let doomed = |entry: &[u8]| {
            let (id, mark) = str::from_utf8(entry).ok()?.split_once(' ')?;
            Some(Doomed { id: id.into(), mark: mark.into() })
        };
        reply.blobs().map(|entry| doomed(&entry)).collect()
    }
}

/// Gives some of all that are to be deleted.
pub struct Due {
    pub retention: Option<Duration>,
    /// How many of the first to leave out.
    pub passed_over: usize,
}

impl Step for Due {
    type Output = Vec<Doomed>;
    const NAME: &'static str = "due_attachments";

    fn write(&self, args: &mut Args) {
        args.number(self.retention.unwrap_or_default().as_millis()).number(self.passed_over);
    }
}

/// Gives some of those that an erased account has left.
pub struct Erased<'a> {
    pub uid: &'a str,
}

impl Step for Erased<'_> {
    type Output = Vec<Doomed>;
    const NAME: &'static str = "erased_attachments";

    fn write(&self, args: &mut Args) {
        args.bytes(self.uid);
    }
}
