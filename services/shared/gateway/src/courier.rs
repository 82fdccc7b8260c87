//! Takes news to sessions: straight to those of this node, and in parcels to those of others.

use std::sync::Arc;

use deskwire_bus::Bus;
use deskwire_bus::subjects::Subject;
use deskwire_schemas::cluster::notice::News;
use deskwire_schemas::cluster::{Notice, Notices, Traced};
use deskwire_schemas::v1;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_store::Role;
use deskwire_store::steps::{Route, SessionId};
use deskwire_telemetry::trace::{Operation, Span};
use foldhash::HashMap;
use futures_util::StreamExt;
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::Notify;

use crate::inbox::Event;
use crate::{Gateway, traced};

/// With the largest notice on top, a parcel stays well within the 1 MiB of a NATS message.
const PARCEL_BYTES: usize = 256 * 1024;
/// While the bus is this far behind, new notices are dropped. The store heals all of them but signals.
const WAITING_BYTES: usize = 16 * 1024 * 1024;

/// Notices for the sessions of one other node.
pub struct Parcel {
    pub role: Role,
    pub node: String,
    pub notices: Notices,
    /// The messages among them that are being traced.
    pub traced: Vec<Traced>,
    /// They end when the parcel is dropped, so keep it until it has been published.
    spans: Vec<Span>,
    bytes: usize,
}

#[derive(Default)]
pub struct Courier {
    waiting: Mutex<Waiting>,
    ready: Notify,
}

#[derive(Default)]
struct Waiting {
    parcels: Vec<Parcel>,
    /// Each node's latest parcel.
    latest: HashMap<String, usize>,
    bytes: usize,
}

impl Gateway {
    /// Waits for news for other nodes, and takes all of it. The center publishes it, in this order.
    pub async fn next_parcels(&self) -> Vec<Parcel> {
        self.courier.ready.notified().await;
        std::mem::take(&mut *self.courier.waiting.lock()).parcels
    }

    /// Receives the parcels that come straight from the other kind of center, until it is dropped.
    pub async fn receive_on(self: Arc<Self>, bus: Bus, subject: Subject<Notices>) {
        let mut parcels = bus.subscribe(&subject).await;
        while let Some(notices) = parcels.next().await {
            self.receive(notices);
        }
    }

    /// Hands another node's parcel to the sessions here.
    pub fn receive(&self, Notices { notices }: Notices) {
        for Notice { session, news } in notices {
            if let Some(news) = news {
                self.hand_over(SessionId(session), news);
            }
        }
    }

    pub fn notify(&self, routes: impl IntoIterator<Item = Route>, news: &News) {
        for route in routes {
            if route.node == self.store.server_id() {
                self.hand_over(route.session, news.clone());
            } else {
                self.courier.add(route, news.clone());
            }
        }
    }

    /// Does nothing if the session is not, or no longer, on this node.
    pub fn hand_over(&self, session: SessionId, news: News) {
        self.sessions.with(session, |inbox| match news {
            News::Mail(mail) => inbox.offer(Event::Mail(mail)),
            News::Signal(signal) => inbox.offer(Event::Tell(Body::Signal(signal).into())),
            News::OtherLogin(mut login) => {
                // A platform from a later release has no name in JSON.
                login.set_platform(login.platform());
                inbox.offer(Event::Tell(Body::OtherLogin(login).into()));
            }
            News::Sent(stored) => Message::decode(stored)
                .into_iter()
                .for_each(|message| inbox.offer(Event::Tell(Body::Sent(message).into()))),
            News::Read(read) => inbox.offer(Event::Tell(Body::Read(read).into())),
            News::Ticket(ticket) => inbox.push(Event::Ticket(ticket)),
            News::Check(_) => inbox.offer(Event::Check(None)),
        });
    }
}

impl Courier {
    fn add(&self, Route { session, role, node }: Route, news: News) {
        let traced = if let News::Mail(mail) = &news { traced::message(&mail.body) } else { None };
        let notice = Notice { session: session.0, news: Some(news) };
        let size = notice.encoded_len();
        let Waiting { parcels, latest, bytes } = &mut *self.waiting.lock();
        if *bytes >= WAITING_BYTES {
            return;
        }
        *bytes += size;
        let at = latest.get(&node).copied().filter(|&at| parcels[at].bytes < PARCEL_BYTES).unwrap_or_else(|| {
            latest.insert(node.clone(), parcels.len());
            let (notices, traced, spans) = Default::default();
            parcels.push(Parcel { role, node, notices, traced, spans, bytes: 0 });
            self.ready.notify_one();
            parcels.len() - 1
        });
        let parcel = &mut parcels[at];
        parcel.bytes += size;
        parcel.notices.notices.push(notice);
        if let Some(v1::Message { traceparent, message_id, .. }) = traced {
            parcel.spans.push(Span::for_message(Operation::Publish, &traceparent, &message_id, &parcel.node));
            parcel.traced.push(Traced { traceparent, message_id });
        }
    }
}
