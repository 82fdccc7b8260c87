//! The application's end of what arrives.

use tokio::sync::{mpsc, watch};

use crate::driver::Ending;
use crate::inbox::Volume;
use crate::{Engineer, Error, Message, OtherLogin, Signal, Welcome};

/// Something that arrived unasked, or a change in the connection.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A session began. This is the first event, and comes again after each reconnect.
    Connected(Welcome),
    /// The session ended for this reason, and the client is reconnecting.
    Disconnected(Error),
    /// A message. Taking it lets the client ack it, which removes it from the mailbox.
    Message(Message),
    /// Another of the account's devices acked messages before this one was sent them.
    Missed,
    /// A passing notice from another client, such as typing.
    Signal(Signal),
    /// The account logged in with another device class.
    OtherLogin(OtherLogin),
    /// The whole roster, which replaces what was known: when a watch starts, and after each reconnect.
    Roster(Vec<Engineer>),
    /// One change to the watched roster.
    Engineer(Engineer),
}

/// The queue of [`Event`]s.
///
/// Leaving it unread never holds up a request. Once it is full, further events are dropped, the messages among them
/// unacked. When the application has emptied it, the client logs in again, which brings those messages and the roster.
pub struct Events {
    /// Each event comes with the running total up to and including it.
    pub(crate) queue: mpsc::Receiver<(Event, Volume)>,
    pub(crate) taken: watch::Sender<Volume>,
    pub(crate) ending: Ending,
}

impl Events {
    /// The next event. Once the client has ended for good and the queue is empty, the reason why it ended.
    ///
    /// Safe to cancel, as in `select!`: no event is lost or acked.
    pub async fn next(&mut self) -> Result<Event, Error> {
        let (event, total) = self.queue.recv().await.ok_or_else(|| self.ending.reason())?;
        self.taken.send_replace(total);
        Ok(event)
    }
}
