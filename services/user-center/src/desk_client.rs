//! The line to the ServiceCenter's desk.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use deskwire_bus::{Bus, subjects};
use deskwire_gateway::Desk;
use deskwire_schemas::ErrorCode;
use deskwire_schemas::cluster::answer::Found;
use deskwire_schemas::cluster::{Answer, AnswerPart, DeskCall, Question};
use deskwire_schemas::v1::{Empty, Error};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::{Notify, oneshot};
use tokio::time::timeout;

const ANSWER_TIME: Duration = Duration::from_millis(4500);
/// More get `unavailable`.
const CALLS_AT_ONCE: usize = 4096;

pub struct DeskClient {
    bus: Bus,
    server_id: String,
    calls: Mutex<HashMap<u64, Call>>,
    nudged: Notify,
}

struct Call {
    answer_so_far: Vec<u8>,
    answered: oneshot::Sender<Vec<u8>>,
}

impl DeskClient {
    pub fn new(bus: Bus, server_id: &str) -> Self {
        Self { bus, server_id: server_id.into(), calls: Mutex::default(), nudged: Notify::new() }
    }

    pub async fn receive_answers(self: Arc<Self>) {
        let mut parts = self.bus.subscribe(&subjects::desk_answers(&self.server_id)).await;
        while let Some(AnswerPart { id, offset, total, bytes }) = parts.next().await {
            let mut calls = self.calls.lock();
            // After a lost part, the call runs out of time.
            let Some(call) = calls.get_mut(&id).filter(|call| call.answer_so_far.len() == offset as usize) else {
                continue;
            };
            call.answer_so_far.extend_from_slice(&bytes);
            if call.answer_so_far.len() >= total as usize
                && let Some(Call { answer_so_far, answered }) = calls.remove(&id)
            {
                let _ = answered.send(answer_so_far);
            }
        }
    }

    pub async fn send_nudges(self: Arc<Self>) {
        loop {
            self.nudged.notified().await;
            self.bus.publish(&subjects::desk_nudges(), &Empty {}).await;
        }
    }

    /// Gives where the answer will come, unless too many calls are under way.
    fn open_call(&self, id: u64) -> Option<oneshot::Receiver<Vec<u8>>> {
        let (mut calls, (answered, answer)) = (self.calls.lock(), oneshot::channel());
        if calls.len() >= CALLS_AT_ONCE {
            // Those whose caller has gone.
            calls.retain(|_, call| !call.answered.is_closed());
        }
        (calls.len() < CALLS_AT_ONCE).then(|| {
            calls.insert(id, Call { answer_so_far: Vec::new(), answered });
            answer
        })
    }

    async fn call(self: Arc<Self>, question: Question) -> Result<Found, Error> {
        let unavailable = |cause| ErrorCode::Unavailable.because(cause).retry_after(Duration::from_secs(1));
        if !self.bus.is_connected() {
            return Err(unavailable("NATS cannot be reached"));
        }
        let id = rand::random();
        let answer = self.open_call(id).ok_or_else(|| unavailable("too many questions wait for the ServiceCenter"))?;
        let call = DeskCall { from: self.server_id.clone(), id, question: Some(question) };
        let answer = timeout(ANSWER_TIME, async {
            self.bus.publish(&subjects::desk_calls(), &call).await;
            Answer::decode(&answer.await.ok()?[..]).ok()?.found
        });
        let answer = answer.await;
        self.calls.lock().remove(&id);
        match answer.ok().flatten().ok_or_else(|| unavailable("the ServiceCenter does not answer"))? {
            Found::Error(error) => Err(error),
            found => Ok(found),
        }
    }
}

impl Desk for DeskClient {
    fn ask(self: Arc<Self>, question: Question) -> BoxFuture<'static, Result<Found, Error>> {
        Box::pin(self.call(question))
    }

    fn nudge(&self) {
        self.nudged.notify_one();
    }
}
