//! Where the script runs.

use redis::Value;

use crate::redis::{RedisLink, RedisSettings};
use crate::sqlite::SqliteStore;
use crate::step::Args;

#[derive(Clone)]
pub enum Backend {
    Redis(Box<RedisSettings>),
    Sqlite(SqliteStore),
}

/// One connection to a backend. It runs one batch at a time.
pub(crate) enum Link {
    Redis(Box<RedisLink>),
    Sqlite(SqliteStore),
}

/// The batch may or may not have run. This is what clients are told; the link has logged the details.
pub(crate) struct LinkDown(pub &'static str);

impl Backend {
    pub(crate) fn link(&self) -> Link {
        match self {
            Self::Redis(settings) => Link::Redis(Box::new(RedisLink::new((**settings).clone()))),
            Self::Sqlite(store) => Link::Sqlite(store.clone()),
        }
    }

    /// Whether this process is sure to be the only one using the data.
    pub(crate) fn is_exclusive(&self) -> bool {
        matches!(self, Self::Sqlite(_))
    }
}

impl Link {
    pub async fn run(&mut self, header: Args, steps: Args) -> Result<Vec<Value>, LinkDown> {
        let reply = match self {
            Self::Redis(link) => link.run(&header, &steps).await?,
            Self::Sqlite(store) => store.run(header, steps).await?,
        };
        reply.into_sequence().map_err(|_| LinkDown("the store's reply cannot be read"))
    }
}
