//! The application's handle for making requests.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{self, Empty, QueryPresence, SetPushId, SetStatus};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use prost::bytes::Bytes;
use tokio::sync::{Semaphore, mpsc, oneshot};

use crate::driver::{Command, Ending};
use crate::files::FileServer;
use crate::requests::{Caller, Outcome};
use crate::{Attachment, Engineer, Error, PresenceEntry, Receipt, Signal, Status, random_id};

/// Requests that may await an answer at once: 64 MiB if all are sends of the largest size.
const OUTSTANDING_REQUESTS: usize = 1024;

/// A message to send.
#[derive(Clone, Debug)]
#[must_use]
pub struct Draft(v1::Send);

impl Draft {
    /// A text for the account `to`.
    pub fn new(to: impl Into<String>, text: impl Into<String>) -> Self {
        Self(v1::Send { to: to.into(), text: text.into(), ..v1::Send::default() })
    }

    /// A text for this user's ticket, which opens one if there is none.
    pub fn for_ticket(text: impl Into<String>) -> Self {
        Self::new("", text)
    }

    /// Adds a file that [`Client::upload`] has stored for the same recipient.
    pub fn attachment(self, attachment: Attachment) -> Self {
        Self(v1::Send { attachment: Some(attachment.into()), ..self.0 })
    }

    /// Adds bytes, and says what they are.
    pub fn data(self, content_type: impl Into<String>, data: impl Into<Bytes>) -> Self {
        Self(v1::Send { content_type: content_type.into(), data: data.into(), ..self.0 })
    }

    /// Replaces the random id by one that the application keeps, so that it can repeat the send after its own restart.
    pub fn client_id(self, client_id: impl Into<String>) -> Self {
        Self(v1::Send { client_id: client_id.into(), ..self.0 })
    }
}

/// Resolves once the message is in the recipient's mailbox, or refused for good. Dropping it does not stop the send.
pub struct PendingReceipt(BoxFuture<'static, Outcome>);

impl Future for PendingReceipt {
    type Output = Result<Receipt, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.poll_unpin(context).map(|outcome| match outcome? {
            Body::Receipt(receipt) => Ok(receipt),
            _ => Err(Error::UnexpectedReply),
        })
    }
}

/// Makes requests. Clones share one session, which lasts until all of them and the [`Events`](crate::Events) are gone.
///
/// Apart from [`signal`](Self::signal) and [`ping`](Self::ping), a request is repeated through lost links,
/// `unavailable` and `rate_limited` until it is answered or the client ends, also if its caller stops waiting.
/// With 1,024 requests unanswered, the next call waits for a place.
#[derive(Clone)]
pub struct Client {
    commands: mpsc::Sender<Command>,
    places: Arc<Semaphore>,
    ending: Ending,
    pub(crate) files: Arc<FileServer>,
}

impl Client {
    pub(crate) fn new(ending: Ending, files: Arc<FileServer>) -> (Self, mpsc::Receiver<Command>) {
        let (commands, receiver) = mpsc::channel(OUTSTANDING_REQUESTS);
        (Self { commands, places: Arc::new(Semaphore::new(OUTSTANDING_REQUESTS)), ending, files }, receiver)
    }

    /// Sends a text, and returns once it is in the recipient's mailbox.
    pub async fn send(&self, to: impl Into<String>, text: impl Into<String>) -> Result<Receipt, Error> {
        self.enqueue(Draft::new(to, text)).await?.await
    }

    /// Returns once the message is in line. Messages to one recipient are accepted in the order they were put in line.
    pub async fn enqueue(&self, Draft(mut send): Draft) -> Result<PendingReceipt, Error> {
        if send.client_id.is_empty() {
            send.client_id = random_id();
        }
        send.check()?;
        Ok(PendingReceipt(self.submit(|caller| Command::Request(Request::Send(send), caller)).await?.boxed()))
    }

    /// Tells the recipient's connected devices something that is not worth storing, such as typing. Tried once.
    /// With an empty `to`, a user reaches their ticket's engineer.
    pub async fn signal(
        &self,
        to: impl Into<String>,
        kind: impl Into<String>,
        text: impl Into<String>,
    ) -> Result<(), Error> {
        let signal = Signal { to: to.into(), kind: kind.into(), text: text.into(), ..Signal::default() };
        signal.check()?;
        self.request(Request::Signal(signal)).await.map(drop)
    }

    /// Sets this device's status, for later sessions too.
    pub async fn set_status(&self, status: Status) -> Result<(), Error> {
        let change = SetStatus { status: status.into() };
        change.check()?;
        self.request(Request::SetStatus(change)).await.map(drop)
    }

    /// Sets this device's push id, for later sessions too. An empty one stops its pushes.
    pub async fn set_push_id(&self, push_id: impl Into<String>) -> Result<(), Error> {
        let change = SetPushId { push_id: push_id.into() };
        change.check()?;
        self.request(Request::SetPushId(change)).await.map(drop)
    }

    /// The engineers who are online, busy or away.
    pub async fn list_engineers(&self) -> Result<Vec<Engineer>, Error> {
        match self.submit(|caller| Command::Roster { watch: None, caller }).await?.await? {
            Body::Engineers(roster) => Ok(roster.engineers),
            _ => Err(Error::UnexpectedReply),
        }
    }

    /// Starts or ends a watch: an [`Event::Roster`](crate::Event::Roster), then an
    /// [`Event::Engineer`](crate::Event::Engineer) for each change.
    pub async fn watch_engineers(&self, watch: bool) -> Result<(), Error> {
        self.submit(|caller| Command::Roster { watch: Some(watch), caller }).await?.await.map(drop)
    }

    /// The presence of up to 1,000 accounts, in the order asked.
    pub async fn query_presence(
        &self,
        uids: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Vec<PresenceEntry>, Error> {
        let query = QueryPresence { uids: uids.into_iter().map(Into::into).collect() };
        query.check()?;
        match self.request(Request::QueryPresence(query)).await? {
            Body::Presence(presence) => Ok(presence.entries),
            _ => Err(Error::UnexpectedReply),
        }
    }

    /// One round trip to the server, tried once. The client keeps its session alive without this.
    pub async fn ping(&self) -> Result<(), Error> {
        self.request(Request::Ping(Empty {})).await.map(drop)
    }

    /// Clears this device's push id and ends the client, as [`close`](Self::close) does.
    pub async fn logout(&self) -> Result<(), Error> {
        self.request(Request::Logout(Empty {})).await?;
        self.commands.closed().await;
        Ok(())
    }

    /// Acks every message that the application has taken, and ends the client. The device keeps its push id.
    ///
    /// Unanswered requests fail with [`Error::Closed`], and may or may not have taken effect.
    pub async fn close(&self) {
        if self.commands.send(Command::Close).await.is_ok() {
            self.commands.closed().await;
        }
    }

    pub(crate) async fn request(&self, request: Request) -> Outcome {
        self.submit(|caller| Command::Request(request, caller)).await?.await
    }

    /// Waits for a place, hands the command to the driver, and returns its outcome to come.
    async fn submit<F: FnOnce(Caller) -> Command>(
        &self,
        command: F,
    ) -> Result<impl Future<Output = Outcome> + use<F>, Error> {
        let ending = self.ending.clone();
        let place = self.places.clone().acquire_owned().await.map_err(|_| ending.reason())?;
        let (reply, outcome) = oneshot::channel();
        self.commands.send(command(Caller { reply, _place: place })).await.map_err(|_| ending.reason())?;
        Ok(outcome.map(move |outcome| outcome.unwrap_or_else(|_| Err(ending.reason()))))
    }
}
