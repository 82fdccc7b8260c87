//! When a session asks the store whether it still stands and what it has missed. One step is under way at a time.

use std::time::Duration;

use deskwire_store::StoreError;
use deskwire_store::steps::session::{Page, Reconcile};
use deskwire_telemetry::metrics::METRICS;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use super::{Ending, Session};
use crate::inbox::Event;

#[derive(Default)]
pub struct Reconciling {
    under_way: bool,
    /// One is needed, whether or not messages are missing.
    needed: bool,
    /// Set by a failure, so that sessions do not hammer a store in trouble.
    not_before: Option<Instant>,
    /// Released when the step has been answered.
    permit: Option<OwnedSemaphorePermit>,
}

impl Reconciling {
    pub fn request(&mut self, permit: Option<OwnedSemaphorePermit>) {
        (self.needed, self.not_before) = (true, None);
        self.permit = permit.or(self.permit.take());
    }
}

impl Session {
    /// Gives the time to look again, if one is due later.
    pub(super) fn reconcile_if_due(&mut self, now: Instant) -> Option<Instant> {
        let Reconciling { under_way, needed, not_before, .. } = self.reconciling;
        let has_room = self.delivery.has_room(&self.connection);
        let due = match (under_way, needed) {
            (true, _) => None,
            (false, true) => Some(not_before.unwrap_or(now)),
            (false, false) => {
                let refresh_due = self.ticket.as_ref().and_then(|ticket| ticket.refresh_at);
                self.delivery.read_due(now).filter(|_| has_room).into_iter().chain(refresh_due).min()
            }
        };
        if due? > now {
            return due;
        }
        let Reconciling { permit, .. } = std::mem::take(&mut self.reconciling);
        self.reconciling.under_way = true;
        self.delivery.reading();
        if let Some(ticket) = &mut self.ticket {
            ticket.refresh_at = ticket.refresh_at.filter(|&at| at > now);
        }
        let step = Reconcile {
            badge: &self.badge,
            status: self.status,
            paused: self.delivery.paused,
            instance_id: &self.instance_id,
            acked: self.requests.acked,
            cursor: self.delivery.cursor(),
            wants_messages: has_room,
            has_ticket: self.ticket.as_ref().is_some_and(|ticket| ticket.is_open),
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

    pub(super) fn handle_page(&mut self, result: Result<Page, StoreError>, now: Instant) {
        self.reconciling.under_way = false;
        match result {
            Ok(mut page) => {
                page.ticket.take().into_iter().for_each(|ticket| self.show_ticket(ticket, now));
                self.delivery.handle_page(page, &mut self.connection);
            }
            Err(error) => self.handle_store_error(&error, now),
        }
    }

    /// A step whose outcome is unknown is made good by reconciling.
    pub(super) fn handle_store_error(&mut self, error: &StoreError, now: Instant) {
        match error {
            StoreError::Ended(reason) => self.end(Ending::Goodbye(*reason)),
            StoreError::Refused(_) => {}
            StoreError::Unreachable(_) | StoreError::Unavailable(_) | StoreError::Fenced => {
                self.reconciling.needed = true;
                self.reconciling.not_before.get_or_insert(now + Duration::from_millis(rand::random_range(500..1500)));
            }
        }
    }
}
