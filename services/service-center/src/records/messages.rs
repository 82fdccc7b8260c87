//! The table of messages. `rest` holds a protobuf `Message` of the fields that have no column.

use deskwire_schemas::v1::Message;
use prost::Message as _;

use super::database::{Database, Value};

/// Rows read at once. A message may be 64 KiB, so a page's size is watched as it grows.
const FIRST_READ: usize = 64;
const COLUMNS: &str = "number, message_id, sender, recipient, ticket_id, sent_at, text, rest";

type Text = Vec<u8>;
type Columns = (i64, Text, Text, Text, Text, i64, Text, Vec<u8>);

/// Each with its conversation. One that is there already is left as it is.
pub async fn insert(database: &mut Database, messages: &[(String, Message)]) -> sqlx::Result<()> {
    let rests: Vec<_> = messages.iter().map(|(_, message)| rest(message).encode_to_vec()).collect();
    let rows = messages.iter().zip(&rests).map(|((conversation, message), rest)| {
        let Message { seq, message_id, from, to, ticket_id, sent_at, text, .. } = message;
        let [conversation, message_id, from, to, ticket_id, text] =
            [conversation, message_id, from, to, ticket_id, text]
                // MySQL would look at each character of a text twice. It stores bytes as they are, once they prove valid.
                .map(|text| database.either(Value::Bytes(text.as_bytes()), Value::from(&**text)));
        [conversation, (*seq).into(), message_id, from, to, ticket_id, (*sent_at).into(), text, Value::Bytes(rest)]
    });
    let rows: Vec<_> = rows.collect();
    let insert = database.either("INSERT IGNORE", "INSERT OR IGNORE");
    database.insert(&format!("{insert} INTO deskwire_messages (conversation, {COLUMNS})"), &rows, "").await
}

fn rest(Message { client_id, content_type, data, attachment, .. }: &Message) -> Message {
    let (client_id, content_type) = (client_id.clone(), content_type.clone());
    Message { client_id, content_type, data: data.clone(), attachment: attachment.clone(), ..Default::default() }
}

/// Which messages to read, and from which end.
pub struct Selection<'a> {
    /// SQL, with a `?` for each of `values`.
    pub condition: String,
    pub values: Vec<Value<'a>>,
    /// Only numbers between these two.
    pub after: u64,
    pub before: u64,
    pub oldest_first: bool,
}

impl<'a> Selection<'a> {
    pub fn newest_of(conversation: &'a str) -> Self {
        let (condition, values) = ("conversation = ?".into(), vec![conversation.into()]);
        Self { condition, values, after: 0, before: u64::MAX, oldest_first: false }
    }

    /// Reads until it has `limit` messages or `most_bytes`, and says whether there are more.
    pub async fn read(
        mut self,
        database: &mut Database,
        limit: usize,
        most_bytes: usize,
    ) -> sqlx::Result<(Vec<Message>, bool)> {
        let sql = format!(
            "SELECT {COLUMNS} FROM deskwire_messages WHERE {} AND number > ? AND number < ? ORDER BY number {} LIMIT ?",
            self.condition,
            if self.oldest_first { "ASC" } else { "DESC" },
        );
        let (mut messages, mut bytes) = (Vec::new(), 0);
        loop {
            let wanted = (limit - messages.len()).saturating_add(1).min((2 * messages.len()).clamp(FIRST_READ, 512));
            let values = [&self.values[..], &[self.after.into(), self.before.into(), (wanted as u64).into()]].concat();
            let rows: Vec<Columns> = database.rows(&sql, &values).await?;
            let is_last = rows.len() < wanted;
            for message in rows.into_iter().map(message) {
                if messages.len() == limit || bytes >= most_bytes {
                    return Ok((messages, true));
                }
                bytes += message.encoded_len();
                *(if self.oldest_first { &mut self.after } else { &mut self.before }) = message.seq;
                messages.push(message);
            }
            if is_last {
                return Ok((messages, false));
            }
        }
    }
}

fn message((number, message_id, from, to, ticket_id, sent_at, text, rest): Columns) -> Message {
    let [message_id, from, to, ticket_id, text] = [message_id, from, to, ticket_id, text].map(super::database::text);
    let rest = Message::decode(&rest[..]).unwrap_or_default();
    Message { seq: number as u64, message_id, from, to, ticket_id, sent_at: sent_at as u64, text, ..rest }
}
