//! Keeps the board true to the store, tells everyone of each change, and has the store carry out the board's orders.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use deskwire_gateway::{Gateway, Observer};
use deskwire_outbox::Progress;
use deskwire_schemas::cluster::notice::News;
use deskwire_schemas::v1::{Empty, Status, Ticket, TicketState};
use deskwire_store::StoreError;
use deskwire_store::steps::ticket::{TakeTicketChanges, TicketChanges};
use deskwire_store::steps::{Badge, SessionId};
use deskwire_telemetry::metrics::METRICS;
use futures_util::future::{join, join_all};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::Policy;
use super::board::Board;

/// For deadlines, and for a nudge that the bus lost.
const LOOK_INTERVAL: Duration = Duration::from_millis(250);

pub struct Dispatcher {
    pub board: Mutex<Board>,
    sessions: Mutex<Sessions>,
    nudged: Notify,
    progress: Progress,
}

#[derive(Default)]
struct Sessions {
    by_engineer: HashMap<Box<str>, Vec<SessionId>>,
    /// They have yet to be told of their tickets.
    new: Vec<(Box<str>, SessionId)>,
}

impl Observer for Dispatcher {
    fn status_changed(&self, badge: &Badge, status: Status) {
        let (Sessions { by_engineer, new }, session) = (&mut *self.sessions.lock(), badge.session());
        let own = by_engineer.entry(badge.uid.clone()).or_default();
        if status == Status::Offline {
            own.retain(|&other| other != session);
            new.retain(|&(_, other)| other != session);
        } else if !own.contains(&session) {
            own.push(session);
            new.push((badge.uid.clone(), session));
        }
        if own.is_empty() {
            by_engineer.remove(&badge.uid);
        }
        self.nudge();
    }
}

impl Dispatcher {
    pub fn new(policy: Policy) -> Self {
        let (sessions, nudged, progress) = Default::default();
        Self { board: Board::new(policy).into(), sessions, nudged, progress }
    }

    pub fn nudge(&self) {
        self.nudged.notify_one();
    }

    /// Waits until the board has every change that the store has now.
    pub async fn caught_up(&self) {
        join(self.progress.caught_up(), async { self.nudge() }).await;
    }

    pub async fn run(self: Arc<Self>, gateway: Arc<Gateway>) {
        // The generation under which no change has been missed.
        let mut true_in = None;
        loop {
            let generation = Some(gateway.store().generation());
            let round = self.round(&gateway, true_in != generation).await;
            true_in = generation.filter(|_| round.is_ok());
            if !matches!(round, Ok(true)) {
                let _ = timeout(LOOK_INTERVAL, self.nudged.notified()).await;
            }
        }
    }

    /// Says whether any of its orders has left a change for the next round.
    async fn round(&self, gateway: &Gateway, reload: bool) -> Result<bool, StoreError> {
        let (store, awaited) = (gateway.store(), self.progress.latest_round());
        self.follow(gateway, store.run(&TakeTicketChanges { all: reload }).await?, reload);
        self.progress.finish(awaited);
        let roster = gateway.roster().engineers();
        for queue in self.board.lock().newly_unserved(&roster) {
            tracing::warn!(?queue, "a ticket waits in a queue that no account names and no connected engineer serves");
        }
        let orders = self.board.lock().decide(&roster, Instant::now());
        let outcomes = join_all(orders.iter().map(|order| store.run(order))).await;
        let mut has_changed = false;
        for (order, outcome) in orders.iter().zip(outcomes) {
            let too_early_by = outcome?;
            self.board.lock().check_again(&order.ticket_id, Instant::now() + too_early_by);
            has_changed |= too_early_by.is_zero();
        }
        Ok(has_changed)
    }

    fn follow(&self, gateway: &Gateway, TicketChanges { mut tickets, queues }: TicketChanges, is_reload: bool) {
        let (mut board, now) = (self.board.lock(), Instant::now());
        for (engineer, session) in std::mem::take(&mut self.sessions.lock().new) {
            board.held_by(&engineer).for_each(|ticket| gateway.hand_over(session, News::Ticket(ticket.clone().into())));
        }
        if is_reload {
            let closed = board.closed_besides(tickets.iter().map(|(ticket, _)| ticket));
            tickets.extend(closed.into_iter().map(|ticket| (ticket, Vec::new())));
        }
        for (ticket, users) in tickets {
            let before = board.apply(&ticket, now).unwrap_or_default();
            if !is_reload {
                measure(&ticket);
            }
            if (before.version, &before.engineer) != (ticket.version, &ticket.engineer) {
                self.tell_engineers(gateway, &ticket, &before.engineer);
                gateway.notify(users, &News::Ticket(ticket.into()));
            }
        }
        queues.into_iter().for_each(|queues| board.queues = queues);
        METRICS.tickets_waiting.record(board.line.len(None) as u64, &[]);
        METRICS.tickets_assigned.record(board.assigned() as u64, &[]);
    }

    fn tell_engineers(&self, gateway: &Gateway, ticket: &Ticket, held_before: &str) {
        let sessions = self.sessions.lock();
        let of = |engineer: &str| sessions.by_engineer.get(engineer).into_iter().flatten().copied();
        let has_moved = held_before != ticket.engineer;
        for session in of(&ticket.engineer).chain(of(held_before).filter(|_| has_moved)) {
            gateway.hand_over(session, News::Ticket(ticket.clone().into()));
        }
        if has_moved && ticket.state() == TicketState::Assigned {
            // The messages that came with the ticket are in the mailbox.
            of(&ticket.engineer).for_each(|session| gateway.hand_over(session, News::Check(Empty {})));
        }
    }
}

fn measure(ticket: &Ticket) {
    let seconds_since = |start: u64| ticket.changed_at.saturating_sub(start) as f64 / 1000.0;
    match &*ticket.change {
        "assigned" => METRICS.ticket_wait.record(seconds_since(ticket.queued_at), &[]),
        "answered" => METRICS.first_response.record(seconds_since(ticket.opened_at), &[]),
        _ => {}
    }
}
