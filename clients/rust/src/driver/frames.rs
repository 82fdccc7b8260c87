//! Where each frame from the server goes.

use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{ListEngineers, ServerFrame};
use tokio::time::Instant;

use super::Driver;
use crate::{Error, Event};

impl Driver {
    /// Fails if the frame ends the session.
    pub(super) fn handle_frame(&mut self, frame: ServerFrame) -> Result<(), Error> {
        match frame.body {
            Some(Body::Message(message)) => self.intake.message(message),
            Some(Body::Missed(_)) => self.intake.missed(),
            Some(Body::Sent(copy)) => self.intake.inbox.push(Event::Sent(copy)),
            Some(Body::Read(read)) => self.intake.inbox.push(Event::Read(read)),
            Some(Body::Ticket(ticket)) => {
                // A reply is news too, and may be the only one that arrives.
                self.intake.ticket(*ticket.clone());
                self.requests.settle(frame.id, Ok(Body::Ticket(ticket)), Instant::now());
            }
            Some(Body::Signal(signal)) => self.intake.inbox.push(Event::Signal(signal)),
            Some(Body::OtherLogin(login)) => self.intake.inbox.push(Event::OtherLogin(login)),
            Some(Body::Engineer(engineer)) => self.intake.inbox.push(Event::Engineer(engineer)),
            Some(Body::Probe(_)) => self.is_probed = true,
            Some(Body::Goodbye(goodbye)) => return Err(goodbye.into()),
            Some(Body::Error(refusal)) => match refusal.into() {
                Error::Kicked => return Err(Error::Kicked),
                // An error with no id comes before a close, or is about an ack, which the next one makes up for.
                error => self.requests.settle(frame.id, Err(error), Instant::now()),
            },
            Some(reply) => return self.handle_reply(frame.id, reply),
            // A kind of frame from a later release.
            None => self.requests.settle(frame.id, Err(Error::UnexpectedReply), Instant::now()),
        }
        Ok(())
    }

    fn handle_reply(&mut self, id: u32, reply: Body) -> Result<(), Error> {
        let request = self.requests.on_wire(id);
        let logged_out = matches!(request, Some(Request::Logout(_)));
        if let (Some(Request::ListEngineers(ListEngineers { watch: true })), Body::Engineers(roster)) =
            (request, &reply)
        {
            self.intake.inbox.push(Event::Roster(roster.engineers.clone()));
        }
        self.requests.settle(id, Ok(reply), Instant::now());
        if logged_out { Err(Error::Closed) } else { Ok(()) }
    }
}
