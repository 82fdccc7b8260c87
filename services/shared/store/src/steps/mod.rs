//! The typed side of each file in `lua/steps`.

pub mod account;
pub mod attachment;
pub mod guest;
pub mod message;
pub mod node;
pub mod outbox;
pub mod session;
pub mod ticket;

use bytes::Bytes;
use deskwire_schemas::DeviceClass;

use crate::Role;
use crate::step::{Args, FromReply, Reply};

/// Random, so that a late notice can never reach a newer session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionId(pub u64);

impl SessionId {
    pub fn random() -> Self {
        Self(rand::random())
    }

    pub fn to_hex(self) -> String {
        format!("{:016x}", self.0)
    }

    fn from_hex(hex: &str) -> Option<Self> {
        u64::from_str_radix(hex, 16).ok().map(Self)
    }
}

/// What a session shows the store with each step, to prove that it still holds its device class.
#[derive(Clone, Debug)]
pub struct Badge {
    pub uid: Box<str>,
    pub class: DeviceClass,
    /// The class, the session's id and the number of its login, as the store has them.
    text: [u8; 33],
}

impl Badge {
    /// Rises with each login of one account and class.
    pub fn login_number(&self) -> [u8; 16] {
        std::array::from_fn(|digit| self.text[17 + digit])
    }

    pub fn session(&self) -> SessionId {
        str::from_utf8(&self.text[1..17]).ok().and_then(SessionId::from_hex).expect("a badge holds its session's id")
    }

    fn write<'a>(&self, args: &'a mut Args) -> &'a mut Args {
        args.bytes(&*self.uid).bytes(self.text)
    }
}

/// On whose behalf a step runs.
#[derive(Clone, Copy)]
pub enum Actor<'a> {
    Session(&'a Badge),
    /// A backend, which may do anything under any name.
    Backend(&'a str),
}

impl<'a> Actor<'a> {
    /// For steps in which a backend needs no name.
    pub const BACKEND: Self = Self::Backend("");

    pub fn uid(self) -> &'a str {
        match self {
            Self::Session(badge) => &badge.uid,
            Self::Backend(uid) => uid,
        }
    }

    fn write(self, args: &mut Args) -> &mut Args {
        match self {
            Self::Session(badge) => badge.write(args),
            Self::Backend(uid) => args.bytes(uid).bytes(""),
        }
    }
}

/// Where a live session is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub session: SessionId,
    pub role: Role,
    pub node: String,
}

impl Route {
    fn parse(word: &str) -> Option<Self> {
        let mut parts = word.splitn(3, ':');
        let session = SessionId::from_hex(parts.next()?)?;
        Some(Self { session, role: Role::from_letter(parts.next()?)?, node: parts.next()?.into() })
    }
}

/// Takes the rest of a reply, or what comes before a `/`.
impl FromReply for Vec<Route> {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        reply.words.by_ref().take_while(|&word| word != "/").map(Route::parse).collect()
    }
}

/// Mailboxes and outboxes keep each entry behind its number.
fn split_number(entry: Bytes) -> Option<(u64, Bytes)> {
    Some((str::from_utf8(entry.get(..16)?).ok()?.parse().ok()?, entry.slice(16..)))
}
