//! The protocol's limits, and the checks that hold requests to them. Sizes are in bytes.

use std::time::Duration;

use crate::v1::{
    Error, HistoryRequest, Login, Platform, QueryPresence, RateTicket, RequestHelp, Send, SetPushId, SetStatus, Signal,
    Status, TokenRequest, Transfer, Upload,
};
use crate::{DeviceClass, ErrorCode};

pub const UID: usize = 128;
/// Also bounds `instance_id`, a signal's `kind`, a queue's name and the ids of tickets and attachments.
pub const CLIENT_ID: usize = 64;
/// Bounds `content_type`, `channel_id`, a file's name and a search.
pub const LABEL: usize = 256;
/// Web Push subscriptions and Windows channel URIs are far longer than phone tokens.
pub const PUSH_ID: usize = 4096;
/// `text` and `data` together.
pub const CONTENT: usize = 64 * 1024;
/// Bounds a ticket's `topic` and `note`.
pub const NOTE: usize = 1024;
/// Its keys and values together.
pub const PROFILE: usize = 8 * 1024;
pub const ENGINEER_QUEUES: usize = 64;
pub const FRAME: usize = 512 * 1024;
pub const LOGIN_FRAME: usize = 8 * 1024;
pub const PRESENCE_UIDS: usize = 1000;
/// From connect to login.
pub const LOGIN_TIME: Duration = Duration::from_secs(10);

/// The ban on `:` keeps an account's key in the store apart from every other key.
pub fn check_uid(field: &str, uid: &str) -> Result<(), Error> {
    let banned = |c: char| c == ':' || c.is_whitespace() || c.is_control();
    if uid.is_empty() || uid.len() > UID || uid.contains(banned) {
        let rule = format!("`{field}` must be 1 to {UID} bytes, with no ':', space or control character");
        return Err(ErrorCode::BadRequest.because(rule));
    }
    Ok(())
}

/// For a field that may be left out.
pub fn check_uid_if_any(field: &str, uid: &str) -> Result<(), Error> {
    if uid.is_empty() { Ok(()) } else { check_uid(field, uid) }
}

fn check_queue(queue: &str) -> Result<(), Error> {
    check_size("the length of a queue's name", queue.len(), CLIENT_ID)?;
    let rule = "a queue's name must have no ':', space or control character";
    check_uid_if_any("queue", queue).map_err(|_| ErrorCode::BadRequest.because(rule))
}

pub fn check_id(field: &str, id: &str) -> Result<(), Error> {
    if id.is_empty() || id.len() > CLIENT_ID {
        return Err(ErrorCode::BadRequest.because(format!("`{field}` must be 1 to {CLIENT_ID} bytes")));
    }
    Ok(())
}

/// How many entries a list is to have, given its request's `limit`.
pub fn page_size(limit: u32) -> usize {
    if limit == 0 { 50 } else { limit.min(500) as usize }
}

pub fn check_size(what: &str, size: usize, limit: usize) -> Result<(), Error> {
    if size > limit {
        return Err(ErrorCode::TooLarge.because(format!("{what} is {size}, and the limit is {limit}")));
    }
    Ok(())
}

impl Login {
    pub fn check(&self) -> Result<DeviceClass, Error> {
        check_uid("uid", &self.uid)?;
        check_size("the length of `channel_id`", self.channel_id.len(), LABEL)?;
        check_size("the length of `push_id`", self.push_id.len(), PUSH_ID)?;
        check_size("the length of `instance_id`", self.instance_id.len(), CLIENT_ID)?;
        Status::try_from(self.status).map_err(|_| ErrorCode::BadRequest.because("`status` is not a known status"))?;
        let class = Platform::try_from(self.platform).ok().and_then(Platform::class);
        class.ok_or_else(|| ErrorCode::BadRequest.because("`platform` must name a platform, such as PLATFORM_WEB"))
    }
}

impl Send {
    pub fn check(&self) -> Result<(), Error> {
        check_uid_if_any("to", &self.to)?;
        if let Some(attachment) = &self.attachment {
            check_id("attachment_id", &attachment.attachment_id)?;
            check_file(&attachment.name, &attachment.content_type)?;
        } else if self.text.is_empty() && self.data.is_empty() && self.content_type.is_empty() {
            // Unknown fields are ignored, so a misspelt `text` would otherwise get a receipt.
            return Err(ErrorCode::BadRequest.because("a message needs `text`, `data`, `content_type` or `attachment`"));
        }
        check_queue(&self.queue)?;
        check_size("the length of `client_id`", self.client_id.len(), CLIENT_ID)?;
        check_size("the length of `content_type`", self.content_type.len(), LABEL)?;
        check_size("the length of `text` and `data`", self.text.len() + self.data.len(), CONTENT)
    }
}

impl Signal {
    pub fn check(&self) -> Result<(), Error> {
        check_uid_if_any("to", &self.to)?;
        check_size("the length of `kind`", self.kind.len(), CLIENT_ID)?;
        check_size("the length of `text`", self.text.len(), CONTENT)
    }
}

impl SetStatus {
    pub fn check(&self) -> Result<Status, Error> {
        match self.status() {
            Status::Offline => Err(ErrorCode::BadRequest.because("`status` must be online, busy, away or invisible")),
            status => Ok(status),
        }
    }
}

impl SetPushId {
    pub fn check(&self) -> Result<(), Error> {
        check_size("the length of `push_id`", self.push_id.len(), PUSH_ID)
    }
}

impl QueryPresence {
    pub fn check(&self) -> Result<(), Error> {
        check_size("the number of `uids`", self.uids.len(), PRESENCE_UIDS)?;
        self.uids.iter().try_for_each(|uid| check_uid("uids", uid))
    }
}

impl RequestHelp {
    pub fn check(&self) -> Result<(), Error> {
        check_queue(&self.queue)?;
        check_size("the length of `topic`", self.topic.len(), NOTE)
    }
}

impl Transfer {
    pub fn check(&self) -> Result<(), Error> {
        check_id("ticket_id", &self.ticket_id)?;
        check_uid_if_any("to", &self.to)?;
        check_queue(&self.queue)?;
        check_size("the length of `note`", self.note.len(), NOTE)
    }
}

impl RateTicket {
    pub fn check(&self) -> Result<(), Error> {
        if !(1..=5).contains(&self.stars) {
            return Err(ErrorCode::BadRequest.because("`stars` must be 1 to 5"));
        }
        check_id("ticket_id", &self.ticket_id)
    }
}

impl HistoryRequest {
    pub fn check(&self) -> Result<(), Error> {
        check_uid_if_any("uid", &self.uid)?;
        check_size("the length of `search`", self.search.len(), LABEL)?;
        check_size("the length of a cursor", self.before.len().max(self.after.len()), CLIENT_ID)
    }
}

impl Upload {
    pub fn check(&self) -> Result<(), Error> {
        check_uid_if_any("to", &self.to)?;
        check_file(&self.name, &self.content_type)
    }
}

fn check_file(name: &str, content_type: &str) -> Result<(), Error> {
    check_size("the length of a file's `name`", name.len(), LABEL)?;
    check_size("the length of a file's `content_type`", content_type.len(), LABEL)
}

impl TokenRequest {
    pub fn check(&self) -> Result<(), Error> {
        check_uid("uid", &self.uid)?;
        if !self.engineer && !self.queues.is_empty() {
            return Err(ErrorCode::BadRequest.because("only an engineer has `queues`"));
        }
        check_size("the number of `queues`", self.queues.len(), ENGINEER_QUEUES)?;
        self.queues.iter().try_for_each(|queue| check_queue(queue))?;
        let profile = self.profile.iter().map(|(key, value)| key.len() + value.len());
        check_size("the length of `profile`", profile.sum(), PROFILE)
    }
}
