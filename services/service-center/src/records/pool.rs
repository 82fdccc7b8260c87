//! A few connections to the database, made when they are needed.
//!
//! Not sqlx's pool, which waits for ever on a link that hangs. Here a connection is put back only after a success, so
//! any fault or timeout ends in a new one.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use deskwire_outbox::Attempt;
use deskwire_store::steps::outbox::Outcome;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{sleep, timeout};

use super::database::{Database, DatabaseAddress};
use super::migrations::Schema;

/// A link that hangs for this long is replaced.
const TIMEOUT: Duration = Duration::from_secs(8);

/// Held by the one connection, of all pools, that may be making tables.
static MAKING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub struct Pool {
    address: DatabaseAddress,
    schema: Schema,
    idle: Mutex<Vec<Database>>,
    slots: Semaphore,
}

/// Dropping it closes the connection.
pub struct Borrowed<'a> {
    pool: &'a Pool,
    database: Database,
    _slot: SemaphorePermit<'a>,
}

impl Pool {
    pub fn new(address: DatabaseAddress, schema: Schema, size: usize) -> Arc<Self> {
        Arc::new(Self { address, schema, idle: Mutex::default(), slots: Semaphore::new(size) })
    }

    pub async fn borrow(&self) -> anyhow::Result<Borrowed<'_>> {
        let _slot = self.slots.acquire().await?;
        let database = timeout(TIMEOUT, self.connection()).await.ok().with_context(silence)??;
        Ok(Borrowed { pool: self, database, _slot })
    }

    async fn connection(&self) -> anyhow::Result<Database> {
        // The server may have restarted since a connection was put back.
        while let Some(mut database) = self.take_idle() {
            if database.ping().await.is_ok() {
                return Ok(database);
            }
        }
        // Connecting to SQLite may be what makes its file.
        let turn = if let DatabaseAddress::Sqlite(_) = self.address { Some(MAKING.lock().await) } else { None };
        let mut database = Database::connect(&self.address).await.context("cannot connect to the database")?;
        drop(turn);
        if !self.schema.is_current(&mut database).await {
            let _turn = MAKING.lock().await;
            self.schema.migrate(&mut database).await?;
        }
        Ok(database)
    }

    /// Keeps the server from closing the connections as idle.
    pub async fn keep_alive(self: Arc<Self>, interval: Duration) {
        loop {
            sleep(interval).await;
            if let Some(mut database) = self.take_idle()
                && let Ok(Ok(())) = timeout(TIMEOUT, database.ping()).await
            {
                self.idle.lock().push(database);
            }
        }
    }

    fn take_idle(&self) -> Option<Database> {
        self.idle.lock().pop()
    }
}

impl Borrowed<'_> {
    pub fn give_back(self) {
        self.pool.idle.lock().push(self.database);
    }
}

impl Deref for Borrowed<'_> {
    type Target = Database;

    fn deref(&self) -> &Database {
        &self.database
    }
}

impl DerefMut for Borrowed<'_> {
    fn deref_mut(&mut self) -> &mut Database {
        &mut self.database
    }
}

/// An outbox's attempt at some writing.
pub async fn attempt(writing: impl Future<Output = anyhow::Result<()>>) -> Attempt {
    match timeout(TIMEOUT, writing).await {
        Ok(Ok(())) => Attempt::Settled(Outcome::Done),
        Ok(Err(error)) => Attempt::Failed(format!("{error:#}")),
        Err(_) => Attempt::Failed(silence()),
    }
}

fn silence() -> String {
    format!("the database did not answer in {TIMEOUT:?}")
}
