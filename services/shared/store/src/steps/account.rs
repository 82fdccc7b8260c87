//! Steps about accounts, whether or not they are connected.

use deskwire_schemas::DeviceClass;
use deskwire_schemas::v1::Status;

use super::Route;
use crate::Role;
use crate::step::{Args, FromReply, Reply, Step};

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
}

impl Step for IssueToken<'_> {
    type Output = ();
    const NAME: &'static str = "issue_token";

    fn write(&self, args: &mut Args) {
        let classes: Vec<u8> = self.classes.iter().map(|&class| b'0' + class as u8).collect();
        args.bytes(self.uid).flag(self.role == Role::Engineer).bytes(classes).bytes(self.token).number(self.ttl_ms);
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
