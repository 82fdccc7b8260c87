//! Turns what the server says of messages and tickets into events, and asks it for what a gap left out.

use std::collections::HashSet;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::time::{Instant, sleep_until};

use crate::catch_up::{CatchUp, Findings, Search};
use crate::inbox::Inbox;
use crate::tickets::KnownTickets;
use crate::{Client, Error, Event, Message, Ticket, User, Welcome};

enum Answer {
    Search(Findings),
    Ticket { uid: String, ticket_id: String, user: Result<Box<User>, Error> },
}

pub(crate) struct Intake {
    pub inbox: Inbox,
    pub tickets: KnownTickets,
    own_uid: String,
    catch_up: CatchUp,
    /// Shares the session, but neither keeps it alive nor waits behind the application's requests.
    client: Client,
    inquiries: FuturesUnordered<BoxFuture<'static, Answer>>,
    /// The ids of the tickets that an inquiry is about.
    doubted: HashSet<String>,
    has_events: bool,
}

impl Intake {
    pub fn new(inbox: Inbox, client: Client, own_uid: String, catch_up: CatchUp) -> Self {
        let tickets = KnownTickets::new(own_uid.clone());
        let (inquiries, doubted) = Default::default();
        Self { inbox, own_uid, catch_up, tickets, client, inquiries, doubted, has_events: true }
    }

    pub fn session_began(&mut self, welcome: Welcome) {
        self.inbox.between_sessions();
        self.catch_up.session_began(welcome.acked);
        self.inbox.push(Event::Connected(welcome));
        self.search_if_due();
        // A login brings only the tickets that are still open and ours.
        for (uid, ticket_id) in self.tickets.open().filter(|(_, id)| self.doubted.insert(id.clone())) {
            let client = self.client.clone();
            let inquiry =
                async move { Answer::Ticket { user: client.get_user(&uid).await.map(Box::new), uid, ticket_id } };
            self.inquiries.push(inquiry.boxed());
        }
    }

    pub fn session_ended(&mut self, cause: Error) {
        self.catch_up.session_ended();
        self.inbox.between_sessions();
        self.inbox.push(Event::Disconnected(cause));
    }

    pub fn message(&mut self, message: Message) {
        if message.to.is_empty() {
            self.tickets.note_user(&message.ticket_id, &message.from);
        }
        self.catch_up.arrived(message, Instant::now(), &mut self.inbox);
    }

    pub fn missed(&mut self) {
        self.catch_up.missed();
        self.search_if_due();
    }

    pub fn ticket(&mut self, ticket: Ticket) {
        self.tickets.learn(ticket, &mut self.inbox);
    }

    /// The application still has its [`Events`](crate::Events).
    pub fn has_events(&self) -> bool {
        self.has_events
    }

    /// Returns when an inquiry has ended, a message has waited long enough, or the application has taken an event or
    /// let go of them all. Safe to cancel.
    pub async fn progress(&mut self) {
        let deadline = self.catch_up.next_deadline();
        tokio::select! {
            has_events = self.inbox.progress(), if self.has_events => self.has_events = has_events,
            Some(answer) = self.inquiries.next() => self.handle_answer(answer),
            () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {
                self.catch_up.release(Instant::now(), &mut self.inbox);
            }
            else => std::future::pending().await,
        }
    }

    fn search_if_due(&mut self) {
        if let Some(after) = self.catch_up.take_search() {
            let (client, own_uid, tenures) = (self.client.clone(), self.own_uid.clone(), self.tickets.tenures());
            self.inquiries.push(Search { client, own_uid, after, tenures }.run().map(Answer::Search).boxed());
        }
    }

    fn handle_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Search(findings) => {
                self.catch_up.found(findings, &mut self.inbox);
                self.search_if_due();
            }
            Answer::Ticket { uid, ticket_id, user } => {
                self.doubted.remove(&ticket_id);
                match user.ok().and_then(|user| user.ticket) {
                    Some(latest) => self.ticket(latest),
                    None => self.tickets.vanished(&uid, &ticket_id, &mut self.inbox),
                }
            }
        }
    }
}
