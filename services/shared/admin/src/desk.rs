//! The calls of `/v1` that are about the support desk, and about accounts as a whole.

use deskwire_gateway::another_answer;
use deskwire_schemas::cluster::answer::Found;
use deskwire_schemas::cluster::question::About;
use deskwire_schemas::limits;
use deskwire_schemas::v1::{
    self, AccountRequest, Download, Empty, Error, Export, ExportRequest, History, HistoryRequest, Link,
    OpenTicketRequest, Ticket, Tickets, TicketsRequest, User,
};
use deskwire_store::steps::Actor;
use deskwire_store::steps::ticket::{CloseTicket, RequestHelp, Transfer};
use deskwire_store::{Step, answer};

use crate::api::Api;

impl Api {
    pub(crate) async fn user(self, AccountRequest { uid }: AccountRequest) -> Result<User, Error> {
        limits::check_uid("uid", &uid)?;
        Ok(answer(|done| self.gateway.get_user(Actor::BACKEND, uid, done)).await?)
    }

    pub(crate) async fn history(self, request: HistoryRequest) -> Result<History, Error> {
        request.check()?;
        match self.gateway.ask_desk(Actor::BACKEND, About::History(request))?.await? {
            Found::History(history) => Ok(history),
            _ => Err(another_answer()),
        }
    }

    pub(crate) async fn export(self, request: ExportRequest) -> Result<Export, Error> {
        self.gateway.export(request).await
    }

    pub(crate) async fn erase(self, AccountRequest { uid }: AccountRequest) -> Result<Empty, Error> {
        self.gateway.erase(&uid).await.map(|()| Empty {})
    }

    pub(crate) async fn attachment(self, Download { attachment_id }: Download) -> Result<Link, Error> {
        limits::check_id("attachment_id", &attachment_id)?;
        Ok(answer(|done| self.gateway.link_to(Actor::BACKEND, &attachment_id, done)).await?)
    }

    pub(crate) async fn tickets(self, request: TicketsRequest) -> Result<Tickets, Error> {
        match self.gateway.ask_desk(Actor::BACKEND, About::Tickets(request))?.await? {
            Found::Tickets(tickets) => Ok(tickets),
            _ => Err(another_answer()),
        }
    }

    pub(crate) async fn open_ticket(self, request: OpenTicketRequest) -> Result<Ticket, Error> {
        let OpenTicketRequest { uid, queue, topic } = request;
        let request = v1::RequestHelp { queue, topic };
        limits::check_uid("uid", &uid).and_then(|()| request.check())?;
        self.change_ticket(RequestHelp(Actor::Backend(&uid), &request)).await
    }

    pub(crate) async fn transfer(self, request: v1::Transfer) -> Result<Ticket, Error> {
        request.check()?;
        self.change_ticket(Transfer(Actor::BACKEND, &request)).await
    }

    pub(crate) async fn close_ticket(self, request: v1::CloseTicket) -> Result<Ticket, Error> {
        limits::check_id("ticket_id", &request.ticket_id)?;
        self.change_ticket(CloseTicket(Actor::BACKEND, &request)).await
    }

    async fn change_ticket(&self, step: impl Step<Output = Ticket>) -> Result<Ticket, Error> {
        let desk = self.gateway.desk()?;
        Ok(answer(|done| desk.change_ticket(&self.gateway, &step, done)).await?)
    }
}
