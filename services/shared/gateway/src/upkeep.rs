//! Heals what the bus or the store lost. Either way, the cure is to have sessions reconcile.

use std::sync::Arc;
use std::time::Duration;

use deskwire_store::steps::node::{Note, Sweep};
use deskwire_store::steps::session::Close;
use deskwire_store::{Role, StoreError, answer};
use tokio::sync::{Notify, Semaphore};
use tokio::time::sleep;

use crate::inbox::Event;
use crate::{Gateway, tally};

/// The two together make a second.
const NOTES_INTERVAL: Duration = Duration::from_millis(800);
/// Lets the bus bring what is merely on its way, so that it is not fetched as well.
const BUS_HEAD_START: Duration = Duration::from_millis(200);
/// Sessions being restored at once. Clients' own requests queue behind no more than these.
const RESTORED_AT_ONCE: u32 = 256;

impl Gateway {
    pub(crate) async fn follow_notes(self: Arc<Self>) {
        loop {
            sleep(NOTES_INTERVAL).await;
            // If the reply is lost the node rejoins, and then every session reconciles.
            let Ok(notes) = self.store.run(&tally::take()).await else { continue };
            self.repeat_closes();
            sleep(BUS_HEAD_START).await;
            for (session, Note { newest, check }) in notes {
                let event = if check { Event::Check(None) } else { Event::Expect(newest) };
                self.sessions.with(session, |inbox| inbox.push(event));
            }
        }
    }

    pub(crate) async fn restore_sessions(self: Arc<Self>, rejoined: Arc<Notify>) {
        let pace = Arc::new(Semaphore::new(RESTORED_AT_ONCE as usize));
        loop {
            self.sweep().await;
            rejoined.notified().await;
            self.repeat_closes();
            for session in self.sessions.ids() {
                let permit = pace.clone().acquire_owned().await.ok();
                self.sessions.with(session, |inbox| inbox.push(Event::Check(permit)));
            }
            drop(pace.acquire_many(RESTORED_AT_ONCE).await);
        }
    }

    /// Every true session is in the store by now, so the records of any other engineer's are closed.
    async fn sweep(&self) {
        // Any other failure makes the node rejoin, which brings it here again.
        while self.role == Role::Engineer && self.store.run(&Sweep).await.is_err() && self.store.is_reachable() {
            sleep(NOTES_INTERVAL).await;
        }
    }

    /// Tells the store that a session has ended, as often as it takes. Gives the outcome of the first attempt.
    pub(crate) fn close(self: &Arc<Self>, close: Close) -> impl Future<Output = Result<(), StoreError>> + use<> {
        let gateway = self.clone();
        answer(|done| {
            self.store.submit(&close.clone(), move |result| {
                if result.is_err() {
                    gateway.unclosed.lock().push(close);
                }
                done(result);
            });
        })
    }

    pub(crate) fn repeat_closes(self: &Arc<Self>) {
        let unclosed = std::mem::take(&mut *self.unclosed.lock());
        unclosed.into_iter().for_each(|close| drop(self.close(close)));
    }
}
