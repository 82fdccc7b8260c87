//! Tells when a ticket's message comes after a later one. Their `seq` cannot: a message gets another whenever its
//! ticket moves, while the history keeps the first.

use hashlink::LruCache;

use crate::Message;

const REMEMBERED_TICKETS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Mailbox,
    History,
}

/// For each recent ticket, when the latest message that the application got was sent, and where that came from.
pub(crate) struct TicketOrder(LruCache<String, (u64, Source)>);

impl TicketOrder {
    pub fn new() -> Self {
        Self(LruCache::new(REMEMBERED_TICKETS))
    }

    /// The mailbox's own order stands, whatever the nodes' clocks say.
    pub fn is_overtaken(&mut self, message: &Message, source: Source) -> bool {
        if !message.to.is_empty() || message.ticket_id.is_empty() {
            return false;
        }
        let is_overtaken = self.0.get(&message.ticket_id).is_some_and(|&(latest, latest_source)| {
            message.sent_at < latest && [source, latest_source].contains(&Source::History)
        });
        if !is_overtaken {
            self.0.insert(message.ticket_id.clone(), (message.sent_at, source));
        }
        is_overtaken
    }
}

#[test]
fn only_the_history_can_put_a_tickets_messages_out_of_order() {
    use Source::*;
    let mut order = TicketOrder::new();
    let arrivals =
        [(5, Mailbox, false), (4, Mailbox, false), (3, History, true), (7, History, false), (6, Mailbox, true)];
    for (sent_at, source, expected) in arrivals {
        let message = Message { ticket_id: "1".into(), sent_at, ..Message::default() };
        assert_eq!(order.is_overtaken(&message, source), expected, "{sent_at}");
    }
    assert!(!order.is_overtaken(&Message { ticket_id: "2".into(), ..Message::default() }, History));
}
