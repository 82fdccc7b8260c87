//! A reader's list of conversations. Each statement covers many, so that a far database costs few round trips.

use std::cmp::Reverse;
use std::collections::HashMap;

use deskwire_schemas::v1::{Conversation, Message};

use super::Reader;
use super::conversations::Markers;
use super::database::{Database, Value, text};
use super::messages::Selection;

const AT_ONCE: usize = 50;

/// `held` has the user and the id of each of the reader's tickets.
pub async fn list(
    database: &mut Database,
    reader: Reader<'_>,
    limit: usize,
    held: HashMap<String, String>,
) -> sqlx::Result<Vec<Conversation>> {
    let own = reader.uid();
    if let Reader::User(_) = reader {
        let only = summarize(database, reader, &[own], &held).await?.remove(0);
        return Ok(vec![Conversation { uid: String::new(), ..only }]);
    }
    let sql =
        "SELECT conversation FROM deskwire_readers WHERE reader = ? AND active_at > 0 ORDER BY active_at DESC LIMIT ?";
    let recent: Vec<(Vec<u8>,)> = database.rows(sql, &[own.into(), (limit as u64).into()]).await?;
    let recent: Vec<_> = recent.into_iter().map(|(name,)| text(name)).collect();
    let partners = recent.iter().map(|name| name.split(':').find(|&uid| uid != own).unwrap_or(own));
    let others = partners.filter(|&uid| !held.contains_key(uid));
    let uids: Vec<_> = held.keys().map(String::as_str).chain(others).take(limit.max(held.len())).collect();
    let mut conversations = Vec::new();
    for uids in uids.chunks(AT_ONCE) {
        conversations.extend(summarize(database, reader, uids, &held).await?);
    }
    conversations.sort_by_key(|conversation| Reverse(conversation.last.as_ref().map(|last| last.seq)));
    Ok(conversations)
}

async fn summarize(
    database: &mut Database,
    reader: Reader<'_>,
    uids: &[&str],
    held: &HashMap<String, String>,
) -> sqlx::Result<Vec<Conversation>> {
    let markers = Markers::find_each(database, reader, uids).await?;
    let names: Vec<_> = markers.iter().map(|markers| Value::from(&*markers.conversation)).collect();
    let lasts = last_messages(database, uids, &names).await?;
    let summary = |((&uid, markers), last): ((&&str, &Markers), _)| {
        let Markers { active_at, read_at, partner_read_at, .. } = *markers;
        Conversation { uid: uid.into(), last, active_at, read_at, partner_read_at, ..Default::default() }
    };
    let mut conversations: Vec<_> = uids.iter().zip(&markers).zip(lasts).map(summary).collect();

    let has_news = |&at: &usize| conversations[at].last.as_ref().is_some_and(|last| last.sent_at > markers[at].read_at);
    let with_news: Vec<_> = (0..uids.len()).filter(has_news).collect();
    let unread = "SELECT count(*)
        FROM (SELECT recipient, ticket_id, sent_at FROM deskwire_messages
              WHERE conversation = ? ORDER BY number DESC LIMIT 100) AS latest
        WHERE sent_at > ? AND (recipient = ? OR recipient = '' AND ticket_id = ?)";
    let ticket_id = |at: usize| Value::Text(held.get(uids[at]).map(String::as_str));
    let values =
        with_news.iter().map(|&at| [names[at], markers[at].read_at.into(), reader.uid().into(), ticket_id(at)]);
    let values: Vec<_> = values.collect();
    for (&at, count) in with_news.iter().zip(number_for_each(database, unread, &values).await?) {
        conversations[at].unread = count as u32;
    }
    Ok(conversations)
}

/// `names` are those of the conversations with `uids`.
async fn last_messages(
    database: &mut Database,
    uids: &[&str],
    names: &[Value<'_>],
) -> sqlx::Result<Vec<Option<Message>>> {
    let newest = "SELECT max(number) FROM deskwire_messages WHERE conversation = ?";
    let numbers = number_for_each(database, newest, names.as_chunks::<1>().0).await?;
    let slots = vec!["?"; names.len()].join(", ");
    let selection = Selection {
        condition: format!("conversation IN ({slots}) AND number IN ({slots})"),
        values: names.iter().copied().chain(numbers.iter().copied().map(Value::from)).collect(),
        ..Selection::newest_of("")
    };
    let (messages, _) = selection.read(database, usize::MAX, usize::MAX).await?;
    let last = |(&uid, number): (&&str, u64)| {
        messages.iter().find(|message| message.seq == number && (message.from == uid || message.to == uid)).cloned()
    };
    Ok(uids.iter().zip(numbers).map(last).collect())
}

/// What `query` gives for each set of values, or 0, in one statement.
async fn number_for_each<const N: usize>(
    database: &mut Database,
    query: &str,
    values: &[[Value<'_>; N]],
) -> sqlx::Result<Vec<u64>> {
    if values.is_empty() {
        return Ok(Vec::new());
    }
    let parts: Vec<_> = (0..values.len()).map(|at| format!("SELECT {at}, coalesce(({query}), 0)")).collect();
    let mut rows: Vec<(i64, i64)> = database.rows(&parts.join(" UNION ALL "), values.as_flattened()).await?;
    rows.sort();
    Ok(rows.into_iter().map(|(_, number)| number as u64).collect())
}
