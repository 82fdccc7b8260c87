//! Writes messages, tickets and read markers from the outbox, a batch in a transaction. Doing jobs again in order
//! changes nothing.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use deskwire_outbox::{Attempt, Destination, Progress};
use deskwire_schemas::v1::{Message, Ticket};
use deskwire_store::steps::outbox::{Job, Queue, Record, Way};
use hashlink::LruCache;
use parking_lot::Mutex;

use super::conversations::{self, Key, Times};
use super::database::Database;
use super::pool::{self, Pool};
use super::{export, messages, tickets};

/// A reader's `active_at` only picks the recent conversations, so it is written no more often than this.
const ACTIVITY_STEP_MS: u64 = 30_000;
const ACTIVITY_REMEMBERED: usize = 65_536;

#[derive(Clone)]
pub struct Writer {
    pub pool: Arc<Pool>,
    progress: Progress,
    /// The `active_at` that was last written.
    activity: Arc<Mutex<LruCache<Key, u64>>>,
}

#[derive(Default)]
struct Batch {
    messages: Vec<(String, Message)>,
    tickets: Vec<Ticket>,
    readers: HashMap<Key, Times>,
}

impl Destination for Writer {
    const QUEUE: Queue = Queue::History;
    /// Each batch waits for a saturated store twice, and must hold all that is sent meanwhile.
    const BATCH: usize = 8192;
    const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
    const GIVE_UP_AFTER: Duration = Duration::MAX;

    async fn attempt(&self, jobs: &[Job]) -> Attempt {
        pool::attempt(self.write(jobs)).await
    }

    fn progress(&self) -> Progress {
        self.progress.clone()
    }
}

impl Writer {
    pub fn new(pool: Arc<Pool>) -> Self {
        Self { pool, progress: Progress::default(), activity: Mutex::new(LruCache::new(ACTIVITY_REMEMBERED)).into() }
    }

    async fn write(&self, jobs: &[Job]) -> anyhow::Result<()> {
        let mut database = self.pool.borrow().await?;
        let mut batch = Batch { messages: Vec::with_capacity(jobs.len()), ..Batch::default() };
        for job in jobs {
            match job.record().map(|record| (record.conversation(), record)) {
                Some((conversation, Record::Message(way, message))) => batch.add_message(conversation, way, message),
                Some((_, Record::Ticket(ticket))) => batch.add_ticket(ticket),
                Some((conversation, Record::Read { reader, sent_at, .. })) => {
                    let times = batch.readers.entry((conversation, reader)).or_default();
                    times.read_at = times.read_at.max(sent_at);
                }
                Some((_, Record::Erase { uid })) => {
                    self.commit(&mut database, std::mem::take(&mut batch)).await?;
                    self.activity.lock().clear();
                    export::erase(&mut database, &uid).await?;
                }
                None => tracing::error!(job = job.id, "skipped an entry of the history that cannot be read"),
            }
        }
        self.commit(&mut database, batch).await?;
        database.give_back();
        Ok(())
    }

    async fn commit(
        &self,
        database: &mut Database,
        Batch { messages, tickets, mut readers }: Batch,
    ) -> sqlx::Result<()> {
        readers.retain(|key, times| {
            let written = self.activity.lock().get(key).copied();
            times.read_at > 0 || written.is_none_or(|written| times.active_at >= written + ACTIVITY_STEP_MS)
        });
        database.begin().await?;
        messages::insert(database, &messages).await?;
        tickets::replace(database, &tickets).await?;
        conversations::advance(database, &readers).await?;
        database.commit().await?;
        let active = readers.into_iter().filter(|(_, times)| times.active_at > 0);
        self.activity.lock().extend(active.map(|(key, times)| (key, times.active_at)));
        Ok(())
    }
}

impl Batch {
    /// A user has only the one conversation, and so needs no row to find it by.
    fn add_message(&mut self, conversation: String, way: Way, message: Message) {
        let at_desk = [(&message.from, way != Way::FromUser), (&message.to, way != Way::ToUser)];
        for (reader, _) in at_desk.into_iter().filter(|(uid, is_at_desk)| *is_at_desk && !uid.is_empty()) {
            self.readers.entry((conversation.clone(), reader.clone())).or_default().active_at = message.sent_at;
        }
        self.messages.push((conversation, message));
    }

    /// A ticket's messages name no engineer, so this is what lists it for one who never answered.
    fn add_ticket(&mut self, ticket: Ticket) {
        if !ticket.engineer.is_empty() && ticket.change != "rated" {
            self.readers.entry((ticket.uid.clone(), ticket.engineer.clone())).or_default().active_at =
                ticket.changed_at;
        }
        self.tickets.push(ticket);
    }
}
