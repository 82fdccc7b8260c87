//! The store of a standalone server: the same script, run by an embedded Lua over one SQLite file.

mod commands;
mod interpreter;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use redis::Value;
use tokio::sync::{mpsc, oneshot};

use crate::backend::LinkDown;
use crate::step::Args;
use commands::Keyspace;
use interpreter::Interpreter;

const UNWRITABLE: LinkDown = LinkDown("the server cannot write its data file; its disk may be full");
/// The log may be on the same disk.
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{0} is in use by another Deskwire process")]
    InUse(PathBuf),
    #[error("{0} was written by a later release of Deskwire")]
    NewerFormat(PathBuf),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
}

/// A handle to the thread that owns the file.
#[derive(Clone)]
pub struct SqliteStore {
    batches: mpsc::Sender<(Args, Args, oneshot::Sender<Value>)>,
}

impl SqliteStore {
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        // A file of its own, so that others may still read the data, for a backup.
        let lock = File::create(path.with_extension("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => OpenError::InUse(path.into()),
            TryLockError::Error(error) => error.into(),
        })?;
        let keyspace = Keyspace::open(path)?;
        // Each link has one batch under way, and a process has four links.
        let (batches, mut waiting) = mpsc::channel::<(Args, Args, oneshot::Sender<Value>)>(8);
        std::thread::Builder::new().name("store".into()).spawn(move || {
            let _lock = lock;
            let interpreter = Interpreter::new(keyspace).expect("the script compiles");
            let mut complained: Option<Instant> = None;
            while let Some((header, steps, done)) = waiting.blocking_recv() {
                match interpreter.run(header.iter().chain(steps.iter())) {
                    Ok(reply) => drop(done.send(reply)),
                    Err(_) if complained.is_some_and(|at| at.elapsed() < COMPLAINT_INTERVAL) => {}
                    Err(error) => {
                        complained = Some(Instant::now());
                        tracing::error!(%error, "cannot write to the data file");
                    }
                }
            }
        })?;
        Ok(Self { batches })
    }

    pub(crate) async fn run(&self, header: Args, steps: Args) -> Result<Value, LinkDown> {
        let (done, reply) = oneshot::channel();
        self.batches.send((header, steps, done)).await.map_err(|_| UNWRITABLE)?;
        reply.await.map_err(|_| UNWRITABLE)
    }
}
