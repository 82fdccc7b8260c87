//! What a session does with each request of its client.

use std::num::NonZeroU32;

use deskwire_schemas::ErrorCode;
use deskwire_schemas::cluster::notice::News;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{ClientFrame, Empty, Engineers, Error, Signal};
use deskwire_store::StoreError;
use deskwire_store::steps::message::{Ack, Locate, Sender};
use deskwire_store::steps::session::{SetPushId, SetStatus};
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota};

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
    /// Made at the first send, and the first signal.
    send_limiter: Option<Box<DefaultDirectRateLimiter>>,
    signal_limiter: Option<Box<DefaultDirectRateLimiter>>,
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
        let outcome = match request {
            Some(request) if wants_no_reply => self.handle_request(0, size, request),
            Some(request) => require_id(id).and_then(|()| self.handle_request(id, size, request)),
            None => Err(ErrorCode::BadRequest.because("the frame holds no request that this server knows")),
        };
        if let Err(error) = outcome
            && !wants_no_reply
        {
            self.connection.queue_error(id, error);
        }
    }

    fn handle_request(&mut self, id: u32, size: usize, request: Request) -> Result<(), Error> {
        let rate = self.gateway.settings.send_rate_limit;
        match request {
            Request::Send(send) => {
                send.check()?;
                limit(&mut self.requests.send_limiter, rate, "sends")?;
                let answer = self.answer_later(id, size);
                self.gateway.send(Sender::Session(&self.badge), send, |receipt| answer(receipt.map(Body::Receipt)));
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
                limit(&mut self.requests.signal_limiter, rate, "signals")?;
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
    fn answer_later(&mut self, id: u32, size: usize) -> impl FnOnce(Result<Body, StoreError>) + use<> {
        let (inbox, weight) = (self.inbox.clone(), size + REQUEST_WEIGHT);
        self.requests.weight_under_way += weight;
        move |result| inbox.push(Event::Answer { id, weight, result })
    }

    fn ok_later(&mut self, id: u32, size: usize) -> impl FnOnce(Result<(), StoreError>) + use<> {
        let answer = self.answer_later(id, size);
        |result| answer(result.map(|()| OK))
    }
}

fn limit(
    limiter: &mut Option<Box<DefaultDirectRateLimiter>>,
    rate: Option<NonZeroU32>,
    what: &str,
) -> Result<(), Error> {
    let Some(rate) = rate else { return Ok(()) };
    let quota = || Quota::per_second(rate).allow_burst(rate.saturating_add(rate.get()));
    let limiter = limiter.get_or_insert_with(|| Box::new(DefaultDirectRateLimiter::direct(quota())));
    limiter.check().map_err(|too_soon| {
        let wait = too_soon.wait_time_from(limiter.clock().now());
        ErrorCode::RateLimited.because(format!("more than {rate} {what} a second")).retry_after(wait)
    })
}
