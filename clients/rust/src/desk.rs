//! Requests about tickets, history, read markers and accounts.

use deskwire_schemas::limits;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{
    CloseTicket, Conversations, GetUser, ListConversations, ListTickets, MarkRead, RateTicket, RequestHelp, Transfer,
};

use crate::{Client, Conversation, Draft, Error, History, HistoryRequest, Receipt, Ticket, Tickets, User};

/// A close or a transfer keeps its place among the sends to the ticket's other side.
///
/// A change of a ticket that is repeated after a lost reply finds its own work done: a transfer is then refused with
/// `forbidden`, and a close with `not_found`. [`Event::Ticket`](crate::Event::Ticket) tells the outcome either way.
impl Client {
    /// Writes to this user's ticket, which opens one if there is none. No engineer need be online.
    pub async fn send_to_ticket(&self, text: impl Into<String>) -> Result<Receipt, Error> {
        self.enqueue(Draft::for_ticket(text)).await?.await
    }

    /// Opens this user's ticket in `queue`, or returns the one that is open. The default queue is `""`.
    pub async fn request_help(&self, queue: impl Into<String>, topic: impl Into<String>) -> Result<Ticket, Error> {
        let request = RequestHelp { queue: queue.into(), topic: topic.into() };
        request.check()?;
        self.change_ticket(Request::RequestHelp(request)).await
    }

    /// Hands this engineer's ticket to a connected colleague, however many they hold. The user is not shown the note.
    pub async fn transfer_to_engineer(&self, ticket_id: &str, engineer: &str, note: &str) -> Result<Ticket, Error> {
        limits::check_uid("engineer", engineer)?;
        self.transfer(ticket_id, note, Transfer { to: engineer.into(), ..Transfer::default() }).await
    }

    /// Puts this engineer's ticket in a queue. The user is not shown the note.
    pub async fn transfer_to_queue(&self, ticket_id: &str, queue: &str, note: &str) -> Result<Ticket, Error> {
        self.transfer(ticket_id, note, Transfer { queue: queue.into(), ..Transfer::default() }).await
    }

    /// Closes a ticket, as its user or its engineer. If it is waiting, its messages go to no engineer.
    pub async fn close_ticket(&self, ticket_id: &str) -> Result<Ticket, Error> {
        limits::check_id("ticket_id", ticket_id)?;
        self.change_ticket(Request::CloseTicket(CloseTicket { ticket_id: ticket_id.into() })).await
    }

    /// Gives this user's assigned or last closed ticket 1 to 5 stars.
    pub async fn rate_ticket(&self, ticket_id: &str, stars: u32) -> Result<Ticket, Error> {
        let rating = RateTicket { ticket_id: ticket_id.into(), stars };
        rating.check()?;
        self.change_ticket(Request::RateTicket(rating)).await
    }

    /// For an engineer their own tickets, then up to `limit` that wait in their queues. For a user their latest.
    pub async fn list_tickets(&self, limit: u32) -> Result<Tickets, Error> {
        match self.request(Request::ListTickets(ListTickets { limit })).await? {
            Body::Tickets(tickets) => Ok(tickets),
            _ => Err(Error::UnexpectedReply),
        }
    }

    /// A page of a conversation or of a search. The default request gives a user their newest.
    pub async fn history(&self, request: HistoryRequest) -> Result<History, Error> {
        request.check()?;
        match self.request(Request::History(request)).await? {
            Body::History(page) => Ok(page),
            _ => Err(Error::UnexpectedReply),
        }
    }

    /// Up to `limit` conversations with their unread counts, the most recently active first.
    pub async fn list_conversations(&self, limit: u32) -> Result<Vec<Conversation>, Error> {
        Ok(self.conversations(limit).await?.conversations)
    }

    /// Marks the conversation with `uid` as read up to the message of this `sent_at`. A user may leave `uid` empty.
    pub async fn mark_read(&self, uid: &str, sent_at: u64) -> Result<(), Error> {
        limits::check_uid_if_any("uid", uid)?;
        self.request(Request::MarkRead(MarkRead { uid: uid.into(), sent_at })).await.map(drop)
    }

    /// An account's profile, devices and latest ticket. An empty `uid` is this account, the only one a user may see.
    pub async fn get_user(&self, uid: &str) -> Result<User, Error> {
        limits::check_uid_if_any("uid", uid)?;
        match self.request(Request::GetUser(GetUser { uid: uid.into() })).await? {
            Body::User(user) => Ok(*user),
            _ => Err(Error::UnexpectedReply),
        }
    }

    pub(crate) async fn conversations(&self, limit: u32) -> Result<Conversations, Error> {
        match self.request(Request::ListConversations(ListConversations { limit })).await? {
            Body::Conversations(list) => Ok(list),
            _ => Err(Error::UnexpectedReply),
        }
    }

    async fn transfer(&self, ticket_id: &str, note: &str, destination: Transfer) -> Result<Ticket, Error> {
        let transfer = Transfer { ticket_id: ticket_id.into(), note: note.into(), ..destination };
        transfer.check()?;
        self.change_ticket(Request::Transfer(transfer)).await
    }

    async fn change_ticket(&self, request: Request) -> Result<Ticket, Error> {
        match self.request(request).await? {
            Body::Ticket(ticket) => Ok(*ticket),
            _ => Err(Error::UnexpectedReply),
        }
    }
}
