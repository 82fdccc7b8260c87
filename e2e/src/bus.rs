//! Listening and publishing on NATS, as an outside program.

use std::net::SocketAddr;

use async_nats::{Client, Message, RequestErrorKind, Subscriber};
use deskwire_schemas::v1::{PeerState, Peers};
use futures_util::{FutureExt, StreamExt};
use tokio::task::unconstrained;

use crate::in_time;

pub struct Bus {
    client: Client,
}

impl Bus {
    pub(crate) async fn connect(address: SocketAddr) -> Self {
        let connecting = async_nats::ConnectOptions::new().retry_on_initial_connect().connect(address.to_string());
        Self { client: connecting.await.expect("a connection to NATS") }
    }

    /// The listener hears everything published after this returns.
    pub async fn listen(&self, subject: &str) -> Listener {
        let subscriber = self.client.subscribe(subject.to_owned()).await.expect("a subscription");
        round_trip(&self.client).await;
        Listener { client: self.client.clone(), subscriber, subject: subject.into() }
    }

    /// Returns once NATS has passed the payload on.
    pub async fn publish(&self, subject: &str, payload: Vec<u8>) {
        self.client.publish(subject.to_owned(), payload.into()).await.expect("a publish");
        round_trip(&self.client).await;
    }
}

pub struct Listener {
    client: Client,
    subscriber: Subscriber,
    subject: String,
}

impl Listener {
    pub async fn next(&mut self) -> Message {
        self.find(|_| true).await
    }

    /// Skips to the next message that is `wanted`.
    pub async fn find(&mut self, mut wanted: impl FnMut(&Message) -> bool) -> Message {
        let search = async {
            loop {
                let message = self.subscriber.next().await.expect("an open subscription");
                if wanted(&message) {
                    return message;
                }
            }
        };
        in_time(&format!("the awaited message on {}", self.subject), search).await
    }

    /// Every message not yet taken that NATS has handled by now.
    pub async fn so_far(&mut self) -> Vec<Message> {
        round_trip(&self.client).await;
        std::iter::from_fn(|| unconstrained(self.subscriber.next()).now_or_never()?).collect()
    }

    /// On a `peers` subject: skips to the announcement of exactly these UserCenters, all up. Give the ids sorted.
    pub async fn peers_up(&mut self, server_ids: &[&str]) {
        self.find(|message| {
            let mut peers = serde_json::from_slice::<Peers>(&message.payload).expect("an announcement").peers;
            peers.sort_by(|a, b| a.server_id.cmp(&b.server_id));
            let announced = peers.iter().map(|peer| (peer.server_id.as_str(), peer.state()));
            announced.eq(server_ids.iter().map(|&server_id| (server_id, PeerState::Up)))
        })
        .await;
    }
}

/// `flush` confirms only the socket write. NATS answers a request to nobody after all that came before it.
async fn round_trip(client: &Client) {
    let answer = in_time("a round trip to NATS", client.request("e2e.nobody", "".into())).await;
    assert_eq!(answer.expect_err("nobody answers").kind(), RequestErrorKind::NoResponders);
}
