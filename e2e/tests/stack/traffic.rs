//! Conversations that never pause, held with the SDK through HAProxy, and the record of what each side saw.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use deskwire_client::{Client, ErrorCode, Event, Events, Options};
use deskwire_e2e::{Admin, within};
use parking_lot::Mutex;
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, timeout};
use tokio_util::sync::CancellationToken;

use crate::LONG;
use crate::compose::Stack;

/// Keeps an engineer with eight customers under the default `send_rate_limit`.
const PACE: Duration = Duration::from_millis(100);

/// A customer and an engineer of the same scheme would never cross from one transport to the other.
const PAIRINGS: [(&str, &str); 2] = [("tcp", "engineer-ws"), ("ws", "engineer-tcp")];

#[derive(Default)]
struct Record {
    /// By sender and recipient.
    directions: BTreeMap<(String, String), Direction>,
    /// The `server_id` of each client that is connected.
    sessions: BTreeMap<String, String>,
}

/// Message ids, in order.
#[derive(Default)]
struct Direction {
    receipted: Vec<String>,
    seen: Vec<String>,
}

pub struct Traffic {
    api: Admin,
    clients: BTreeMap<String, Client>,
    record: Arc<Mutex<Record>>,
    writers: JoinSet<()>,
    readers: JoinSet<()>,
    stop: CancellationToken,
}

impl Traffic {
    pub async fn start(stack: &Stack, api: &Admin) -> Self {
        let mut traffic = Self {
            api: api.clone(),
            clients: BTreeMap::new(),
            record: Arc::default(),
            writers: JoinSet::new(),
            readers: JoinSet::new(),
            stop: CancellationToken::new(),
        };
        for (scheme, _) in PAIRINGS {
            traffic.connect(stack, "ENGINEER", scheme, &format!("engineer-{scheme}")).await;
        }
        traffic
    }

    /// Adds this many customers on each transport. Their uids start with its scheme.
    pub async fn add_customers(&mut self, stack: &Stack, each: usize) {
        for (scheme, engineer) in PAIRINGS.repeat(each) {
            let customer = format!("{scheme}-{}", self.clients.len());
            self.connect(stack, "USER", scheme, &customer).await;
            for (from, to) in [(&*customer, engineer), (engineer, &*customer)] {
                let pair = (from.to_owned(), to.to_owned());
                self.record.lock().directions.insert(pair.clone(), Direction::default());
                self.writers.spawn(write(self.clients[from].clone(), pair, self.record.clone(), self.stop.clone()));
            }
        }
        self.flows().await;
    }

    async fn connect(&mut self, stack: &Stack, side: &str, scheme: &str, uid: &str) {
        let token = self.api.issue_token(json!({ "uid": uid, "engineer": side == "ENGINEER" })).await;
        let address = stack.address(&format!("{side}_{}_PORT", scheme.to_uppercase()));
        let (client, events) = Options::new(format!("{scheme}://{address}"), uid, token).connect().await.unwrap();
        self.clients.insert(uid.into(), client);
        self.readers.spawn(read(events, uid.into(), self.record.clone()));
    }

    /// Waits until, in every direction, a message that was sent after this call has been seen.
    pub async fn flows(&mut self) {
        let before: Vec<_> = self.record.lock().directions.values().map(|one| one.receipted.len()).collect();
        within(LONG, "every conversation goes on", async || {
            if let Some(ended) = self.writers.try_join_next().or_else(|| self.readers.try_join_next()) {
                panic!("a client gave up: {ended:?}");
            }
            // The next receipt may be for a send that was already under way.
            self.record.lock().directions.values().zip(&before).all(|(one, before)| one.seen.len() >= before + 2)
        })
        .await;
    }

    pub fn sessions(&self) -> BTreeMap<String, String> {
        self.record.lock().sessions.clone()
    }

    /// The nodes that have a client whose uid starts with `prefix`.
    pub fn nodes_serving(&self, prefix: &str) -> BTreeSet<String> {
        self.sessions().into_iter().filter(|(uid, _)| uid.starts_with(prefix)).map(|(_, node)| node).collect()
    }

    /// Ends the writing, and checks that each side saw exactly what was receipted, in order. Returns how many.
    pub async fn settle(&mut self) -> usize {
        self.stop.cancel();
        timeout(LONG, std::mem::take(&mut self.writers).join_all()).await.expect("every send is answered");
        within(LONG, "the last message of each direction is seen", async || {
            self.record.lock().directions.values().all(|one| one.seen.contains(one.receipted.last().unwrap()))
        })
        .await;
        let record = self.record.lock();
        for (pair, direction) in &record.directions {
            assert_eq!(direction.seen, direction.receipted, "{pair:?}");
        }
        record.directions.values().map(|direction| direction.seen.len()).sum()
    }

    pub async fn close(mut self) {
        self.readers.shutdown().await;
        for client in self.clients.values() {
            client.close().await;
        }
    }
}

async fn write(client: Client, pair: (String, String), record: Arc<Mutex<Record>>, stop: CancellationToken) {
    let mut pace = interval(PACE);
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    while stop.run_until_cancelled(pace.tick()).await.is_some() {
        match client.send(&pair.1, "Is it plugged in?").await {
            Ok(receipt) => record.lock().directions.get_mut(&pair).unwrap().receipted.push(receipt.message_id),
            // Engineers have no offline messages, and are away while the ServiceCenter restarts.
            Err(error) if error.code() == Some(ErrorCode::RecipientOffline) && pair.1.starts_with("engineer") => {}
            Err(error) => panic!("{pair:?}: {error}"),
        }
    }
}

async fn read(mut events: Events, uid: String, record: Arc<Mutex<Record>>) {
    loop {
        let event = events.next().await.unwrap_or_else(|error| panic!("{uid} ended: {error}"));
        let mut record = record.lock();
        match event {
            Event::Connected(welcome) => drop(record.sessions.insert(uid.clone(), welcome.server_id)),
            Event::Disconnected(_) => drop(record.sessions.remove(&uid)),
            Event::Message(message) => {
                record.directions.get_mut(&(message.from, uid.clone())).unwrap().seen.push(message.message_id);
            }
            _ => {}
        }
    }
}
