//! The protocol's limits, and the checks that hold requests to them. Sizes are in bytes.

use std::time::Duration;

use crate::v1::{Error, Login, Platform, QueryPresence, Send, SetPushId, SetStatus, Signal, Status};
use crate::{DeviceClass, ErrorCode};

pub const UID: usize = 128;
/// Also bounds `instance_id` and a signal's `kind`.
pub const CLIENT_ID: usize = 64;
/// Bounds `content_type` and `channel_id`.
pub const LABEL: usize = 256;
/// Web Push subscriptions and Windows channel URIs are far longer than phone tokens.
pub const PUSH_ID: usize = 4096;
/// `text` and `data` together.
pub const CONTENT: usize = 64 * 1024;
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

fn check_size(what: &str, size: usize, limit: usize) -> Result<(), Error> {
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
        check_uid("to", &self.to)?;
        check_size("the length of `client_id`", self.client_id.len(), CLIENT_ID)?;
        check_size("the length of `content_type`", self.content_type.len(), LABEL)?;
        check_size("the length of `text` and `data`", self.text.len() + self.data.len(), CONTENT)
    }
}

impl Signal {
    pub fn check(&self) -> Result<(), Error> {
        check_uid("to", &self.to)?;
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
