//! Answers questions about history and tickets, for this node's clients and for the UserCenters.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use deskwire_bus::{Bus, subjects};
use deskwire_gateway::Desk;
use deskwire_schemas::cluster::answer::Found;
use deskwire_schemas::cluster::question::About;
use deskwire_schemas::cluster::{Answer, AnswerPart, DeskCall, Question};
use deskwire_schemas::v1::{Conversation, Conversations, Empty, Error, Tickets, TicketsRequest};
use deskwire_schemas::{ErrorCode, limits};
use deskwire_store::Store;
use deskwire_store::steps::account::ReadProfiles;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt};
use prost::Message;
use tokio::time::timeout;

use crate::records::{Reader, Records};
use crate::tickets::Dispatcher;

/// Leaves time for the way back within 5 s.
const ANSWER_TIME: Duration = Duration::from_secs(4);
/// More wait in the subscription.
const CALLS_AT_ONCE: usize = 256;
const PART_BYTES: usize = 512 * 1024;
/// A list for a client ends here, so that it fits in a frame.
const LIST_BYTES: usize = limits::FRAME * 3 / 4;
const PREVIEW_CHARACTERS: usize = 200;

pub struct LocalDesk {
    pub dispatcher: Arc<Dispatcher>,
    pub records: Records,
    pub store: Store,
}

impl Desk for LocalDesk {
    fn ask(self: Arc<Self>, question: Question) -> BoxFuture<'static, Result<Found, Error>> {
        Box::pin(async move {
            let too_slow = ErrorCode::Unavailable.because("the database is down or slow").retry_after(ANSWER_TIME / 4);
            timeout(ANSWER_TIME, self.answer(question)).await.unwrap_or(Err(too_slow))
        })
    }

    fn nudge(&self) {
        self.dispatcher.nudge();
    }
}

impl LocalDesk {
    pub async fn serve(self: Arc<Self>, bus: Bus) {
        let (calls, nudges) =
            (bus.subscribe(&subjects::desk_calls()).await, bus.subscribe(&subjects::desk_nudges()).await);
        let answering = calls.for_each_concurrent(CALLS_AT_ONCE, |call| self.clone().answer_call(&bus, call));
        let nudging = nudges.map(|_| self.nudge()).count();
        tokio::join!(answering.boxed(), nudging.boxed());
    }

    async fn answer_call(self: Arc<Self>, bus: &Bus, DeskCall { from, id, question }: DeskCall) {
        if !subjects::is_valid_name(&from) {
            return;
        }
        let found = self.ask(question.unwrap_or_default()).await.unwrap_or_else(Found::Error);
        let answer = Bytes::from(Answer { found: Some(found) }.encode_to_vec());
        for (offset, part) in (0..).step_by(PART_BYTES).zip(answer.chunks(PART_BYTES)) {
            let part = AnswerPart { id, offset, total: answer.len() as u32, bytes: answer.slice_ref(part) };
            bus.publish(&subjects::desk_answers(&from), &part).await;
        }
    }

    async fn answer(&self, Question { asker, is_engineer, about }: Question) -> Result<Found, Error> {
        let reader = match (&*asker, is_engineer) {
            ("", _) => Reader::Backend,
            (uid, true) => Reader::Engineer(uid),
            (uid, false) => Reader::User(uid),
        };
        let unknown = || ErrorCode::Unavailable.because("the ServiceCenter is too old for that; upgrade it");
        Ok(match about.ok_or_else(unknown)? {
            About::History(request) => Found::History(self.records.history(reader, request).await?),
            About::Conversations(request) => {
                Found::Conversations(self.conversations(reader, limits::page_size(request.limit)).await?)
            }
            About::OwnTickets(request) => Found::Tickets(self.overview(&asker, limits::page_size(request.limit)).await),
            About::Tickets(request) => Found::Tickets(self.tickets(request).await?),
            About::Export(request) => Found::Export(self.records.export(request).await?),
            About::Settled(_) => {
                tokio::join!(self.records.settled(), self.dispatcher.caught_up());
                Found::Settled(Empty {})
            }
        })
    }

    async fn overview(&self, engineer: &str, limit: usize) -> Tickets {
        self.dispatcher.caught_up().await;
        let Tickets { tickets, waiting } = self.dispatcher.board.lock().overview(engineer, limit);
        Tickets { tickets: fitting(tickets), waiting }
    }

    async fn conversations(&self, reader: Reader<'_>, limit: usize) -> Result<Conversations, Error> {
        self.dispatcher.caught_up().await;
        let held = {
            let board = self.dispatcher.board.lock();
            board.held_by(reader.uid()).map(|ticket| (ticket.uid.clone(), ticket.ticket_id.clone())).collect()
        };
        let mut conversations = self.records.conversations(reader, limit, held).await?;
        if let Reader::Engineer(_) = reader {
            let uids: Vec<_> = conversations.iter().map(|conversation| &*conversation.uid).collect();
            let profiles = self.store.run(&ReadProfiles { uids: &uids.join(" ") }).await?;
            for (conversation, mut profile) in conversations.iter_mut().zip(profiles) {
                conversation.name = profile.remove("name").unwrap_or_default();
            }
        }
        let listed = conversations.len();
        let conversations = fitting(conversations.into_iter().map(preview).collect());
        Ok(Conversations { more: conversations.len() < listed, conversations })
    }

    async fn tickets(&self, request: TicketsRequest) -> Result<Tickets, Error> {
        let mut tickets = self.records.tickets(request).await?;
        self.dispatcher.caught_up().await;
        let board = self.dispatcher.board.lock();
        let mut positions: HashMap<_, _> =
            tickets.iter_mut().map(|ticket| (ticket.ticket_id.as_str(), &mut ticket.position)).collect();
        for (ticket, position) in board.line.positions() {
            positions.remove(&*ticket.ticket_id).into_iter().for_each(|shown| *shown = position);
        }
        Ok(Tickets { tickets, waiting: board.line.len(None) as u32 })
    }
}

fn preview(mut conversation: Conversation) -> Conversation {
    let shorten = |text: &mut String| *text = text.chars().take(PREVIEW_CHARACTERS).collect();
    shorten(&mut conversation.name);
    if let Some(last) = &mut conversation.last {
        shorten(&mut last.text);
        last.data.clear();
    }
    conversation
}

fn fitting<T: Message>(entries: Vec<T>) -> Vec<T> {
    let mut bytes = 0;
    let fits = |entry: &T| {
        bytes += entry.encoded_len();
        bytes <= LIST_BYTES
    };
    entries.into_iter().take_while(fits).collect()
}
