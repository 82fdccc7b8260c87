//! Gathers what the store, SQL and the event webhook hold of the desk, for the checks of tickets and history.

use std::collections::{BTreeMap, HashMap};

use deskwire_client::{Message, Ticket};
use prost::Message as _;
use redis::AsyncCommands;

use crate::faults::Destination;
use crate::faults::region::Region;

const MESSAGES: &str =
    "SELECT number, CAST(CONCAT_WS(' ', conversation, message_id, sender, recipient, ticket_id, text)
                        AS BINARY) FROM deskwire_messages ORDER BY number";
/// What stands before the message in a mailbox's entry.
const SEQ_DIGITS: usize = 16;

#[derive(Default)]
pub struct Records {
    /// The open tickets in the store.
    pub open: Vec<Ticket>,
    /// Each user in one of the store's queues, with its name.
    pub queued: Vec<(String, String)>,
    /// For the id of each message that the store still has, the account whose mailbox or waiting ticket it is with.
    pub waiting: HashMap<String, String>,
    /// The tickets in SQL, by id.
    pub tickets: BTreeMap<String, Ticket>,
    /// The messages in SQL, each with its conversation.
    pub history: Vec<(String, Message)>,
    /// For the id of each ticket, the changes that the webhook got.
    pub posted_changes: BTreeMap<String, Vec<Ticket>>,
    pub posted_messages: Vec<Message>,
}

impl Records {
    pub async fn gather(region: &Region) -> anyhow::Result<Self> {
        let mut records = Self::default();
        records.read_store(region).await?;
        records.read_sql(region).await?;
        for post in region.webhook(Destination::Events).accepted.lock().iter() {
            if post["type"] == "message" {
                records.posted_messages.push(serde_json::from_value(post["data"].clone())?);
            } else {
                let change: Ticket = serde_json::from_value(post["data"].clone())?;
                records.posted_changes.entry(change.ticket_id.clone()).or_default().push(change);
            }
        }
        Ok(records)
    }

    pub fn changes(&self, ticket_id: &str) -> &[Ticket] {
        self.posted_changes.get(ticket_id).map_or(&[], Vec::as_slice)
    }

    async fn read_store(&mut self, region: &Region) -> anyhow::Result<()> {
        let mut redis = region.redis().await?;
        for ticket in redis.hvals::<_, Vec<String>>("deskwire:tickets").await? {
            self.open.push(serde_json::from_str(&ticket)?);
        }
        for key in redis.keys::<_, Vec<String>>("deskwire:queue:*").await? {
            let uids: Vec<String> = redis.zrange(&key, 0, -1).await?;
            self.queued.extend(uids.into_iter().map(|uid| (uid, key.trim_start_matches("deskwire:queue:").into())));
        }
        for (prefix, skipped) in [("deskwire:held:", 0), ("off:", SEQ_DIGITS)] {
            for key in redis.keys::<_, Vec<String>>(format!("{prefix}*")).await? {
                for entry in redis.lrange::<_, Vec<Vec<u8>>>(&key, 0, -1).await? {
                    self.waiting.insert(Message::decode(&entry[skipped..])?.message_id, key[prefix.len()..].into());
                }
            }
        }
        Ok(())
    }

    async fn read_sql(&mut self, region: &Region) -> anyhow::Result<()> {
        let database = &mut region.database().await?;
        let tickets: Vec<Vec<u8>> =
            sqlx::query_scalar("SELECT record FROM deskwire_tickets").fetch_all(&mut *database).await?;
        for record in tickets {
            let ticket = Ticket::decode(&record[..])?;
            self.tickets.insert(ticket.ticket_id.clone(), ticket);
        }
        for (number, columns) in sqlx::query_as::<_, (i64, Vec<u8>)>(MESSAGES).fetch_all(database).await? {
            let columns = String::from_utf8(columns)?;
            let mut columns = columns.splitn(6, ' ').map(String::from);
            let [conversation, message_id, from, to, ticket_id, text] =
                std::array::from_fn(|_| columns.next().unwrap_or_default());
            let message = Message { seq: number as u64, message_id, from, to, ticket_id, text, ..Message::default() };
            self.history.push((conversation, message));
        }
        Ok(())
    }
}
