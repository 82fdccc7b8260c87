//! Steps about accounts, whether or not they are connected.

use std::collections::BTreeMap;

use deskwire_schemas::DeviceClass;
use deskwire_schemas::v1::{Attachment, Device, Message, Platform, Status, User};
use prost::Message as _;

use super::attachment::LinkKey;
use super::{Actor, Route};
use crate::Role;
use crate::step::{Args, FromReply, Reply, Step};

pub type Profile = BTreeMap<String, String>;

pub struct QueryPresence<'a> {
    /// With a space between them, which no uid contains.
    pub uids: &'a str,
    /// A client may be forbidden to ask about users; a backend never is.
    pub by_client: bool,
}

impl Step for QueryPresence<'_> {
    /// Each account's true status, and whether it can be pushed to.
    type Output = Vec<(Status, bool)>;
    const NAME: &'static str = "query_presence";

    fn write(&self, args: &mut Args) {
        args.flag(self.by_client).bytes(self.uids);
    }

    fn cost(&self) -> usize {
        1 + self.uids.bytes().filter(|&byte| byte == b' ').count() / 2
    }
}

impl FromReply for Vec<(Status, bool)> {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let entry = |word: &str| {
            let (status, pushable) = word.split_at_checked(1)?;
            Some((Status::try_from(status.parse::<i32>().ok()?).ok()?, pushable == "1"))
        };
        reply.words.by_ref().map(entry).collect()
    }
}

pub struct IssueToken<'a> {
    pub uid: &'a str,
    pub role: Role,
    pub classes: &'a [DeviceClass],
    pub token: &'a str,
    /// 0 is for ever.
    pub ttl_ms: u64,
    /// If empty, it stays as it is.
    pub profile: &'a Profile,
    /// The same; `*` among them is all.
    pub queues: &'a [String],
}

impl Step for IssueToken<'_> {
    type Output = ();
    const NAME: &'static str = "issue_token";

    fn write(&self, args: &mut Args) {
        let classes: Vec<u8> = self.classes.iter().map(|&class| b'0' + class as u8).collect();
        args.bytes(self.uid).flag(self.role == Role::Engineer).bytes(classes).bytes(self.token).number(self.ttl_ms);
        if self.profile.is_empty() {
            args.bytes("")
        } else {
            args.json(self.profile)
        };
        match self.queues {
            [] => args.bytes(""),
            queues if queues.iter().any(|queue| queue == "*") => args.bytes("*"),
            queues => args.bytes(format!("={}", queues.join(" "))),
        };
    }
}

/// Gives the sessions that it ended.
pub struct Revoke<'a> {
    pub uid: &'a str,
}

impl Step for Revoke<'_> {
    type Output = Vec<Route>;
    const NAME: &'static str = "revoke";

    fn write(&self, args: &mut Args) {
        args.bytes(self.uid);
    }
}

/// Gives the account as a backend may see it, but for its `uid`.
pub struct GetUser<'a> {
    pub actor: Actor<'a>,
    pub uid: &'a str,
}

impl Step for GetUser<'_> {
    type Output = User;
    const NAME: &'static str = "get_user";

    fn write(&self, args: &mut Args) {
        self.actor.write(args).bytes(self.uid);
    }

    fn cost(&self) -> usize {
        2
    }
}

impl FromReply for User {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let (engineer, profile) = (bool::read(reply)?, reply.json().unwrap_or_default());
        let queues = String::from_utf8(reply.blobs().next()?.into()).ok()?;
        let queues = queues.strip_prefix('=').into_iter().flat_map(|names| names.split(' ')).map(Into::into).collect();
        let (ticket, mut devices) = (reply.json(), Vec::new());
        for _ in DeviceClass::ALL {
            let (status, login_number): (i32, u64) = (reply.next()?, reply.next()?);
            // Backends may write device records too, so no field is relied on.
            let Some(record) = reply.json::<serde_json::Value>() else { continue };
            let text = |field: &str| record[field].as_str().unwrap_or_default().to_owned();
            let platform = record["platform"].as_i64().and_then(|number| Platform::try_from(number as i32).ok());
            devices.push(Device {
                platform: platform.unwrap_or_default().into(),
                status,
                address: text("address"),
                channel_id: text("channel_id"),
                login_at: login_number / 1000,
                pushable: !text("push_id").is_empty(),
                push_id: text("push_id"),
            });
        }
        let status = Status::most_available(devices.iter().map(Device::status)).into();
        Some(User { uid: String::new(), engineer, status, profile, queues, devices, ticket })
    }
}

pub struct ReadProfiles<'a> {
    /// With a space between them.
    pub uids: &'a str,
}

impl Step for ReadProfiles<'_> {
    type Output = Vec<Profile>;
    const NAME: &'static str = "read_profiles";

    fn write(&self, args: &mut Args) {
        args.bytes(self.uids);
    }
}

impl FromReply for Vec<Profile> {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        Some(reply.blobs().map(|profile| serde_json::from_slice(&profile).unwrap_or_default()).collect())
    }
}

pub struct ReadBelongings<'a> {
    pub uid: &'a str,
}

pub struct Belongings {
    pub key: LinkKey,
    pub attachments: Vec<Attachment>,
    /// Those in the mailbox, and those that wait with the account's ticket.
    pub messages: Vec<Message>,
}

impl Step for ReadBelongings<'_> {
    type Output = Belongings;
    const NAME: &'static str = "read_belongings";

    fn write(&self, args: &mut Args) {
        LinkKey::propose(args.bytes(self.uid));
    }
}

impl FromReply for Belongings {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let (key, count): (_, usize) = (LinkKey(reply.next()?), reply.next()?);
        let attachments = (0..count).map(|_| reply.json()).collect::<Option<_>>()?;
        Some(Self { key, attachments, messages: reply.blobs().filter_map(|body| Message::decode(body).ok()).collect() })
    }
}

/// Gives the sessions that it ended.
pub struct Erase<'a> {
    pub uid: &'a str,
}

impl Step for Erase<'_> {
    type Output = Vec<Route>;
    const NAME: &'static str = "erase";

    fn write(&self, args: &mut Args) {
        args.bytes(self.uid);
    }
}

/// Goes through some keys, and gives the cursor for the next. The first and the last cursor is `0`.
pub struct EraseReceipts<'a> {
    pub uid: &'a str,
    pub cursor: &'a str,
}

impl Step for EraseReceipts<'_> {
    type Output = String;
    const NAME: &'static str = "erase_receipts";

    fn write(&self, args: &mut Args) {
        args.bytes(self.uid).bytes(self.cursor);
    }
}
