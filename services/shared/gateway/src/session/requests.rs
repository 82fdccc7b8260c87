//! What a session does with each request of its client.

use std::num::NonZeroU32;

use deskwire_schemas::cluster::notice::News;
use deskwire_schemas::cluster::question::About;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{ClientFrame, Empty, Engineers, Error, Signal};
use deskwire_schemas::{ErrorCode, limits};
use deskwire_store::StoreError;
use deskwire_store::steps::Actor;
use deskwire_store::steps::message::{Ack, Locate};
use deskwire_store::steps::session::{SetPushId, SetStatus};

use super::pace::{Kind, Pace};
use super::{Ending, Session};
use crate::inbox::Event;

/// With this much waiting for the store, the socket is not read. A request weighs its size and `REQUEST_WEIGHT`, so
/// a session has at most 128 under way.
const WEIGHT_UNDER_WAY: usize = 256 * 1024;
const REQUEST_WEIGHT: usize = 2 * 1024;

const OK: Body = Body::Ok(Empty {});

#[derive(Default)]
pub struct Requests {
    weight_under_way: usize,
    /// The client's highest ack, lowered to what it had been sent by then.
    pub acked: u64,
    /// Acks that came together and without an id go to the store as one.
    ack_is_waiting: bool,
    pub pace: Pace,
}

impl Requests {
    pub fn has_room(&self) -> bool {
        self.weight_under_way < WEIGHT_UNDER_WAY
    }

    pub fn all_answered(&self) -> bool {
        self.weight_under_way == 0
    }

    pub fn answered(&mut self, weight: usize) {
        self.weight_under_way -= weight;
    }
}

pub fn require_id(id: u32) -> Result<(), Error> {
    if id == 0 { Err(ErrorCode::BadRequest.because("this request needs an `id` above 0")) } else { Ok(()) }
}

impl Session {
    pub(super) fn handle_frame(&mut self, ClientFrame { id, request }: ClientFrame, size: usize) {
        let wants_no_reply = id == 0 && matches!(request, Some(Request::Ack(_) | Request::Signal(_)));
        let outcome = self.keep_pace(request.as_ref()).and_then(|()| match request {
            Some(request) if wants_no_reply => self.handle_request(0, size, request),
            Some(request) => require_id(id).and_then(|()| self.handle_request(id, size, request)),
            None => Err(ErrorCode::BadRequest.because("the frame holds no request that this server knows")),
        });
        if let Err(error) = outcome
            && !wants_no_reply
        {
            self.connection.queue_error(id, error);
        }
    }

    /// `None` is traffic that holds no request.
    pub(super) fn keep_pace(&mut self, request: Option<&Request>) -> Result<(), Error> {
        let (kind, extra) = match request {
            Some(Request::Send(_)) => (Kind::Sends, 0),
            Some(Request::Signal(_)) => (Kind::Signals, 0),
            Some(Request::Ack(ack)) if ack.seq.min(self.delivery.cursor()) > self.requests.acked => return Ok(()),
            Some(Request::QueryPresence(query)) => (Kind::Others, query.uids.len().min(limits::PRESENCE_UIDS) / 50),
            Some(Request::History(request)) if !request.search.is_empty() => (Kind::Others, 40),
            Some(Request::ListConversations(_)) => (Kind::Others, 20),
            Some(Request::History(_) | Request::RequestHelp(_) | Request::Upload(_)) => (Kind::Others, 3),
            _ => (Kind::Others, 0),
        };
        let cost = NonZeroU32::MIN.saturating_add(extra as u32);
        self.requests.pace.allow(kind, cost, self.gateway.settings.send_rate_limit)
    }

    fn handle_request(&mut self, id: u32, size: usize, request: Request) -> Result<(), Error> {
        match request {
            Request::Send(send) => {
                send.check()?;
                let answer = self.answer_later(id, size);
                self.gateway.send(Actor::Session(&self.badge), send, |receipt| answer(receipt.map(Body::Receipt)));
            }
            Request::Ack(ack) => {
                let seq = ack.seq.min(self.delivery.cursor());
                // One that adds nothing costs the store nothing, so there are never more of these than messages.
                self.requests.ack_is_waiting = id == 0 && (self.requests.ack_is_waiting || seq > self.requests.acked);
                self.requests.acked = self.requests.acked.max(seq);
                if id != 0 {
                    let done = self.ok_later(id, size);
                    self.gateway.store.submit(&Ack { badge: &self.badge, seq: self.requests.acked }, done);
                }
            }
            Request::Signal(signal) => {
                signal.check()?;
                self.signal(id, size, signal);
            }
            Request::SetStatus(request) => {
                // From here on it is the session's status: if the step fails, reconciling sets it.
                self.status = request.check()?;
                self.gateway.observer.status_changed(&self.badge, self.status);
                let done = self.ok_later(id, size);
                self.gateway.store.submit(&SetStatus { badge: &self.badge, status: self.status }, done);
            }
            Request::SetPushId(request) => {
                request.check()?;
                let done = self.ok_later(id, size);
                self.gateway.store.submit(&SetPushId { badge: &self.badge, push_id: &request.push_id }, done);
            }
            Request::QueryPresence(query) => {
                query.check()?;
                // A uid costs the store about as much as a small message does.
                let answer = self.answer_later(id, size + query.uids.len() * REQUEST_WEIGHT / 2);
                self.gateway.query_presence(query.uids, true, |presence| answer(presence.map(Body::Presence)));
            }
            Request::ListEngineers(request) => {
                let engineers = self.gateway.roster.show(self.id, request.watch.then(|| self.inbox.clone()));
                self.connection.queue(id, Body::Engineers(Engineers { engineers }));
            }
            Request::RequestHelp(request) => self.request_help(id, request)?,
            Request::Transfer(request) => self.transfer(id, request)?,
            Request::CloseTicket(request) => self.close_ticket(id, request)?,
            Request::RateTicket(request) => self.rate_ticket(id, request)?,
            Request::ListTickets(request) => self.list_tickets(id, request)?,
            Request::History(request) => self.history(id, request)?,
            Request::ListConversations(request) => self.ask_desk(id, About::Conversations(request))?,
            Request::MarkRead(request) => self.mark_read(id, request)?,
            Request::GetUser(request) => self.get_user(id, request)?,
            Request::Upload(request) => self.upload(id, request)?,
            Request::Download(request) => self.download(id, request)?,
            Request::Ping(_) => self.connection.queue(id, OK),
            Request::Logout(_) => self.end(Ending::Logout { id }),
            Request::Login(_) => return Err(ErrorCode::BadRequest.because("this connection is already logged in")),
        }
        Ok(())
    }

    fn signal(&mut self, id: u32, size: usize, Signal { to, kind, text, .. }: Signal) {
        let (gateway, done) = (self.gateway.clone(), self.ok_later(id, size));
        let news = News::Signal(Signal { to: String::new(), from: self.badge.uid.to_string(), kind, text });
        self.gateway.store.submit(&Locate { badge: &self.badge, to: &to }, move |routes| {
            done(routes.map(|routes| gateway.notify(routes, &news)));
        });
    }

    /// Nobody waits for this ack, so the session hears only of a failure, and then repeats it by reconciling.
    pub(super) fn submit_waiting_ack(&mut self) {
        if std::mem::take(&mut self.requests.ack_is_waiting) {
            let inbox = self.inbox.clone();
            self.gateway.store.submit_lazily(&Ack { badge: &self.badge, seq: self.requests.acked }, move |result| {
                if let Err(error) = result {
                    inbox.push(Event::Answer { id: 0, weight: 0, result: Err(error) });
                }
            });
        }
    }

    /// Counts a request as under way, and gives the callback that brings its answer back to this task.
    pub(super) fn answer_later(&mut self, id: u32, size: usize) -> impl FnOnce(Result<Body, StoreError>) + use<> {
        let (inbox, weight) = (self.inbox.clone(), size + REQUEST_WEIGHT);
        self.requests.weight_under_way += weight;
        move |result| inbox.push(Event::Answer { id, weight, result })
    }

    pub(super) fn ok_later(&mut self, id: u32, size: usize) -> impl FnOnce(Result<(), StoreError>) + use<> {
        let answer = self.answer_later(id, size);
        |result| answer(result.map(|()| OK))
    }
}
