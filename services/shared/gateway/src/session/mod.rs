//! One logged-in connection. Its task owns the socket, and takes turns at its inbox, its input and its output.

mod delivery;
mod desk;
mod ending;
mod login;
mod outlet;
mod pace;
mod pulse;
mod reconciling;
mod requests;
mod silence;
mod ticket;

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};

use deskwire_schemas::GoodbyeReason;
use deskwire_schemas::store::SessionRecord;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Empty, Status};
use deskwire_store::steps::{Badge, SessionId};
use tokio::time::{Instant, Sleep, sleep_until};

use crate::Gateway;
use crate::inbox::{Event, Inbox};
use crate::wire::{Connection, ReadError};
use delivery::{Delivery, Outlet};
use ending::Ending;
pub use login::busy;
use pulse::Pulse;
use reconciling::Reconciling;
use requests::Requests;
use silence::{Silence, Verdict};
use ticket::KnownTicket;

/// With this much unwritten, requests stay unread. Messages alone never get there, so a slow reader can still ack.
const BACKLOG_STOPS_INPUT: usize = 1024 * 1024;
/// With this much, a frame that can wait nowhere else ends the session.
const BACKLOG_ENDS_SESSION: usize = 1024 * 1024;
/// Then other connections get their turn.
const FRAMES_PER_TURN: usize = 256;

pub struct Session {
    gateway: Arc<Gateway>,
    id: SessionId,
    badge: Badge,
    instance_id: Box<str>,
    status: Status,
    /// An engineer's row in the log.
    record: Option<Box<SessionRecord>>,
    connection: Connection,
    inbox: Arc<Inbox>,
    delivery: Delivery,
    requests: Requests,
    reconciling: Reconciling,
    silence: Silence,
    pulse: Pulse,
    ticket: Option<Box<KnownTicket>>,
    /// Once set, the session only waits for the answers that it owes.
    ending: Option<Ending>,
}

impl Session {
    pub fn run(self) -> impl Future<Output = ()> {
        // Boxed, or the task would hold the session twice: as its argument and as its state.
        let mut session = Box::new(self);
        async move {
            {
                let mut alarm = pin!(sleep_until(Instant::now() + session.gateway.settings.idle_timeout));
                poll_fn(|cx| session.poll_turn(cx, alarm.as_mut())).await;
            }
            Box::pin(session.finish()).await;
        }
    }

    fn poll_turn(&mut self, cx: &mut Context<'_>, mut alarm: Pin<&mut Sleep>) -> Poll<()> {
        let (now, signs_of_life) = (Instant::now(), self.connection.signs_of_life());
        for event in self.inbox.take(cx) {
            self.handle_event(event, now);
        }
        let awaits_input = self.read_frames(cx, now);
        let silence_due = self.watch_silence(now);
        if let Poll::Ready(Err(_)) = self.connection.poll_flush(cx) {
            self.end(Ending::Disconnected);
        }
        if self.connection.signs_of_life() != signs_of_life {
            self.pulse.heard();
        }
        let pulse_due = self.watch_pulse(cx, now);
        if self.ending.is_some() {
            return if self.requests.all_answered() { Poll::Ready(()) } else { Poll::Pending };
        }
        // Moving a timer costs more than waking early, so it is only ever brought forward.
        let dues = [self.reconcile_if_due(now), pulse_due, self.requests.pace.rests_until(now)];
        let due = dues.into_iter().flatten().fold(silence_due, Instant::min);
        if due < alarm.deadline() || alarm.is_elapsed() {
            alarm.as_mut().reset(due);
        }
        if alarm.poll(cx).is_ready() || !awaits_input && self.can_read(now) {
            cx.waker().wake_by_ref();
        }
        Poll::Pending
    }

    fn handle_event(&mut self, event: Event, now: Instant) {
        match event {
            Event::Answer { id, weight, result } => {
                self.requests.answered(weight);
                if let Err(error) = &result {
                    self.handle_store_error(error, now);
                }
                match result {
                    _ if id == 0 => {}
                    Ok(body) => self.connection.queue(id, body),
                    Err(error) => self.connection.queue_error(id, error.into()),
                }
            }
            _ if self.ending.is_some() => {}
            Event::Mail(mail) => self.delivery.handle_mail(mail, &mut self.connection),
            Event::Expect(seq) => self.delivery.expect(seq),
            Event::Page(result) => self.handle_page(result, now),
            Event::Check(permit) => self.reconciling.request(permit),
            Event::Pulse { kind, at } => self.pulse.handle_event(kind, at, now),
            Event::Tell(body) => self.tell(*body),
            Event::Ticket(ticket) => self.show_ticket(ticket, now),
            Event::RosterChanges(changes) => {
                changes.iter().for_each(|change| self.tell(Body::Engineer(change.clone())))
            }
            Event::Shutdown => self.end(Ending::Goodbye(GoodbyeReason::Shutdown)),
        }
    }

    fn tell(&mut self, body: Body) {
        // Other clients cause these at will, so they must not be able to end a slow reader's session.
        if matches!(body, Body::Signal(_) | Body::Sent(_) | Body::Read(_)) && !self.connection.has_room() {
            return;
        }
        if self.connection.backlog() < BACKLOG_ENDS_SESSION {
            self.connection.queue(0, body);
        } else {
            self.end(Ending::Goodbye(GoodbyeReason::SlowConsumer));
        }
    }

    fn can_read(&self, now: Instant) -> bool {
        let has_room = self.requests.has_room() && self.connection.backlog() < BACKLOG_STOPS_INPUT;
        has_room && self.ending.is_none() && self.requests.pace.rests_until(now).is_none()
    }

    /// True if it read all there was, and so will be woken by more.
    fn read_frames(&mut self, cx: &mut Context<'_>, now: Instant) -> bool {
        let mut read_all = false;
        for _ in 0..FRAMES_PER_TURN {
            if !self.can_read(now) {
                break;
            }
            let Poll::Ready(incoming) = self.connection.poll_frame(cx) else {
                read_all = true;
                break;
            };
            self.silence.heard(now);
            match incoming {
                Ok(Some((frame, size))) => self.handle_frame(frame, size),
                Ok(None) => drop(self.keep_pace(None)),
                Err(ReadError::Closed) => self.end(Ending::Disconnected),
                Err(ReadError::Unreadable(error)) => self.end(Ending::Unreadable(error.into())),
            }
        }
        self.submit_waiting_ack();
        read_all
    }

    /// Gives the time to look again.
    fn watch_silence(&mut self, now: Instant) -> Instant {
        loop {
            match self.silence.judge(now, self.gateway.settings.idle_timeout, self.connection.can_ping()) {
                Verdict::Wait(until) => return until,
                Verdict::Ping => self.connection.queue_ping(),
                Verdict::Close => {
                    self.end(Ending::Goodbye(GoodbyeReason::Idle));
                    return now;
                }
            }
        }
    }

    /// Pauses, probes, resumes or closes. Gives the time to look again, if there is one.
    fn watch_pulse(&mut self, cx: &Context<'_>, now: Instant) -> Option<Instant> {
        if self.delivery.paused != self.pulse.is_doubted() {
            self.delivery.paused = self.pulse.is_doubted();
            self.reconciling.request(None);
            if self.delivery.paused {
                self.connection.queue(0, Body::Probe(Empty {}));
                self.connection.queue_ping();
                cx.waker().wake_by_ref();
            }
        }
        // While its requests wait for the store, a client's answer may be there and not yet read.
        let close_at = self.pulse.close_at().filter(|_| self.requests.has_room())?;
        if now >= close_at {
            self.end(Ending::Goodbye(GoodbyeReason::Idle));
        }
        Some(close_at)
    }

    /// The first reason stands.
    fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
    }
}
