//! A protocol client that does nothing by itself: no acks, no retries, no reconnects.

use std::collections::VecDeque;
use std::fmt;

use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{
    Ack, ClientFrame, Empty, Engineer, Error, Goodbye, ListEngineers, Message, OtherLogin, PresenceEntry,
    QueryPresence, Receipt, Send, ServerFrame, SetPushId, SetStatus, Signal, Status, Welcome,
};
use tokio::time::{Instant, timeout_at};

use crate::{Connection, PATIENCE, in_time};

/// Unwraps the one kind of body that the protocol allows at this point.
macro_rules! expect_body {
    ($kind:ident, $body:expr) => {
        match $body {
            Body::$kind(inner) => inner,
            other => panic!("expected {}, got {other:?}", stringify!($kind)),
        }
    };
}

/// Waits for the next unasked frame of one kind.
macro_rules! next_unasked {
    ($client:expr, $kind:ident) => {
        expect_body!($kind, $client.unasked(stringify!($kind), |body| matches!(body, Body::$kind(_))).await)
    };
}

// Declared here, so that it sees the macros.
mod desk;

/// A text message with no `client_id`.
pub fn message_to(to: &str, text: &str) -> Send {
    Send { to: to.into(), text: text.into(), ..Send::default() }
}

/// Frames read while waiting for another are kept in `backlog`, so each kind can be awaited on its own.
pub struct Client {
    pub connection: Connection,
    /// Empty until the login succeeds.
    pub welcome: Welcome,
    /// Read and not yet taken, oldest first.
    pub backlog: VecDeque<ServerFrame>,
    last_id: u32,
}

/// Frames.
impl Client {
    pub fn new(connection: Connection) -> Self {
        Self { connection, welcome: Welcome::default(), backlog: VecDeque::new(), last_id: 0 }
    }

    /// Writes the requests together and returns their ids, without waiting for replies.
    pub async fn start_all(&mut self, requests: impl IntoIterator<Item = Request>) -> Vec<u32> {
        let numbered = (self.last_id + 1..).zip(requests);
        let frames: Vec<_> = numbered.map(|(id, request)| ClientFrame { id, request: Some(request) }).collect();
        self.last_id += frames.len() as u32;
        self.write(&frames).await;
        frames.iter().map(|frame| frame.id).collect()
    }

    pub async fn start(&mut self, request: Request) -> u32 {
        self.start_all([request]).await[0]
    }

    /// Writes a request without an id.
    pub async fn tell(&mut self, request: Request) {
        self.write(&[ClientFrame { id: 0, request: Some(request) }]).await;
    }

    /// A write to a closed connection is not a failure here: the next read shows what the server said last.
    pub async fn write(&mut self, frames: &[ClientFrame]) {
        let writing = async {
            for frame in frames {
                self.connection.feed(frame).await?;
            }
            self.connection.flush().await
        };
        let _ = in_time("the server reads", writing).await;
    }

    pub async fn reply(&mut self, id: u32) -> Result<Body, Error> {
        match self.take(&format!("reply to request {id}"), |frame| frame.id == id).await {
            Body::Error(error) => Err(error),
            body => Ok(body),
        }
    }

    pub async fn ask(&mut self, request: Request) -> Result<Body, Error> {
        let id = self.start(request).await;
        self.reply(id).await
    }

    /// The oldest frame sent unasked that is `wanted`.
    pub async fn unasked(&mut self, what: &str, wanted: impl Fn(&Body) -> bool) -> Body {
        self.take(what, |frame| frame.id == 0 && frame.body.as_ref().is_some_and(&wanted)).await
    }

    /// Waits for the server to close the connection, and returns every frame not yet taken.
    pub async fn closed(&mut self) -> Vec<Body> {
        let deadline = Instant::now() + PATIENCE;
        while self.read_one("close", deadline).await {}
        self.backlog.drain(..).filter_map(|frame| frame.body).collect()
    }

    async fn take(&mut self, what: &str, wanted: impl Fn(&ServerFrame) -> bool) -> Body {
        let deadline = Instant::now() + PATIENCE;
        let mut position = self.backlog.iter().position(&wanted);
        while position.is_none() {
            assert!(self.read_one(what, deadline).await, "closed with no {what}: {self:?}");
            position = self.backlog.back().is_some_and(&wanted).then(|| self.backlog.len() - 1);
        }
        position.and_then(|position| self.backlog.remove(position)?.body).expect("a frame with a body")
    }

    async fn read_one(&mut self, what: &str, deadline: Instant) -> bool {
        let Ok(frame) = timeout_at(deadline, self.connection.read()).await else {
            panic!("no {what} within {PATIENCE:?}: {self:?}");
        };
        frame.map(|frame| self.backlog.push_back(frame)).is_some()
    }
}

/// Requests. Those that return no `Result` must succeed.
impl Client {
    /// Waits for the reply to the login with this id.
    pub async fn welcomed(&mut self, id: u32) -> Result<(), Error> {
        self.welcome = expect_body!(Welcome, self.reply(id).await?);
        Ok(())
    }

    pub async fn send(&mut self, to: &str, text: &str) -> Result<Receipt, Error> {
        self.submit(message_to(to, text)).await
    }

    pub async fn submit(&mut self, send: Send) -> Result<Receipt, Error> {
        Ok(expect_body!(Receipt, self.ask(Request::Send(send)).await?))
    }

    /// Pipelines the sends, a hundred at a time so that unread replies never block the writing.
    pub async fn submit_all(&mut self, sends: impl IntoIterator<Item = Send>) -> Vec<Receipt> {
        let sends: Vec<_> = sends.into_iter().map(Request::Send).collect();
        let mut receipts = Vec::new();
        for chunk in sends.chunks(100) {
            for id in self.start_all(chunk.to_vec()).await {
                receipts.push(expect_body!(Receipt, self.reply(id).await.expect("a receipt")));
            }
        }
        receipts
    }

    /// Returns once the ack has taken effect.
    pub async fn ack(&mut self, seq: u64) {
        self.order(Request::Ack(Ack { seq })).await.expect("the ack succeeds");
    }

    pub async fn signal(&mut self, to: &str, kind: &str) -> Result<(), Error> {
        self.order(Request::Signal(Signal { to: to.into(), kind: kind.into(), ..Signal::default() })).await
    }

    pub async fn set_status(&mut self, status: Status) {
        self.order(Request::SetStatus(SetStatus { status: status.into() })).await.expect("the status is set");
    }

    pub async fn set_push_id(&mut self, push_id: &str) {
        self.order(Request::SetPushId(SetPushId { push_id: push_id.into() })).await.expect("the push id is set");
    }

    /// Shows that the session is open.
    pub async fn ping(&mut self) {
        self.order(Request::Ping(Empty {})).await.expect("the ping is answered");
    }

    pub async fn logout(&mut self) {
        self.order(Request::Logout(Empty {})).await.expect("the logout succeeds");
    }

    /// The roster, sorted by uid.
    pub async fn list_engineers(&mut self, watch: bool) -> Vec<Engineer> {
        let reply = self.ask(Request::ListEngineers(ListEngineers { watch })).await.expect("the roster");
        let mut engineers = expect_body!(Engineers, reply).engineers;
        engineers.sort_by(|a, b| a.uid.cmp(&b.uid));
        engineers
    }

    pub async fn presence(&mut self, uids: &[&str]) -> Result<Vec<PresenceEntry>, Error> {
        let query = QueryPresence { uids: uids.iter().map(|&uid| uid.into()).collect() };
        Ok(expect_body!(Presence, self.ask(Request::QueryPresence(query)).await?).entries)
    }

    pub async fn status_of(&mut self, uid: &str) -> Status {
        self.presence(&[uid]).await.expect("presence")[0].status()
    }

    /// A request whose reply is `ok`.
    async fn order(&mut self, request: Request) -> Result<(), Error> {
        let Empty {} = expect_body!(Ok, self.ask(request).await?);
        Ok(())
    }
}

/// Frames sent unasked.
impl Client {
    /// The next message, not acked.
    pub async fn message(&mut self) -> Message {
        next_unasked!(self, Message)
    }

    /// The next message, acked.
    pub async fn receive(&mut self) -> Message {
        let message = self.message().await;
        self.ack(message.seq).await;
        message
    }

    pub async fn next_signal(&mut self) -> Signal {
        next_unasked!(self, Signal)
    }

    pub async fn other_login(&mut self) -> OtherLogin {
        next_unasked!(self, OtherLogin)
    }

    pub async fn roster_change(&mut self) -> Engineer {
        next_unasked!(self, Engineer)
    }

    /// Returns once the close has followed.
    pub async fn goodbye(&mut self) -> Goodbye {
        let goodbye = next_unasked!(self, Goodbye);
        self.closed().await;
        goodbye
    }

    /// An error that answers no request.
    pub async fn error(&mut self) -> Error {
        next_unasked!(self, Error)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let backlog = format!("{:?}", self.backlog);
        write!(f, "a client of {:?} with the backlog {backlog:.2000}", self.welcome.server_id)
    }
}
