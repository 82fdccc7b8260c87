//! An account as a whole: looking at it, revoking it, exporting it and erasing it.

use std::time::Duration;

use deskwire_schemas::cluster::answer::Found;
use deskwire_schemas::cluster::notice::News;
use deskwire_schemas::cluster::question::About;
use deskwire_schemas::v1::{Empty, Error, Export, ExportRequest, ExportedFile, Ticket, User};
use deskwire_schemas::{ErrorCode, limits};
use deskwire_store::steps::Actor;
use deskwire_store::steps::account::{Belongings, Erase, EraseReceipts, GetUser, ReadBelongings, Revoke};
use deskwire_store::{Role, StoreError, answer};
use rand::distr::{Alphanumeric, SampleString};

use crate::Gateway;
use crate::attachments::link::{self, Purpose};

/// 190 bits from a secure generator, in letters and digits.
pub fn random_secret() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 32)
}

impl Gateway {
    /// Looks up a checked uid. Only a backend is shown push ids and invisible devices, and no user a ticket's note.
    pub fn get_user(
        &self,
        actor: Actor<'_>,
        uid: String,
        done: impl FnOnce(Result<User, StoreError>) + Send + 'static,
    ) {
        let (is_client, is_own) = (matches!(actor, Actor::Session(_)), actor.uid() == uid);
        let is_user = is_client && self.role == Role::User;
        self.store.submit(&GetUser { actor, uid: &uid.clone() }, move |user| {
            done(user.map(|mut user| {
                for device in user.devices.iter_mut().filter(|_| is_client) {
                    device.push_id.clear();
                    device.set_status(if is_own { device.status() } else { device.status().public() });
                }
                if is_client && !is_own {
                    user.set_status(user.status().public());
                }
                if is_user {
                    user.ticket = user.ticket.map(Ticket::for_user);
                }
                User { uid, ..user }
            }));
        });
    }

    /// Removes an account's tokens and push ids, and ends its sessions.
    pub async fn revoke(&self, uid: &str) -> Result<(), StoreError> {
        self.notify(self.store.run(&Revoke { uid }).await?, &News::Check(Empty {}));
        Ok(())
    }

    pub async fn export(&self, request: ExportRequest) -> Result<Export, Error> {
        limits::check_uid("uid", &request.uid)?;
        let (uid, is_first_part) = (request.uid.clone(), request.after.is_empty());
        // A guest's history and files outlive the account.
        let user = match answer(|done| self.get_user(Actor::BACKEND, uid.clone(), done)).await {
            Err(error) if error.code() == ErrorCode::NotFound => None,
            user => Some(user?),
        };
        let mut export = Export::default();
        if let Ok(asked) = self.ask_desk(Actor::BACKEND, About::Export(request))
            && let Found::Export(records) = asked.await?
        {
            export = records;
        }
        if is_first_part {
            let Belongings { key, attachments, messages } = self.store.run(&ReadBelongings { uid: &uid }).await?;
            let links = attachments.into_iter().map(|attachment| link::sign(&key, Purpose::Download, attachment));
            export.attachments =
                links.map(|link| ExportedFile { attachment: link.attachment, path: link.path }).collect();
            (export.user, export.waiting) = (user, messages);
            if export == Export::default() {
                return Err(ErrorCode::NotFound.because("nothing is stored under that uid"));
            }
        }
        Ok(export)
    }

    /// Succeeds only once nothing is left. After a failure it may be repeated.
    pub async fn erase(&self, uid: &str) -> Result<(), Error> {
        limits::check_uid("uid", uid)?;
        self.notify(self.store.run(&Erase { uid }).await?, &News::Check(Empty {}));
        self.desk.iter().for_each(|desk| desk.nudge());
        let mut cursor = self.store.run(&EraseReceipts { uid, cursor: "0" }).await?;
        while cursor != "0" {
            cursor = self.store.run(&EraseReceipts { uid, cursor: &cursor }).await?;
        }
        let unfinished = |cause: String| {
            ErrorCode::Unavailable
                .because(format!("the erasure is not complete yet: {cause}"))
                .retry_after(Duration::from_secs(1))
        };
        self.attachments.delete_files_of(uid).await.map_err(|error| unfinished(format!("{error:#}")))?;
        if let Ok(asked) = self.ask_desk(Actor::BACKEND, About::Settled(Empty {})) {
            asked.await.map_err(|error| unfinished(error.message))?;
        }
        Ok(())
    }
}
