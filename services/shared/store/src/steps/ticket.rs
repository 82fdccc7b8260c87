//! Steps about tickets. Those that clients ask for give the ticket as it then is.

use std::collections::HashMap;
use std::time::Duration;

use deskwire_schemas::v1::{self, Ticket};

use super::{Actor, Badge, Route};
use crate::step::{Args, FromReply, Reply, Step};

impl FromReply for Ticket {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        reply.json()
    }
}

/// For the user that the actor is, or names.
pub struct RequestHelp<'a>(pub Actor<'a>, pub &'a v1::RequestHelp);

impl Step for RequestHelp<'_> {
    type Output = Ticket;
    const NAME: &'static str = "request_help";

    fn write(&self, args: &mut Args) {
        let Self(actor, v1::RequestHelp { queue, topic }) = self;
        actor.write(args).bytes(actor.uid()).bytes(queue).bytes(topic);
    }
}

pub struct Transfer<'a>(pub Actor<'a>, pub &'a v1::Transfer);

impl Step for Transfer<'_> {
    type Output = Ticket;
    const NAME: &'static str = "transfer";

    fn write(&self, args: &mut Args) {
        let Self(actor, v1::Transfer { ticket_id, to, queue, note }) = self;
        actor.write(args).bytes(ticket_id).bytes(to).bytes(queue).bytes(note);
    }
}

pub struct CloseTicket<'a>(pub Actor<'a>, pub &'a v1::CloseTicket);

impl Step for CloseTicket<'_> {
    type Output = Ticket;
    const NAME: &'static str = "close_ticket";

    fn write(&self, args: &mut Args) {
        self.0.write(args).bytes(&self.1.ticket_id);
    }
}

pub struct RateTicket<'a>(pub &'a Badge, pub &'a v1::RateTicket);

impl Step for RateTicket<'_> {
    type Output = Ticket;
    const NAME: &'static str = "rate_ticket";

    fn write(&self, args: &mut Args) {
        self.0.write(args).bytes(&self.1.ticket_id).number(self.1.stars);
    }
}

/// What the ServiceCenter has decided. It does nothing to a ticket that is no longer of this version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub ticket_id: String,
    pub version: u32,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Assign(String),
    /// To the head of its queue.
    Requeue,
    CloseIfIdleFor(Duration),
}

impl Step for Order {
    /// Zero, or when it is worth giving again: a ticket was not idle yet, or an engineer was not connected.
    type Output = Duration;
    const NAME: &'static str = "order_ticket";

    fn write(&self, args: &mut Args) {
        args.bytes(&self.ticket_id).number(self.version);
        match &self.action {
            Action::Assign(engineer) => args.bytes("assign").bytes(engineer),
            Action::Requeue => args.bytes("requeue"),
            Action::CloseIfIdleFor(idle) => args.bytes("close-if-idle").number(idle.as_millis()),
        };
    }

    fn cost(&self) -> usize {
        4
    }
}

impl FromReply for Duration {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        reply.next().map(Duration::from_millis)
    }
}

pub struct TakeTicketChanges {
    /// Every open ticket, in place of the changes.
    pub all: bool,
}

pub struct TicketChanges {
    /// Each in the order that it happened, with the sessions of its user.
    pub tickets: Vec<(Ticket, Vec<Route>)>,
    /// The queues of each engineer who does not serve all, if any has changed.
    pub queues: Option<HashMap<String, Vec<String>>>,
}

impl Step for TakeTicketChanges {
    type Output = TicketChanges;
    const NAME: &'static str = "take_ticket_changes";

    fn write(&self, args: &mut Args) {
        args.flag(self.all);
    }
}

impl FromReply for TicketChanges {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        let split = |(uid, names): (String, String)| (uid, names.split(' ').map(str::to_owned).collect());
        let queues = reply.json::<HashMap<_, _>>().map(|queues| queues.into_iter().map(split).collect());
        let change = |entry: bytes::Bytes| {
            let (ticket, routes) = str::from_utf8(&entry).ok()?.split_once('\n')?;
            Some((serde_json::from_str(ticket).ok()?, routes.split(' ').filter_map(Route::parse).collect()))
        };
        Some(Self { tickets: reply.blobs().map(change).collect::<Option<_>>()?, queues })
    }
}
