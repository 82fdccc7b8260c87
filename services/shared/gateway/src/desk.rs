//! How a gateway reaches the support desk: the ServiceCenter, which assigns tickets and alone reads SQL.

use std::sync::Arc;

use deskwire_schemas::ErrorCode;
use deskwire_schemas::cluster::Question;
use deskwire_schemas::cluster::answer::Found;
use deskwire_schemas::cluster::question::About;
use deskwire_schemas::v1::{Error, Ticket};
use deskwire_store::steps::Actor;
use deskwire_store::{Role, Step, StoreError};
use futures_util::future::BoxFuture;

use crate::Gateway;

pub trait Desk: Send + Sync {
    /// Answers within 5 s, and never with `Found::Error`.
    fn ask(self: Arc<Self>, question: Question) -> BoxFuture<'static, Result<Found, Error>>;

    /// A ticket has changed in the store. Must be quick.
    fn nudge(&self);
}

/// For a `Found` of the wrong kind.
pub fn another_answer() -> Error {
    ErrorCode::Unavailable.because("the ServiceCenter answered another question")
}

impl Gateway {
    pub fn desk(&self) -> Result<Arc<dyn Desk>, Error> {
        self.desk.clone().ok_or_else(|| ErrorCode::Forbidden.because("there is no support desk when `mode` is \"im\""))
    }

    pub fn ask_desk(&self, asker: Actor<'_>, about: About) -> Result<BoxFuture<'static, Result<Found, Error>>, Error> {
        let (asker, is_engineer) = match asker {
            Actor::Session(badge) => (badge.uid.to_string(), self.role == Role::Engineer),
            Actor::Backend(_) => (String::new(), false),
        };
        Ok(self.desk()?.ask(Question { asker, is_engineer, about: Some(about) }))
    }
}

impl dyn Desk {
    /// Runs a step that changes a ticket. The desk then tells everyone whom it concerns.
    pub fn change_ticket(
        self: Arc<Self>,
        gateway: &Gateway,
        step: &impl Step<Output = Ticket>,
        done: impl FnOnce(Result<Ticket, StoreError>) + Send + 'static,
    ) {
        gateway.store.submit(step, move |ticket| done(ticket.inspect(|_| self.nudge())));
    }
}
