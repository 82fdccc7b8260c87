//! The only way to another UserCenter.

use std::sync::Arc;

use deskwire_bus::{Bus, subjects};
use deskwire_gateway::{Gateway, Parcel};
use deskwire_liveness::BEAT_INTERVAL;
use deskwire_schemas::cluster::from_router::Answer;
use deskwire_schemas::cluster::to_router::Request;
use deskwire_schemas::cluster::{Forward, Notices, ToRouter};
use deskwire_schemas::v1::Empty;
use futures_util::StreamExt;
use prost::Message;

#[derive(Clone)]
pub struct RouterClient {
    bus: Bus,
    server_id: Arc<str>,
}

impl RouterClient {
    pub fn new(bus: Bus, server_id: &str) -> Self {
        Self { bus, server_id: server_id.into() }
    }

    pub async fn stay_registered(self) {
        loop {
            self.bus.connected().await;
            self.request(Request::Beat(Empty {})).await;
            tokio::time::sleep(BEAT_INTERVAL).await;
        }
    }

    pub async fn forward(&self, Parcel { node, notices, traced, .. }: &Parcel) {
        let forward = Forward { to: node.clone(), notices: notices.encode_to_vec().into(), traced: traced.clone() };
        self.request(Request::Forward(forward)).await;
    }

    pub async fn leave(&self) {
        self.request(Request::Leave(Empty {})).await;
        self.bus.flush().await;
    }

    pub async fn receive(self, gateway: Arc<Gateway>) {
        let mut answers = self.bus.subscribe(&subjects::from_router(&self.server_id)).await;
        while let Some(message) = answers.next().await {
            match message.answer {
                Some(Answer::Notices(notices)) => match Notices::decode(notices) {
                    Ok(notices) => gateway.receive(notices),
                    Err(error) => tracing::warn!(%error, "cannot read what the router forwarded"),
                },
                // Nothing is repeated: the other node finds its notes in the store.
                Some(Answer::Refusal(refusal)) => {
                    tracing::debug!(to = refusal.to, reason = ?refusal.reason(), "the router refused to forward");
                }
                None => {}
            }
        }
    }

    async fn request(&self, request: Request) {
        let message = ToRouter { from: self.server_id.to_string(), request: Some(request) };
        self.bus.publish(&subjects::to_router(), &message).await;
    }
}
