//! The requests that await an answer: which goes on the wire next, and which are repeated. No I/O.

use std::collections::{BTreeSet, HashMap, VecDeque};

use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{CloseTicket, Transfer};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio::time::Instant;

use crate::Error;
use crate::backoff::Backoff;

pub(crate) type Outcome = Result<Body, Error>;

/// Whoever waits for a request, and the place that it holds among those outstanding.
pub(crate) struct Caller {
    pub reply: oneshot::Sender<Outcome>,
    pub _place: OwnedSemaphorePermit,
}

/// A lane has one request on the wire at most, so that repeating it cannot put it behind a later one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Lane {
    Recipient(String),
    Device,
    Roster,
    /// For a request that needs no order.
    Own(u32),
}

struct Pending {
    request: Request,
    /// `None` for a request of the client's own.
    caller: Option<Caller>,
    refusals: u32,
}

/// A signal or a ping means something only now, so it is tried once and never waits for a link.
pub(crate) fn is_fleeting(request: &Request) -> bool {
    matches!(request, Request::Signal(_) | Request::Ping(_))
}

/// Every lane is in exactly one of `ready`, `on_wire` and `resting`, which says where its first request is.
pub(crate) struct Requests {
    lanes: HashMap<Lane, VecDeque<Pending>>,
    ready: VecDeque<Lane>,
    on_wire: HashMap<u32, Lane>,
    resting: BTreeSet<(Instant, Lane)>,
    last_id: u32,
    backoff: Backoff,
}

impl Requests {
    pub fn new(backoff: Backoff) -> Self {
        let (lanes, ready, on_wire, resting) = Default::default();
        Self { lanes, ready, on_wire, resting, last_id: 0, backoff }
    }

    pub fn next_id(&mut self) -> u32 {
        self.last_id = self.last_id.checked_add(1).unwrap_or(1);
        self.last_id
    }

    /// `user_of` gives the other side of an engineer's ticket.
    pub fn submit(&mut self, request: Request, caller: Option<Caller>, user_of: impl FnOnce(&str) -> Option<String>) {
        let lane = match &request {
            Request::Send(send) => Lane::Recipient(send.to.clone()),
            // These decide which ticket the conversation's next message belongs to.
            Request::RequestHelp(_) => Lane::Recipient(String::new()),
            Request::CloseTicket(CloseTicket { ticket_id }) | Request::Transfer(Transfer { ticket_id, .. }) => {
                Lane::Recipient(user_of(ticket_id).unwrap_or_default())
            }
            Request::SetStatus(_) | Request::SetPushId(_) | Request::Logout(_) => Lane::Device,
            Request::ListEngineers(_) => Lane::Roster,
            _ => Lane::Own(self.next_id()),
        };
        let waiting = self.lanes.entry(lane.clone()).or_default();
        waiting.push_back(Pending { request, caller, refusals: 0 });
        if waiting.len() == 1 {
            self.ready.push_back(lane);
        }
    }

    /// The next request to write, with its id.
    pub fn take_ready(&mut self, now: Instant) -> Option<(u32, Request)> {
        let lane = match self.next_retry() {
            Some(due) if due <= now => self.resting.pop_first()?.1,
            _ => self.ready.pop_front()?,
        };
        let (id, request) = (self.next_id(), self.lanes[&lane][0].request.clone());
        self.on_wire.insert(id, lane);
        Some((id, request))
    }

    pub fn next_retry(&self) -> Option<Instant> {
        self.resting.first().map(|(due, _)| *due)
    }

    pub fn awaits_reply(&self) -> bool {
        !self.on_wire.is_empty()
    }

    pub fn awaits_roster(&self) -> bool {
        self.lanes.contains_key(&Lane::Roster)
    }

    pub fn on_wire(&self, id: u32) -> Option<&Request> {
        self.on_wire.get(&id).map(|lane| &self.lanes[lane][0].request)
    }

    /// Answers the caller, unless the refusal is one that passes.
    pub fn settle(&mut self, id: u32, outcome: Outcome, now: Instant) {
        let Some(lane) = self.on_wire.remove(&id) else { return };
        if let Some(retry_after) = outcome.as_ref().err().and_then(Error::retry_after)
            && let Some(pending) = self.lanes.get_mut(&lane).and_then(VecDeque::front_mut)
            && !is_fleeting(&pending.request)
        {
            self.resting.insert((now + self.backoff.delay(pending.refusals, retry_after), lane));
            pending.refusals = pending.refusals.saturating_add(1);
        } else {
            self.finish(lane, outcome);
        }
    }

    /// What was on the wire has an unknown outcome, and goes out again in the next session.
    pub fn link_lost(&mut self) {
        let unanswered: Vec<_> = self.on_wire.drain().map(|(_, lane)| lane).chain(self.ready.drain(..)).collect();
        for lane in unanswered {
            if is_fleeting(&self.lanes[&lane][0].request) {
                self.finish(lane, Err(Error::NotConnected));
            } else {
                self.ready.push_back(lane);
            }
        }
    }

    fn finish(&mut self, lane: Lane, outcome: Outcome) {
        let Some(mut waiting) = self.lanes.remove(&lane) else { return };
        if let Some(caller) = waiting.pop_front().and_then(|pending| pending.caller) {
            // The caller is free to have stopped waiting.
            let _ = caller.reply.send(outcome);
        }
        if !waiting.is_empty() {
            self.lanes.insert(lane.clone(), waiting);
            self.ready.push_back(lane);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use deskwire_schemas::v1::{Receipt, Send};

    use super::*;
    use crate::ErrorCode;

    fn submitted(sends: &[(&str, &str)]) -> Requests {
        let mut requests = Requests::new(Backoff { first: Duration::ZERO, longest: Duration::ZERO });
        for &(to, client_id) in sends {
            let send = Send { to: to.into(), client_id: client_id.into(), ..Send::default() };
            requests.submit(Request::Send(send), None, |_| None);
        }
        requests
    }

    /// The frame ids and the client ids of all that is ready.
    fn write(requests: &mut Requests, now: Instant) -> (Vec<u32>, Vec<String>) {
        std::iter::from_fn(|| requests.take_ready(now))
            .map(|(id, request)| match request {
                Request::Send(send) => (id, send.client_id),
                other => panic!("expected a send, got {other:?}"),
            })
            .unzip()
    }

    #[test]
    fn recipients_go_in_parallel_and_each_waits_for_its_receipt() {
        let (mut requests, now) = (submitted(&[("alice", "a1"), ("alice", "a2"), ("bob", "b1")]), Instant::now());
        let (ids, written) = write(&mut requests, now);
        assert_eq!(written, ["a1", "b1"]);
        requests.settle(ids[0], Ok(Body::Receipt(Receipt::default())), now);
        assert_eq!(write(&mut requests, now).1, ["a2"]);
    }

    #[test]
    fn a_passing_refusal_holds_the_lane_for_the_servers_wait_even_across_a_reconnect() {
        for code in [ErrorCode::Unavailable, ErrorCode::RateLimited] {
            let (mut requests, now) = (submitted(&[("alice", "a1"), ("alice", "a2")]), Instant::now());
            let wait = Duration::from_secs(2);
            let (ids, _) = write(&mut requests, now);
            requests.settle(ids[0], Err(code.because("later").retry_after(wait).into()), now);
            requests.link_lost();
            assert!(requests.take_ready(now + wait / 2).is_none());
            assert_eq!(write(&mut requests, now + wait).1, ["a1"]);
        }
    }

    #[test]
    fn a_final_refusal_lets_the_next_send_go() {
        let (mut requests, now) = (submitted(&[("alice", "a1"), ("alice", "a2")]), Instant::now());
        let (ids, _) = write(&mut requests, now);
        requests.settle(ids[0], Err(ErrorCode::MailboxFull.because("full").into()), now);
        assert_eq!(write(&mut requests, now).1, ["a2"]);
    }
}
