//! A client's dealings with the support desk. Requests that return no `Result` must succeed.

use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{
    Attachment, CloseTicket, Conversation, Download, Error, GetUser, History, HistoryRequest, Link, ListConversations,
    ListTickets, MarkRead, Message, RateTicket, Read, Receipt, RequestHelp, Send, Ticket, Tickets, Transfer, Upload,
    User,
};

use super::{Client, message_to};
use crate::eventually;

/// Tickets.
impl Client {
    pub async fn request_help(&mut self, queue: &str, topic: &str) -> Result<Ticket, Error> {
        self.change_ticket(Request::RequestHelp(RequestHelp { queue: queue.into(), topic: topic.into() })).await
    }

    /// To the engineer `to`, or if that is empty to `queue`.
    pub async fn transfer(&mut self, ticket_id: &str, to: &str, queue: &str, note: &str) -> Result<Ticket, Error> {
        let [ticket_id, to, queue, note] = [ticket_id, to, queue, note].map(String::from);
        self.change_ticket(Request::Transfer(Transfer { ticket_id, to, queue, note })).await
    }

    pub async fn close_ticket(&mut self, ticket_id: &str) -> Result<Ticket, Error> {
        self.change_ticket(Request::CloseTicket(CloseTicket { ticket_id: ticket_id.into() })).await
    }

    pub async fn rate_ticket(&mut self, ticket_id: &str, stars: u32) -> Result<Ticket, Error> {
        self.change_ticket(Request::RateTicket(RateTicket { ticket_id: ticket_id.into(), stars })).await
    }

    pub async fn list_tickets(&mut self, limit: u32) -> Result<Tickets, Error> {
        Ok(expect_body!(Tickets, self.ask(Request::ListTickets(ListTickets { limit })).await?))
    }

    /// The oldest ticket sent unasked that is `wanted`.
    pub async fn ticket_where(&mut self, what: &str, wanted: impl Fn(&Ticket) -> bool) -> Ticket {
        *expect_body!(Ticket, self.unasked(what, |body| matches!(body, Body::Ticket(ticket) if wanted(ticket))).await)
    }

    /// The oldest ticket sent unasked whose last change is this one.
    pub async fn ticket(&mut self, change: &str) -> Ticket {
        self.ticket_where(&format!("ticket that was {change}"), |ticket| ticket.change == change).await
    }

    async fn change_ticket(&mut self, request: Request) -> Result<Ticket, Error> {
        Ok(*expect_body!(Ticket, self.ask(request).await?))
    }
}

/// Conversations.
impl Client {
    /// The newest page, once the database has caught up.
    pub async fn history_of(&mut self, uid: &str) -> History {
        let (request, mut page) = (HistoryRequest { uid: uid.into(), ..HistoryRequest::default() }, History::default());
        eventually("the history has caught up", async || {
            page = self.history(request.clone()).await.expect("the history");
            !page.behind
        })
        .await;
        page
    }

    pub async fn history(&mut self, request: HistoryRequest) -> Result<History, Error> {
        Ok(expect_body!(History, self.ask(Request::History(request)).await?))
    }

    pub async fn conversations(&mut self) -> Vec<Conversation> {
        let reply = self.ask(Request::ListConversations(ListConversations::default())).await;
        expect_body!(Conversations, reply.expect("the conversations")).conversations
    }

    pub async fn mark_read(&mut self, uid: &str, sent_at: u64) -> Result<(), Error> {
        self.order(Request::MarkRead(MarkRead { uid: uid.into(), sent_at })).await
    }

    pub async fn get_user(&mut self, uid: &str) -> Result<User, Error> {
        Ok(*expect_body!(User, self.ask(Request::GetUser(GetUser { uid: uid.into() })).await?))
    }

    pub async fn next_read(&mut self) -> Read {
        next_unasked!(self, Read)
    }

    /// The next copy of what another device sent.
    pub async fn next_copy(&mut self) -> Message {
        next_unasked!(self, Sent)
    }
}

/// Attachments. The files themselves go through a `Center`.
impl Client {
    pub async fn upload_link(&mut self, upload: Upload) -> Result<Link, Error> {
        Ok(expect_body!(Link, self.ask(Request::Upload(upload)).await?))
    }

    pub async fn download_link(&mut self, Attachment { attachment_id, .. }: &Attachment) -> Result<Link, Error> {
        Ok(expect_body!(Link, self.ask(Request::Download(Download { attachment_id: attachment_id.clone() })).await?))
    }

    pub async fn send_attachment(&mut self, to: &str, attachment: &Attachment) -> Result<Receipt, Error> {
        self.submit(Send { attachment: Some(attachment.clone().into()), ..message_to(to, &attachment.name) }).await
    }
}
