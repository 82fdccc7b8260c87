//! Who is up, and what may be forwarded. Requests and the time go in, actions come out.

use std::time::Instant;

use deskwire_bus::subjects::is_valid_name;
use deskwire_liveness::{Detector, Event, EventKind, State, Timing};
use deskwire_schemas::cluster::from_router::Answer;
use deskwire_schemas::cluster::to_router::Request;
use deskwire_schemas::cluster::{Forward, FromRouter, Refusal, RefusalReason, ToRouter};
use deskwire_schemas::v1::{Peer, PeerState, Peers};

/// Keeps an announcement within one NATS message. A UserCenter beyond it stays unregistered.
const MAX_PEERS: usize = 4096;

#[derive(Debug, PartialEq)]
pub enum Action {
    Send { to: String, message: FromRouter },
    Announce(Peers),
    Report { server_id: String, event: Event },
}

pub struct PeerTable {
    router_id: String,
    detector: Detector<String>,
}

impl PeerTable {
    pub fn new(router_id: String, now: Instant) -> Self {
        Self { router_id, detector: Detector::new(Timing::default(), now) }
    }

    pub fn handle(&mut self, ToRouter { from, request }: ToRouter, now: Instant) -> Vec<Action> {
        match request {
            _ if !is_valid_name(&from) => Vec::new(),
            Some(Request::Forward(forward)) => vec![self.route(from, forward)],
            Some(Request::Beat(_)) if self.knows(&from) || self.detector.count() < MAX_PEERS => {
                let event = self.detector.beat(from.as_str(), now);
                self.report(from, event)
            }
            Some(Request::Leave(_)) if self.detector.forget(&from) => {
                tracing::info!(server_id = from, "a UserCenter left");
                vec![self.announcement()]
            }
            _ => Vec::new(),
        }
    }

    pub fn poll(&mut self, now: Instant) -> Vec<Action> {
        let mut actions = Vec::new();
        while let Some((server_id, event)) = self.detector.poll(now) {
            actions.extend(self.report(server_id, event));
        }
        actions
    }

    pub fn announcement(&self) -> Action {
        let peer = |(server_id, state, _): (&String, State, Instant)| Peer {
            server_id: server_id.clone(),
            state: if state == State::Lost { PeerState::Lost } else { PeerState::Up }.into(),
        };
        let mut peers: Vec<_> = self.detector.sources().map(peer).collect();
        peers.sort_by(|a, b| a.server_id.cmp(&b.server_id));
        Action::Announce(Peers { peers, router: self.router_id.clone() })
    }

    fn knows(&self, server_id: &str) -> bool {
        self.detector.state(server_id).is_some()
    }

    fn route(&self, from: String, Forward { to, notices, .. }: Forward) -> Action {
        let reason = if !self.knows(&from) {
            RefusalReason::SenderUnregistered
        } else if !self.knows(&to) {
            RefusalReason::RecipientDown
        } else {
            return Action::Send { to, message: FromRouter { answer: Some(Answer::Notices(notices)) } };
        };
        let refusal = Answer::Refusal(Refusal { to, reason: reason.into() });
        Action::Send { to: from, message: FromRouter { answer: Some(refusal) } }
    }

    fn report(&self, server_id: String, event: Event) -> Vec<Action> {
        if event.kind == EventKind::Beat {
            return vec![Action::Report { server_id, event }];
        }
        tracing::info!(server_id, event = event.kind.as_str(), "a UserCenter changed state");
        vec![Action::Report { server_id, event }, self.announcement()]
    }
}
