//! Steps that begin, change and end a session.

use std::net::IpAddr;

use bytes::Bytes;
use deskwire_schemas::DeviceClass;
use deskwire_schemas::store::SessionRecord;
use deskwire_schemas::v1::{self, Status};

use super::{Badge, Route, SessionId, split_number};
use crate::step::{Args, FromReply, Reply, Step};

/// The next messages of a mailbox.
#[derive(Debug, Default)]
pub struct Page {
    /// Each message's number, and its encoding without that.
    pub messages: Vec<(u64, Bytes)>,
    /// The mailbox goes on after these.
    pub more: bool,
    /// The last number given out, whether or not that message is still there.
    pub newest: u64,
    /// The last number that any device has acked.
    pub acked: u64,
    /// A user's open ticket.
    pub ticket: Option<Box<v1::Ticket>>,
}

impl FromReply for Page {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let (newest, acked, more, ticket) = (reply.next()?, reply.next()?, bool::read(reply)?, reply.json());
        Some(Self { messages: reply.blobs().map(split_number).collect::<Option<_>>()?, more, newest, acked, ticket })
    }
}

pub struct Login<'a> {
    pub request: &'a v1::Login,
    pub session: SessionId,
    pub class: DeviceClass,
    pub status: Status,
    pub address: IpAddr,
    pub server_id: &'a str,
    /// For the engineer log.
    pub record: Option<&'a SessionRecord>,
}

pub struct LoggedIn {
    login_number: [u8; 16],
    pub page: Page,
    /// The session that had this device class.
    pub replaced: Option<Route>,
    /// The sessions of the other classes.
    pub others: Vec<Route>,
}

impl Login<'_> {
    pub fn badge(&self, logged_in: &LoggedIn) -> Badge {
        let mut text = [b'0' + self.class as u8; 33];
        text[1..17].copy_from_slice(self.session.to_hex().as_bytes());
        text[17..].copy_from_slice(&logged_in.login_number);
        Badge { uid: self.request.uid.as_str().into(), class: self.class, text }
    }

    /// Backends read this, so its fields and their forms are fixed.
    fn device_record(&self) -> String {
        let record = serde_json::json!({
            "address": self.address,
            "channel_id": self.request.channel_id,
            "platform": self.request.platform,
            "push_id": self.request.push_id,
            "sid": self.server_id,
            "type": self.class as u8,
            "uid": self.request.uid,
            "uptime": jiff::Timestamp::now().strftime("%Y/%-m/%-d %-H:%-M:%-S").to_string(),
        });
        record.to_string()
    }
}

impl Step for Login<'_> {
    type Output = LoggedIn;
    const NAME: &'static str = "login";

    fn write(&self, args: &mut Args) {
        let v1::Login { uid, token, instance_id, resume, push_id, .. } = self.request;
        args.bytes(uid).number(self.class as u8).bytes(self.session.to_hex()).bytes(token).number(self.status as u8);
        args.hex(instance_id).flag(*resume).bytes(self.device_record()).bytes(push_id).message(self.record);
    }

    fn cost(&self) -> usize {
        4
    }
}

impl FromReply for LoggedIn {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let page = Page::read(reply)?;
        let login_number = reply.words.next()?.as_bytes().try_into().ok()?;
        let replaced = SessionId::from_hex(reply.words.next()?);
        let mut others = Vec::<Route>::read(reply)?;
        let replaced = others.extract_if(.., |route| Some(route.session) == replaced).next();
        Some(LoggedIn { login_number, page, replaced, others })
    }
}

/// Tells the store all that the node knows of a session, and asks what it has missed.
pub struct Reconcile<'a> {
    pub badge: &'a Badge,
    pub status: Status,
    /// Pushes then treat the device as not connected.
    pub paused: bool,
    pub instance_id: &'a str,
    pub acked: u64,
    /// The session has been sent everything up to this number.
    pub cursor: u64,
    /// False while the client has no room for any.
    pub wants_messages: bool,
    /// The client knows of an open ticket, so it is to have that also if it has been closed.
    pub has_ticket: bool,
    pub record: Option<&'a SessionRecord>,
}

impl Step for Reconcile<'_> {
    type Output = Page;
    const NAME: &'static str = "reconcile";

    fn write(&self, args: &mut Args) {
        let status = format!("{}{}", self.status as u8, if self.paused { "p" } else { "" });
        self.badge.write(args).bytes(status).hex(self.instance_id).number(self.acked).number(self.cursor);
        args.flag(self.wants_messages).flag(self.has_ticket).message(self.record);
    }
}

#[derive(Clone)]
pub struct Close {
    pub badge: Badge,
    pub acked: u64,
    /// Also clears the device's push id.
    pub logout: bool,
    pub record: Option<Box<SessionRecord>>,
}

impl Step for Close {
    type Output = ();
    const NAME: &'static str = "close";

    fn write(&self, args: &mut Args) {
        self.badge.write(args).number(self.acked).flag(self.logout).message(self.record.as_deref());
    }
}

pub struct SetStatus<'a> {
    pub badge: &'a Badge,
    pub status: Status,
}

impl Step for SetStatus<'_> {
    type Output = ();
    const NAME: &'static str = "set_status";

    fn write(&self, args: &mut Args) {
        self.badge.write(args).number(self.status as u8);
    }
}

pub struct SetPushId<'a> {
    pub badge: &'a Badge,
    pub push_id: &'a str,
}

impl Step for SetPushId<'_> {
    type Output = ();
    const NAME: &'static str = "set_push_id";

    fn write(&self, args: &mut Args) {
        self.badge.write(args).bytes(self.push_id);
    }
}
