//! The region's SQL records. Only the active ServiceCenter touches them, and it writes only from the outbox.

mod conversations;
mod database;
mod engineer_log;
mod export;
mod history;
mod messages;
mod migrations;
mod pool;
mod retention;
mod summaries;
mod tickets;
mod writer;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use deskwire_gateway::Duties;
use deskwire_outbox::Destination;
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{
    Conversation, Error, Export, ExportRequest, History, HistoryRequest, Ticket, TicketsRequest,
};
use tokio::time::timeout;

pub use database::DatabaseAddress;
use engineer_log::EngineerLog;
use migrations::Schema;
use pool::{Borrowed, Pool};
use writer::Writer;

/// Questions at the database at once. The writers have connections of their own.
const READERS: usize = 4;
/// How long a reader waits for what has been accepted to be written.
const CATCH_UP_TIME: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct RecordSettings {
    pub address: DatabaseAddress,
    /// The engineer log's. It must pass [`is_valid_table_name`], because it becomes part of statements.
    pub table: String,
    /// How often to ping a connection, so that the server does not close it as idle.
    pub keepalive: Duration,
    /// Whether messages are kept.
    pub history: bool,
    pub retention: Option<Duration>,
}

/// Short enough to leave room for the names of its indexes.
pub fn is_valid_table_name(name: &str) -> bool {
    (1..=48).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[derive(Clone, Copy)]
pub enum Reader<'a> {
    User(&'a str),
    Engineer(&'a str),
    Backend,
}

impl<'a> Reader<'a> {
    pub fn uid(self) -> &'a str {
        match self {
            Self::User(uid) | Self::Engineer(uid) => uid,
            Self::Backend => "",
        }
    }
}

pub struct Records {
    settings: RecordSettings,
    log: EngineerLog,
    writer: Writer,
    readers: Arc<Pool>,
}

impl Records {
    /// Connects to nothing until it is started or asked.
    pub fn new(settings: RecordSettings) -> Self {
        let pool = |size| Pool::new(settings.address.clone(), Schema::desk(), size);
        Self { log: EngineerLog::new(&settings), writer: Writer::new(pool(1)), readers: pool(READERS), settings }
    }

    pub fn start(&self, duties: &mut Duties) {
        for pool in [&self.log.pool, &self.writer.pool, &self.readers] {
            duties.spawn(pool.clone().keep_alive(self.settings.keepalive));
        }
        if let Some(retention) = self.settings.retention {
            duties.spawn(retention::enforce(self.readers.clone(), retention));
        }
        duties.work_for(self.log.clone());
        duties.work_for(self.writer.clone());
    }

    /// Waits until all that is in the outbox now has been written.
    pub async fn settled(&self) {
        let (log, history) = (self.log.progress(), self.writer.progress());
        tokio::join!(log.caught_up(), history.caught_up());
    }

    pub async fn history(&self, reader: Reader<'_>, request: HistoryRequest) -> Result<History, Error> {
        if !self.settings.history {
            return Err(ErrorCode::Forbidden.because("this server keeps no history"));
        }
        let query = history::Query::new(reader, &request)?;
        let (mut database, behind) = self.connect().await?;
        let page = query.run(&mut database).await;
        conclude(database, page).map(|page| History { behind, ..page })
    }

    /// `held` has the user and the id of each of the reader's tickets.
    pub async fn conversations(
        &self,
        reader: Reader<'_>,
        limit: usize,
        held: HashMap<String, String>,
    ) -> Result<Vec<Conversation>, Error> {
        let (mut database, _) = self.connect().await?;
        let conversations = summaries::list(&mut database, reader, limit, held).await;
        conclude(database, conversations)
    }

    pub async fn tickets(&self, request: TicketsRequest) -> Result<Vec<Ticket>, Error> {
        let before = cursor("before", &request.before)?;
        let (mut database, _) = self.connect().await?;
        let tickets = tickets::list(&mut database, &request, before).await;
        conclude(database, tickets)
    }

    pub async fn export(&self, ExportRequest { uid, after }: ExportRequest) -> Result<Export, Error> {
        let after = cursor("after", &after)?;
        self.settled().await;
        let sessions =
            if after.is_none() { self.log.sessions_of(&uid).await.map_err(unavailable)? } else { Vec::new() };
        let mut database = self.readers.borrow().await.map_err(unavailable)?;
        let export = export::gather(&mut database, &uid, after).await;
        conclude(database, export).map(|export| Export { sessions, ..export })
    }

    /// A reader sees all that has a receipt, unless this says that the writer is behind.
    async fn connect(&self) -> Result<(Borrowed<'_>, bool), Error> {
        let is_behind = timeout(CATCH_UP_TIME, self.writer.progress().caught_up()).await.is_err();
        Ok((self.readers.borrow().await.map_err(unavailable)?, is_behind))
    }
}

fn conclude<T>(database: Borrowed<'_>, outcome: sqlx::Result<T>) -> Result<T, Error> {
    outcome.inspect(|_| database.give_back()).map_err(|error| unavailable(error.into()))
}

fn unavailable(error: anyhow::Error) -> Error {
    tracing::debug!("cannot read the records: {error:#}");
    ErrorCode::Unavailable.because("the database cannot be read").retry_after(Duration::from_secs(1))
}

fn cursor(field: &str, text: &str) -> Result<Option<u64>, Error> {
    let number = (!text.is_empty()).then(|| text.parse()).transpose();
    number.map_err(|_| ErrorCode::BadRequest.because(format!("`{field}` is not a cursor that this server gave")))
}
