//! Passes the heartbeat monitor's events on to the sessions that they are about.

use std::sync::Arc;

use deskwire_bus::{Bus, subjects};
use deskwire_liveness::EventKind;
use deskwire_liveness::session::SessionName;
use deskwire_schemas::v1::SourceKind;
use deskwire_store::steps::SessionId;
use futures_util::StreamExt;
use futures_util::future::join_all;

use crate::Gateway;
use crate::inbox::Event;

impl Gateway {
    pub async fn follow_heartbeats(self: Arc<Self>, bus: Bus) {
        let (gateway, bus) = (&self, &bus);
        let follow = |kind| async move {
            let mut events = bus.subscribe(&subjects::heartbeat(kind)).await;
            while let Some(event) = events.next().await {
                if let (SourceKind::Session, Ok(SessionName(id))) = (event.kind(), event.source.parse()) {
                    gateway.sessions.with(SessionId(id), |inbox| inbox.offer(Event::Pulse { kind, at: event.at }));
                }
            }
        };
        join_all([EventKind::Lost, EventKind::Dead, EventKind::Reacquired, EventKind::Acquired].map(follow)).await;
    }
}
