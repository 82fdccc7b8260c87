//! The table of readers: who takes part in each conversation, when it was last active, and how far they have read.

use std::collections::HashMap;

use deskwire_schemas::v1::Conversation;
use deskwire_store::steps::outbox::Way;

use super::Reader;
use super::database::{Database, Value, text};
use super::messages::Selection;

/// A conversation and a reader.
pub type Key = (String, String);

#[derive(Clone, Copy, Default)]
pub struct Times {
    pub active_at: u64,
    pub read_at: u64,
}

/// Neither time ever moves back.
pub async fn advance(database: &mut Database, readers: &HashMap<Key, Times>) -> sqlx::Result<()> {
    let rows = readers.iter().map(|((conversation, reader), times)| -> [Value; 4] {
        [(&**conversation).into(), (&**reader).into(), times.active_at.into(), times.read_at.into()]
    });
    let tail = database.either(
        "ON DUPLICATE KEY UPDATE
            active_at = GREATEST(active_at, VALUES(active_at)), read_at = GREATEST(read_at, VALUES(read_at))",
        "ON CONFLICT DO UPDATE SET
            active_at = max(active_at, excluded.active_at), read_at = max(read_at, excluded.read_at)",
    );
    let rows: Vec<_> = rows.collect();
    database.insert("INSERT INTO deskwire_readers (conversation, reader, active_at, read_at)", &rows, tail).await
}

/// The account's own conversation, and those that it has as one of a pair.
pub async fn belonging_to(database: &mut Database, uid: &str) -> sqlx::Result<Vec<String>> {
    let sql = "SELECT conversation FROM deskwire_readers WHERE reader = ? AND INSTR(conversation, ':') > 0";
    let pairs: Vec<(Vec<u8>,)> = database.rows(sql, &[uid.into()]).await?;
    Ok(pairs.into_iter().map(|(name,)| text(name)).chain([uid.into()]).collect())
}

pub struct Markers {
    pub conversation: String,
    pub read_at: u64,
    pub partner_read_at: u64,
}

impl Markers {
    /// For a user's conversation, or the one that an engineer has with a colleague or a backend of that name.
    pub async fn find(database: &mut Database, reader: Reader<'_>, uid: &str) -> sqlx::Result<Self> {
        let pair = if let Reader::Engineer(own) = reader { Way::Pair.conversation(own, uid) } else { String::new() };
        let sql = "SELECT conversation, reader, active_at, read_at FROM deskwire_readers WHERE conversation IN (?, ?)";
        let rows: Vec<(Vec<u8>, Vec<u8>, i64, i64)> = database.rows(sql, &[uid.into(), (&*pair).into()]).await?;
        let is_pair = rows.iter().any(|(name, _, active_at, _)| name == pair.as_bytes() && *active_at > 0)
            && !rows.iter().any(|(name, ..)| name == uid.as_bytes());
        let conversation = if is_pair { pair } else { uid.into() };
        let latest = |counts: &dyn Fn(&[u8]) -> bool| {
            let rows = rows.iter().filter(|(name, reader, ..)| name == conversation.as_bytes() && counts(reader));
            rows.map(|&(.., read_at)| read_at as u64).max().unwrap_or(0)
        };
        // To a user, the other side is whichever engineer has read furthest.
        let is_user = matches!(reader, Reader::User(_));
        let partner_read_at = latest(&|other| (other == uid.as_bytes()) != is_user);
        Ok(Self { read_at: latest(&|other| other == reader.uid().as_bytes()), partner_read_at, conversation })
    }
}

/// `held` has the user and the id of each of the reader's tickets.
pub async fn list(
    database: &mut Database,
    reader: Reader<'_>,
    limit: usize,
    held: HashMap<String, String>,
) -> sqlx::Result<Vec<Conversation>> {
    let own = reader.uid();
    if let Reader::User(_) = reader {
        return Ok(vec![Conversation { uid: String::new(), ..summarize(database, reader, own.into(), None).await? }]);
    }
    let sql =
        "SELECT conversation FROM deskwire_readers WHERE reader = ? AND active_at > 0 ORDER BY active_at DESC LIMIT ?";
    let recent: Vec<(Vec<u8>,)> = database.rows(sql, &[own.into(), (limit as u64).into()]).await?;
    let partner = |name: String| name.split(':').find(|&uid| uid != own).unwrap_or(own).to_owned();
    let others = recent.into_iter().map(|(name,)| partner(text(name))).filter(|uid| !held.contains_key(uid));
    let uids: Vec<_> = held.keys().cloned().chain(others).take(limit.max(held.len())).collect();
    let mut conversations = Vec::new();
    for uid in uids {
        let ticket_id = held.get(&uid).map(String::as_str);
        conversations.push(summarize(database, reader, uid, ticket_id).await?);
    }
    conversations.sort_by_key(|conversation| std::cmp::Reverse(conversation.last.as_ref().map(|last| last.seq)));
    Ok(conversations)
}

async fn summarize(
    database: &mut Database,
    reader: Reader<'_>,
    uid: String,
    ticket_id: Option<&str>,
) -> sqlx::Result<Conversation> {
    let Markers { conversation, read_at, partner_read_at } = Markers::find(database, reader, &uid).await?;
    let last = Selection::newest_of(&conversation).read(database, 1, usize::MAX).await?.0.pop();
    let mut unread = None;
    if last.as_ref().is_some_and(|last| last.sent_at > read_at) {
        let sql = "SELECT count(*)
            FROM (SELECT recipient, ticket_id, sent_at FROM deskwire_messages
                  WHERE conversation = ? ORDER BY number DESC LIMIT 100) AS latest
            WHERE sent_at > ? AND (recipient = ? OR recipient = '' AND ticket_id = ?)";
        let values = [(&*conversation).into(), read_at.into(), reader.uid().into(), Value::Text(ticket_id)];
        unread = database.number(sql, &values).await?;
    }
    let unread = unread.unwrap_or(0) as u32;
    Ok(Conversation { uid, last, unread, read_at, partner_read_at, name: String::new() })
}
