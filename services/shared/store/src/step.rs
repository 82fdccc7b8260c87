//! What a step is: arguments in, a reply out.

use std::str::{FromStr, Split};
use std::time::Duration;

use bytes::Bytes;
use deskwire_schemas::v1::Error;
use deskwire_schemas::{ErrorCode, GoodbyeReason};
use redis::Value;
use serde::de::DeserializeOwned;

/// A typed call to one file of `lua/steps`.
pub trait Step {
    type Output: FromReply;
    const NAME: &'static str;

    fn write(&self, args: &mut Args);

    /// The store's work, where accepting a message is about 1.
    fn cost(&self) -> usize {
        1
    }
}

pub trait FromReply: Sized + Send + 'static {
    /// `None` if the reply is not what the script promises.
    fn read(reply: &mut Reply<'_>) -> Option<Self>;
}

impl FromReply for () {
    fn read(_: &mut Reply<'_>) -> Option<()> {
        Some(())
    }
}

impl FromReply for bool {
    fn read(reply: &mut Reply<'_>) -> Option<bool> {
        Some(reply.words.next()? == "1")
    }
}

impl FromReply for String {
    fn read(reply: &mut Reply<'_>) -> Option<Self> {
        reply.next()
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// The step may or may not have run.
    #[error("{0}")]
    Unreachable(&'static str),
    /// Any other reason to try again later.
    #[error("{0}")]
    Unavailable(&'static str),
    /// The step did not run, because the node's lease has lapsed.
    #[error("this node is rejoining the cluster")]
    Fenced,
    /// The step did not run, because its session is over.
    #[error("the session has ended: {}", .0.as_str())]
    Ended(GoodbyeReason),
    #[error(transparent)]
    Refused(Error),
}

impl StoreError {
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::Refused(refusal) => refusal.kind().unwrap_or(ErrorCode::Unavailable),
            Self::Ended(_) => ErrorCode::Kicked,
            Self::Unreachable(_) | Self::Unavailable(_) | Self::Fenced => ErrorCode::Unavailable,
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        let answer = match error {
            StoreError::Refused(refusal) => refusal,
            error => error.code().because(error.to_string()),
        };
        if answer.kind() != Some(ErrorCode::Unavailable) {
            return answer;
        }
        // Spread out, so that everyone who was refused does not return together.
        answer.retry_after(Duration::from_millis(rand::random_range(500..1500)))
    }
}

/// A script's arguments, end to end in one buffer.
#[derive(Default)]
pub struct Args {
    data: Vec<u8>,
    ends: Vec<usize>,
}

impl Args {
    pub fn bytes(&mut self, arg: impl AsRef<[u8]>) -> &mut Self {
        self.data.extend_from_slice(arg.as_ref());
        self.ends.push(self.data.len());
        self
    }

    pub fn number(&mut self, arg: impl itoa::Integer) -> &mut Self {
        self.bytes(itoa::Buffer::new().format(arg))
    }

    pub fn flag(&mut self, arg: bool) -> &mut Self {
        self.bytes(if arg { "1" } else { "0" })
    }

    /// For text of a client's choosing that the script keeps between separators.
    pub fn hex(&mut self, arg: &str) -> &mut Self {
        self.data.extend(
            arg.bytes().flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| b"0123456789abcdef"[usize::from(digit)]),
        );
        self.bytes([])
    }

    pub fn json(&mut self, arg: &impl serde::Serialize) -> &mut Self {
        serde_json::to_writer(&mut self.data, arg).expect("our own types have a JSON form");
        self.bytes([])
    }

    /// Empty for `None`.
    pub fn message(&mut self, arg: Option<&impl prost::Message>) -> &mut Self {
        if let Some(arg) = arg {
            arg.encode_raw(&mut self.data);
        }
        self.bytes([])
    }

    /// Appends the step's name with the count of its arguments behind it, as one character from `0` up, and then those.
    pub(crate) fn step<S: Step>(&mut self, step: &S) {
        self.data.extend_from_slice(S::NAME.as_bytes());
        self.bytes("0");
        let (count_at, before) = (self.data.len() - 1, self.count());
        step.write(self);
        self.data[count_at] += (self.count() - before) as u8;
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.data[std::mem::replace(start, end)..end]))
    }

    pub(crate) fn count(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn size(&self) -> usize {
        self.data.len()
    }
}

/// What follows `ok` in a step's reply.
pub struct Reply<'a> {
    pub words: Split<'a, char>,
    values: std::vec::IntoIter<Value>,
}

impl Reply<'_> {
    pub fn next<T: FromStr>(&mut self) -> Option<T> {
        self.words.next()?.parse().ok()
    }

    pub fn blobs(&mut self) -> impl Iterator<Item = Bytes> {
        self.values.by_ref().filter_map(into_bytes).map(Bytes::from)
    }

    /// The next value, which is JSON or empty.
    pub fn json<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_slice(&self.blobs().next()?).ok()
    }
}

pub(crate) fn into_bytes(value: Value) -> Option<Vec<u8>> {
    match value {
        Value::BulkString(bytes) => Some(bytes),
        _ => None,
    }
}

pub(crate) fn read_reply<S: Step>(value: Value) -> Result<S::Output, StoreError> {
    let (line, values) = match value {
        Value::Array(values) => {
            let mut values = values.into_iter();
            (values.next(), values)
        }
        line => (Some(line), Default::default()),
    };
    let line = line.and_then(into_bytes).unwrap_or_default();
    let line = str::from_utf8(&line).unwrap_or_default();
    let mut words = line.split(' ');
    let outcome = match words.next() {
        Some("ok") => S::Output::read(&mut Reply { words, values }).map(Ok),
        Some("fenced") => Some(Err(StoreError::Fenced)),
        Some("restoring") => Some(Err(StoreError::Unavailable("the session is being restored"))),
        Some("ended") if line.ends_with("revoked") => Some(Err(StoreError::Ended(GoodbyeReason::Revoked))),
        Some("ended") => Some(Err(StoreError::Ended(GoodbyeReason::Kicked))),
        Some("refused") => words
            .next()
            .and_then(ErrorCode::from_name)
            .map(|code| Err(StoreError::Refused(code.because(words.collect::<Vec<_>>().join(" "))))),
        _ => None,
    };
    outcome.unwrap_or_else(|| {
        tracing::error!(step = S::NAME, reply = line, "a store step failed");
        Err(StoreError::Unavailable("the store could not do that; the server's log says why"))
    })
}
