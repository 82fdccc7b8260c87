//! The application's end of what arrives.

use std::mem::replace;

use tokio::sync::{mpsc, watch};

use crate::driver::Ending;
use crate::inbox::{Progress, Volume};
use crate::{Engineer, Error, Message, OtherLogin, Read, Signal, Ticket, Welcome};

/// Something that arrived unasked, or a change in the connection.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A session began. This is the first event, and comes again after each reconnect.
    Connected(Welcome),
    /// The session ended for this reason, and the client is reconnecting.
    Disconnected(Error),
    /// A message. It is acked, and so leaves the mailbox, when the application asks for the next event or closes.
    Message(Message),
    /// Messages that another of the account's devices acked first are left out here, because the history is off, slow
    /// or holds too many. If it is only slow, they follow as [`Belated`](Self::Belated).
    Missed,
    /// A message that later ones have overtaken while the client caught up. Its `sent_at` says where it belongs.
    Belated(Message),
    /// A copy of what another of the account's devices sent. One made while this client is away is only in the history.
    Sent(Message),
    /// A ticket of this account has changed or moved in its queue, or has left this engineer. Open ones come at login.
    Ticket(Ticket),
    /// The other side, or another of the account's devices, has read messages.
    Read(Read),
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
    pub(crate) progress: watch::Sender<Progress>,
    pub(crate) ending: Ending,
}

impl Events {
    /// The next event. Once the client has ended for good and the queue is empty, the reason why it ended.
    ///
    /// Asking says that the events before are handled, and lets the client ack them. Safe to cancel, as in `select!`.
    pub async fn next(&mut self) -> Result<Event, Error> {
        self.progress.send_if_modified(|Progress { taken, handled }| replace(handled, taken.events) != taken.events);
        let (event, total) = self.queue.recv().await.ok_or_else(|| self.ending.reason())?;
        self.progress.send_modify(|progress| progress.taken = total);
        Ok(event)
    }
}
