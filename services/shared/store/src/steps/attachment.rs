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
    pub attachment: Attachment,
}

impl FromReply for Found {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        Some(Self { key: LinkKey(reply.next()?), attachment: reply.json()? })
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
pub enum Stage {
    Arriving,
    Stored,
    /// Its upload broke.
    Gone,
    /// Its file is no more.
    Deleted,
}

/// Gives whether the attachment was at the stage before.
pub struct Advance<'a>(pub &'a str, pub Stage);

impl Step for Advance<'_> {
    type Output = bool;
    const NAME: &'static str = "advance_attachment";

    fn write(&self, args: &mut Args) {
        args.bytes(self.0).bytes(match self.1 {
            Stage::Arriving => "arriving",
            Stage::Stored => "stored",
            Stage::Gone => "gone",
            Stage::Deleted => "deleted",
        });
    }
}

/// Gives the ids of some attachments whose files are to be deleted.
pub struct Due {
    pub retention: Option<Duration>,
}

impl Step for Due {
    type Output = Vec<String>;
    const NAME: &'static str = "due_attachments";

    fn write(&self, args: &mut Args) {
        args.number(self.retention.unwrap_or_default().as_millis());
    }
}

impl FromReply for Vec<String> {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        reply.blobs().map(|blob| String::from_utf8(blob.into()).ok()).collect()
    }
}
