//! The driver's end of the event queue: what fits, what is a repeat, and what may be acked.

use std::collections::VecDeque;

use hashlink::LruCache;
use prost::Message as _;
use tokio::sync::{mpsc, watch};

use crate::driver::Ending;
use crate::ticket_order::{Source, TicketOrder};
use crate::{Event, Events, Message};

/// Ids remembered beyond those still queued. Only what is in the mailbox can come again, by default 10,000 at most.
const REMEMBERED_IDS: usize = 16_384;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Volume {
    pub events: u64,
    /// Of messages and signals, whose size another client chooses.
    pub bytes: u64,
}

/// How far the application has come. A taken event frees its room, and only a handled one may be acked.
#[derive(Default)]
pub(crate) struct Progress {
    pub taken: Volume,
    pub handled: u64,
}

/// `seq` may be acked once the application has handled `position` events.
struct FutureAck {
    position: u64,
    seq: u64,
}

pub(crate) struct Inbox {
    queue: mpsc::Sender<(Event, Volume)>,
    capacity: Volume,
    queued: Volume,
    progress: watch::Receiver<Progress>,
    /// The events that had been taken when the application closed the client.
    handled_at_close: u64,
    /// The position in the queue that each recent message id was given.
    positions: LruCache<String, u64>,
    ticket_order: TicketOrder,
    /// For this session only, since an ack counts only for what its session was sent.
    future_acks: VecDeque<FutureAck>,
    /// An event was dropped. Acks are cumulative, so nothing behind it may be accepted in this session.
    overflowed: bool,
}

impl Inbox {
    pub fn new(capacity: Volume, ending: Ending) -> (Self, Events) {
        let slots = (capacity.events as usize).min(tokio::sync::Semaphore::MAX_PERMITS);
        let (queue, receiver) = mpsc::channel(slots);
        let (report, progress) = watch::channel(Progress::default());
        let inbox = Self {
            queue,
            capacity,
            queued: Volume::default(),
            progress,
            handled_at_close: 0,
            positions: LruCache::new(slots + REMEMBERED_IDS),
            ticket_order: TicketOrder::new(),
            future_acks: VecDeque::new(),
            overflowed: false,
        };
        (inbox, Events { queue: receiver, progress: report, ending })
    }

    pub fn push(&mut self, event: Event) {
        let size = match &event {
            Event::Message(message) | Event::Belated(message) | Event::Sent(message) => message.encoded_len(),
            Event::Signal(signal) => signal.encoded_len(),
            _ => 0,
        };
        let total = Volume { events: self.queued.events + 1, bytes: self.queued.bytes + size as u64 };
        let has_room = self.queued.bytes - self.taken().bytes < self.capacity.bytes;
        if !self.overflowed && has_room && self.queue.try_send((event, total)).is_ok() {
            self.queued = total;
        } else {
            self.overflowed = true;
        }
    }

    /// A repeat is not queued again, and is acked as soon as its first copy has been handled.
    pub fn push_message(&mut self, message: Message) {
        let seq = message.seq;
        let Some(position) = self.push_once(message, Source::Mailbox, Event::Message) else { return };
        match self.future_acks.back_mut() {
            Some(last) if last.position >= position => last.seq = seq,
            _ => self.future_acks.push_back(FutureAck { position, seq }),
        }
    }

    /// A message from the history, which needs no ack.
    pub fn push_recovered(&mut self, message: Message, event: fn(Message) -> Event) {
        self.push_once(message, Source::History, event);
    }

    pub fn has_had(&self, message: &Message) -> bool {
        self.positions.contains_key(&message.message_id)
    }

    pub fn has_overflowed(&self) -> bool {
        self.overflowed
    }

    /// An application that closes has handled all that it took.
    pub fn closing(&mut self) {
        self.handled_at_close = self.taken().events;
    }

    /// The highest `seq` that has become safe to ack since the last call.
    pub fn take_ack(&mut self) -> Option<u64> {
        let handled = self.progress.borrow().handled.max(self.handled_at_close);
        std::iter::from_fn(|| self.future_acks.pop_front_if(|ack| ack.position <= handled)).last().map(|ack| ack.seq)
    }

    /// Events were dropped and there is room again, so a new session should bring them back.
    pub fn wants_replay(&self) -> bool {
        self.overflowed && !self.is_abandoned() && self.taken().events == self.queued.events
    }

    /// Forgets what belonged to the last session.
    pub fn between_sessions(&mut self) {
        self.future_acks.clear();
        if self.wants_replay() {
            self.overflowed = false;
        }
    }

    /// The application has dropped its [`Events`].
    pub fn is_abandoned(&self) -> bool {
        self.queue.is_closed()
    }

    /// Returns when the application takes or has handled an event, and with `false` when it never will again.
    pub async fn progress(&mut self) -> bool {
        self.progress.changed().await.is_ok()
    }

    fn taken(&self) -> Volume {
        self.progress.borrow().taken
    }

    /// The position of the message's first copy, unless the queue has overflowed.
    fn push_once(&mut self, message: Message, source: Source, event: fn(Message) -> Event) -> Option<u64> {
        let id = message.message_id.clone();
        let position = self.positions.get(&id).copied().unwrap_or_else(|| {
            // What an overflow drops comes again, and has overtaken nothing.
            let is_overtaken = !self.overflowed && self.ticket_order.is_overtaken(&message, source);
            self.push(if is_overtaken { Event::Belated(message) } else { event(message) });
            self.queued.events
        });
        (!self.overflowed).then(|| {
            self.positions.insert(id, position);
            position
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inbox(events: u64, bytes: u64) -> (Inbox, Events) {
        Inbox::new(Volume { events, bytes }, Ending::default())
    }

    fn deliver(inbox: &mut Inbox, seqs: impl IntoIterator<Item = u64>) {
        for seq in seqs {
            inbox.push_message(Message { message_id: format!("m{seq}"), seq, ..Message::default() });
        }
    }

    async fn take(events: &mut Events) -> u64 {
        match events.next().await {
            Ok(Event::Message(message)) => message.seq,
            other => panic!("expected a message, got {other:?}"),
        }
    }

    #[tokio::test]
    async fn a_repeat_is_acked_only_once_its_first_copy_is_handled() {
        let (mut inbox, mut events) = inbox(10, 1000);
        deliver(&mut inbox, 1..=2);
        assert_eq!(take(&mut events).await, 1);
        inbox.between_sessions();
        assert_eq!(inbox.take_ack(), None, "the new session has been sent nothing");

        deliver(&mut inbox, 1..=3);
        assert_eq!(inbox.take_ack(), None, "the application is still at the first");
        assert_eq!(take(&mut events).await, 2);
        assert_eq!(inbox.take_ack(), Some(1));
        assert_eq!(take(&mut events).await, 3);
        assert_eq!(inbox.take_ack(), Some(2));
    }

    #[tokio::test]
    async fn nothing_behind_a_dropped_message_is_queued_or_acked() {
        for (mut inbox, mut events) in [inbox(2, 1000), inbox(1000, 10)] {
            deliver(&mut inbox, 1..=3);
            assert_eq!(take(&mut events).await, 1);
            deliver(&mut inbox, [4]);
            assert!(!inbox.wants_replay());
            assert_eq!(take(&mut events).await, 2);
            inbox.closing();
            assert_eq!(inbox.take_ack(), Some(2));
            assert!(inbox.wants_replay());

            inbox.between_sessions();
            deliver(&mut inbox, 3..=4);
            assert_eq!([take(&mut events).await, take(&mut events).await], [3, 4]);
        }
    }

    #[tokio::test]
    async fn the_memory_of_ids_is_bounded() {
        let (mut inbox, mut events) = inbox(4, 1000);
        for seq in 1..=2 * REMEMBERED_IDS as u64 {
            deliver(&mut inbox, [seq]);
            take(&mut events).await;
        }
        assert_eq!(inbox.positions.len(), REMEMBERED_IDS + 4);
    }
}
