//! A session's requests about tickets, history, accounts and attachments.

use std::time::SystemTime;

use deskwire_schemas::cluster::answer::Found;
use deskwire_schemas::cluster::notice::News;
use deskwire_schemas::cluster::question::About;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{self, Error, HistoryRequest, ListTickets, Read, Ticket, Tickets};
use deskwire_schemas::{ErrorCode, limits, unix_ms};
use deskwire_store::steps::Actor;
use deskwire_store::steps::message::{MarkRead, Marked};
use deskwire_store::steps::ticket::{CloseTicket, RateTicket, RequestHelp, Transfer};
use deskwire_store::{Role, StoreError};

use super::Session;
use crate::another_answer;

/// Their replies are large, so a session has at most four questions to the desk under way.
const QUESTION_WEIGHT: usize = 64 * 1024;

impl Session {
    pub(super) fn request_help(&mut self, id: u32, request: v1::RequestHelp) -> Result<(), Error> {
        request.check()?;
        let (desk, done) = (self.gateway.desk()?, self.ticket_later(id));
        self.expect_ticket();
        desk.change_ticket(&self.gateway, &RequestHelp(self.actor(), &request), done);
        Ok(())
    }

    pub(super) fn transfer(&mut self, id: u32, request: v1::Transfer) -> Result<(), Error> {
        request.check()?;
        // What was acked before the transfer must not go along with the ticket.
        self.submit_waiting_ack();
        let (desk, done) = (self.gateway.desk()?, self.ticket_later(id));
        desk.change_ticket(&self.gateway, &Transfer(self.actor(), &request), done);
        Ok(())
    }

    pub(super) fn close_ticket(&mut self, id: u32, request: v1::CloseTicket) -> Result<(), Error> {
        limits::check_id("ticket_id", &request.ticket_id)?;
        let (desk, done) = (self.gateway.desk()?, self.ticket_later(id));
        desk.change_ticket(&self.gateway, &CloseTicket(self.actor(), &request), done);
        Ok(())
    }

    pub(super) fn rate_ticket(&mut self, id: u32, request: v1::RateTicket) -> Result<(), Error> {
        request.check()?;
        let (desk, done) = (self.gateway.desk()?, self.ticket_later(id));
        desk.change_ticket(&self.gateway, &RateTicket(&self.badge, &request), done);
        Ok(())
    }

    /// A user's comes from the store, so that it works while the ServiceCenter is down.
    pub(super) fn list_tickets(&mut self, id: u32, request: ListTickets) -> Result<(), Error> {
        if self.gateway.role == Role::Engineer {
            return self.ask_desk(id, About::OwnTickets(request));
        }
        self.gateway.desk()?;
        let answer = self.answer_later(id, 0);
        self.gateway.get_user(self.actor(), self.badge.uid.to_string(), |user| {
            answer(user.map(|user| Body::Tickets(Tickets { tickets: user.ticket.into_iter().collect(), waiting: 0 })));
        });
        Ok(())
    }

    pub(super) fn history(&mut self, id: u32, request: HistoryRequest) -> Result<(), Error> {
        request.check()?;
        if self.gateway.role == Role::User && !request.uid.is_empty() && request.uid != *self.badge.uid {
            return Err(ErrorCode::Forbidden.because("a user can read only their own history"));
        }
        self.ask_desk(id, About::History(request))
    }

    pub(super) fn ask_desk(&mut self, id: u32, about: About) -> Result<(), Error> {
        let (asked, answer) = (self.gateway.ask_desk(self.actor(), about)?, self.answer_later(id, QUESTION_WEIGHT));
        tokio::spawn(async move {
            answer(asked.await.map_err(StoreError::Refused).and_then(|found| match found {
                Found::History(history) => Ok(Body::History(history)),
                Found::Conversations(conversations) => Ok(Body::Conversations(conversations)),
                Found::Tickets(tickets) => Ok(Body::Tickets(tickets)),
                _ => Err(StoreError::Refused(another_answer())),
            }));
        });
        Ok(())
    }

    pub(super) fn mark_read(&mut self, id: u32, v1::MarkRead { uid, sent_at }: v1::MarkRead) -> Result<(), Error> {
        limits::check_uid_if_any("uid", &uid)?;
        self.gateway.desk()?;
        let sent_at = if sent_at == 0 { unix_ms(SystemTime::now()) } else { sent_at };
        let read = Read { reader: self.badge.uid.to_string(), uid: uid.clone(), sent_at };
        let (gateway, done) = (self.gateway.clone(), self.ok_later(id, 0));
        self.gateway.store.submit(&MarkRead { badge: &self.badge, uid: &uid, sent_at }, move |marked| {
            done(
                marked.map(|Marked { sent_at, routes }| gateway.notify(routes, &News::Read(Read { sent_at, ..read }))),
            );
        });
        Ok(())
    }

    pub(super) fn get_user(&mut self, id: u32, v1::GetUser { uid }: v1::GetUser) -> Result<(), Error> {
        limits::check_uid_if_any("uid", &uid)?;
        let uid = if uid.is_empty() { self.badge.uid.to_string() } else { uid };
        let answer = self.answer_later(id, limits::PROFILE);
        self.gateway.get_user(self.actor(), uid, |user| answer(user.map(|user| Body::User(user.into()))));
        Ok(())
    }

    pub(super) fn upload(&mut self, id: u32, request: v1::Upload) -> Result<(), Error> {
        self.gateway.attachments.check(&request)?;
        let answer = self.answer_later(id, 0);
        self.gateway.attachments.reserve(&self.badge, request, |link| answer(link.map(Body::Link)));
        Ok(())
    }

    pub(super) fn download(&mut self, id: u32, v1::Download { attachment_id }: v1::Download) -> Result<(), Error> {
        limits::check_id("attachment_id", &attachment_id)?;
        let answer = self.answer_later(id, 0);
        self.gateway.link_to(self.actor(), &attachment_id, |link| answer(link.map(Body::Link)));
        Ok(())
    }

    fn actor(&self) -> Actor<'_> {
        Actor::Session(&self.badge)
    }

    fn ticket_later(&mut self, id: u32) -> impl FnOnce(Result<Ticket, StoreError>) + use<> {
        let (answer, is_user) = (self.answer_later(id, limits::NOTE), self.gateway.role == Role::User);
        let shown = move |ticket: Ticket| if is_user { ticket.for_user() } else { ticket };
        move |ticket| answer(ticket.map(|ticket| Body::Ticket(shown(ticket).into())))
    }
}
