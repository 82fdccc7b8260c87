//! How the rest of the node reaches a session, whose task alone owns its socket.

use std::sync::Arc;
use std::task::{Context, Waker};

use deskwire_liveness::EventKind;
use deskwire_schemas::cluster::Mail;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Engineer, Ticket};
use deskwire_store::StoreError;
use deskwire_store::steps::session::Page;
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;

/// Beyond this, `offer` drops its event. A session empties its inbox even while its socket is stuck, so only a task
/// starved of CPU gets there.
const CAPACITY: usize = 8192;

#[expect(clippy::large_enum_variant, reason = "an answer comes with every send, and a box would be an allocation")]
pub enum Event {
    Mail(Mail),
    /// A frame for the client that answers nothing.
    Tell(Box<Body>),
    Ticket(Box<Ticket>),
    RosterChanges(Arc<[Engineer]>),
    /// The store's answer to a request.
    Answer {
        id: u32,
        weight: usize,
        result: Result<Body, StoreError>,
    },
    /// The store's answer to `Reconcile`.
    Page(Result<Page, StoreError>),
    /// The store has a message of this number for the session.
    Expect(u64),
    /// Reconcile with the store, and hold the permit until that is done.
    Check(Option<OwnedSemaphorePermit>),
    /// What the heartbeat monitor says of the session.
    Pulse {
        kind: EventKind,
        at: u64,
    },
    Shutdown,
}

/// A channel would do, but that keeps a block of slots for each idle connection; this keeps none.
#[derive(Default)]
pub struct Inbox(Mutex<(Vec<Event>, Option<Waker>)>);

impl Inbox {
    /// For events that are few by their nature.
    pub fn push(&self, event: Event) {
        self.push_below(usize::MAX, event);
    }

    /// For events that other clients cause. A dropped message is found again in the mailbox.
    pub fn offer(&self, event: Event) {
        self.push_below(CAPACITY, event);
    }

    /// Everything so far. The next event wakes the task.
    pub fn take(&self, cx: &Context<'_>) -> Vec<Event> {
        let (events, waker) = &mut *self.0.lock();
        waker.get_or_insert_with(|| cx.waker().clone());
        std::mem::take(events)
    }

    fn push_below(&self, capacity: usize, event: Event) {
        let waker = {
            let (events, waker) = &mut *self.0.lock();
            if events.len() < capacity {
                // Most turns have one event, and a `Vec` would begin with room for four of these large ones.
                events.reserve_exact(usize::from(events.is_empty()));
                events.push(event);
            }
            waker.take()
        };
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}
