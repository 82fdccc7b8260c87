//! The table of readers: who takes part in each conversation, when it was last active, and how far they have read.

use std::collections::HashMap;

use deskwire_store::steps::outbox::Way;

use super::Reader;
use super::database::{Database, Value, text};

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

/// A conversation, a reader, `active_at` and `read_at`.
type ReaderRow = (Vec<u8>, Vec<u8>, i64, i64);

pub struct Markers {
    pub conversation: String,
    pub active_at: u64,
    pub read_at: u64,
    pub partner_read_at: u64,
}

impl Markers {
    /// For a user's conversation, or the one that an engineer has with a colleague or a backend of that name.
    pub async fn find(database: &mut Database, reader: Reader<'_>, uid: &str) -> sqlx::Result<Self> {
        Ok(Self::find_each(database, reader, &[uid]).await?.remove(0))
    }

    pub async fn find_each(database: &mut Database, reader: Reader<'_>, uids: &[&str]) -> sqlx::Result<Vec<Self>> {
        let pair =
            |uid| if let Reader::Engineer(own) = reader { Way::Pair.conversation(own, uid) } else { String::new() };
        let pairs: Vec<_> = uids.iter().copied().map(pair).collect();
        let names: Vec<Value> = uids.iter().copied().chain(pairs.iter().map(String::as_str)).map(Value::from).collect();
        let sql = format!(
            "SELECT conversation, reader, active_at, read_at FROM deskwire_readers WHERE conversation IN ({})",
            vec!["?"; names.len()].join(", "),
        );
        let rows = database.rows(&sql, &names).await?;
        Ok(uids.iter().zip(pairs).map(|(uid, pair)| Self::among(&rows, reader, uid, pair)).collect())
    }

    fn among(rows: &[ReaderRow], reader: Reader<'_>, uid: &str, pair: String) -> Self {
        let is_pair = rows.iter().any(|(name, _, active_at, _)| name == pair.as_bytes() && *active_at > 0)
            && !rows.iter().any(|(name, ..)| name == uid.as_bytes());
        let conversation = if is_pair { pair } else { uid.into() };
        // To a user, the other side is whichever engineer has read furthest.
        let is_user = matches!(reader, Reader::User(_));
        let partners = rows
            .iter()
            .filter(|(name, other, ..)| name == conversation.as_bytes() && (other == uid.as_bytes()) != is_user);
        let partner_read_at = partners.map(|&(.., read_at)| read_at as u64).max().unwrap_or(0);
        let own = rows.iter().find(|(name, uid, ..)| name == conversation.as_bytes() && uid == reader.uid().as_bytes());
        let (active_at, read_at) = own.map_or((0, 0), |&(.., active_at, read_at)| (active_at as u64, read_at as u64));
        Self { conversation, active_at, read_at, partner_read_at }
    }
}
