//! One logged-in connection. Its task owns the socket, and takes turns at its inbox, its input and its output.

mod delivery;
mod ending;
mod login;
mod requests;
mod silence;

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use deskwire_schemas::GoodbyeReason;
use deskwire_schemas::store::SessionRecord;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Empty, Status};
use deskwire_store::StoreError;
use deskwire_store::steps::session::Reconcile;
use deskwire_store::steps::{Badge, SessionId};
use deskwire_telemetry::metrics::METRICS;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, Sleep, sleep_until};

use crate::Gateway;
use crate::inbox::{Event, Inbox};
use crate::wire::{Connection, ReadError};
use delivery::{Delivery, Outlet};
use ending::Ending;
use requests::Requests;
use silence::{Silence, Verdict};

/// With this much unwritten, messages stay in the mailbox.
const WINDOW: usize = 256 * 1024;
/// With this much, requests stay unread too. Messages alone never get there, so a slow reader can still ack.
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
    /// Once set, the session only waits for the answers that it owes.
    ending: Option<Ending>,
}

/// One `Reconcile` step at a time.
#[derive(Default)]
struct Reconciling {
    under_way: bool,
    /// One is needed, whether or not messages are missing.
    needed: bool,
    /// Set by a failure, so that sessions do not hammer a store in trouble.
    not_before: Option<Instant>,
    /// Released when the step has been answered.
    permit: Option<OwnedSemaphorePermit>,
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
        let now = Instant::now();
        for event in self.inbox.take(cx) {
            self.handle_event(event, now);
        }
        let awaits_input = self.read_frames(cx, now);
        let silence_due = self.watch_silence(now);
        if let Poll::Ready(Err(_)) = self.connection.poll_flush(cx) {
            self.end(Ending::Disconnected);
        }
        if self.ending.is_some() {
            return if self.requests.all_answered() { Poll::Ready(()) } else { Poll::Pending };
        }
        // Moving a timer costs more than waking early, so it is only ever brought forward.
        let due = self.reconcile_if_due(now).map_or(silence_due, |due| due.min(silence_due));
        if due < alarm.deadline() || alarm.is_elapsed() {
            alarm.as_mut().reset(due);
        }
        if alarm.poll(cx).is_ready() || !awaits_input && self.can_read() {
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
            Event::Page(result) => {
                self.reconciling.under_way = false;
                match result {
                    Ok(page) => self.delivery.handle_page(page, &mut self.connection),
                    Err(error) => self.handle_store_error(&error, now),
                }
            }
            Event::Check(permit) => {
                (self.reconciling.needed, self.reconciling.not_before) = (true, None);
                self.reconciling.permit = permit.or(self.reconciling.permit.take());
            }
            Event::Tell(body) => self.tell(*body),
            Event::RosterChanges(changes) => {
                changes.iter().for_each(|change| self.tell(Body::Engineer(change.clone())))
            }
            Event::Shutdown => self.end(Ending::Goodbye(GoodbyeReason::Shutdown)),
        }
    }

    fn handle_store_error(&mut self, error: &StoreError, now: Instant) {
        match error {
            StoreError::Ended(reason) => self.end(Ending::Goodbye(*reason)),
            StoreError::Refused(_) => {}
            StoreError::Unreachable | StoreError::Unavailable(_) | StoreError::Fenced => {
                self.reconciling.needed = true;
                self.reconciling.not_before.get_or_insert(now + Duration::from_millis(rand::random_range(500..1500)));
            }
        }
    }

    fn tell(&mut self, body: Body) {
        if self.connection.backlog() < BACKLOG_ENDS_SESSION {
            self.connection.queue(0, body);
        } else {
            self.end(Ending::Goodbye(GoodbyeReason::SlowConsumer));
        }
    }

    fn can_read(&self) -> bool {
        self.ending.is_none() && self.requests.has_room() && self.connection.backlog() < BACKLOG_STOPS_INPUT
    }

    /// True if it read all there was, and so will be woken by more.
    fn read_frames(&mut self, cx: &mut Context<'_>, now: Instant) -> bool {
        let mut read_all = false;
        for _ in 0..FRAMES_PER_TURN {
            if !self.can_read() {
                break;
            }
            let Poll::Ready(incoming) = self.connection.poll_frame(cx) else {
                read_all = true;
                break;
            };
            self.silence.heard(now);
            match incoming {
                Ok(Some((frame, size))) => self.handle_frame(frame, size),
                Ok(None) => {}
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

    /// Gives the time to look again, if one is due later.
    fn reconcile_if_due(&mut self, now: Instant) -> Option<Instant> {
        let Reconciling { under_way, needed, not_before, .. } = self.reconciling;
        let has_room = self.connection.has_room();
        let due = match (under_way, needed) {
            (true, _) => None,
            (false, true) => Some(not_before.unwrap_or(now)),
            (false, false) => self.delivery.read_due(now).filter(|_| has_room),
        };
        if due? > now {
            return due;
        }
        let Reconciling { permit, .. } = std::mem::take(&mut self.reconciling);
        self.reconciling.under_way = true;
        self.delivery.reading();
        let step = Reconcile {
            badge: &self.badge,
            status: self.status,
            instance_id: &self.instance_id,
            acked: self.requests.acked,
            cursor: self.delivery.cursor(),
            wants_messages: has_room,
            record: self.record.as_deref(),
        };
        METRICS.reconciles.add(1, &[]);
        let inbox = self.inbox.clone();
        self.gateway.store.submit(&step, move |page| {
            inbox.push(Event::Page(page));
            drop(permit);
        });
        None
    }

    /// The first reason stands.
    fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
    }
}

impl Outlet for Connection {
    fn has_room(&self) -> bool {
        self.backlog() < WINDOW
    }

    fn message(&mut self, stored: Bytes, seq: u64, offline: bool) {
        self.queue_message(stored, seq, offline);
    }

    fn missed(&mut self) {
        self.queue(0, Body::Missed(Empty {}));
    }
}
