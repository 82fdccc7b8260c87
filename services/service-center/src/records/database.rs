//! One connection to MySQL, MariaDB or SQLite.

use std::path::Path;
use std::str::FromStr;

use sqlx::mysql::MySqlConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, MySqlConnection, SqliteConnection};

#[derive(Clone)]
pub enum DatabaseAddress {
    MySql(Box<MySqlConnectOptions>),
    Sqlite(Box<SqliteConnectOptions>),
}

impl DatabaseAddress {
    pub fn mysql(host: &str, port: u16, user: Option<&str>, password: Option<&str>, name: &str) -> Self {
        let options = MySqlConnectOptions::new().host(host).port(port).database(name).username(user.unwrap_or("root"));
        Self::MySql(Box::new(password.into_iter().fold(options, MySqlConnectOptions::password)))
    }

    pub fn sqlite(file: &Path) -> Self {
        Self::Sqlite(Box::new(SqliteConnectOptions::new().filename(file)))
    }
}

impl FromStr for DatabaseAddress {
    type Err = anyhow::Error;

    fn from_str(url: &str) -> anyhow::Result<Self> {
        match url.split_once(':') {
            Some(("mysql" | "mariadb", _)) => {
                let options: MySqlConnectOptions = url.parse()?;
                anyhow::ensure!(options.get_database().is_some(), "the URL names no database");
                Ok(Self::MySql(Box::new(options)))
            }
            Some(("sqlite", _)) => Ok(Self::Sqlite(Box::new(url.parse()?))),
            _ => anyhow::bail!("expected mysql://user:password@host/database or sqlite://file"),
        }
    }
}

pub enum Database {
    MySql(MySqlConnection),
    Sqlite(SqliteConnection),
}

pub enum Value<'a> {
    Text(Option<&'a str>),
    Number(Option<i64>),
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(Some(text))
    }
}

impl From<u64> for Value<'_> {
    fn from(number: u64) -> Self {
        Self::Number(Some(number as i64))
    }
}

/// The same code for either connection. sqlx's own `Any` takes only URLs, and so no options.
macro_rules! either {
    ($database:expr, $connection:ident => $code:expr) => {
        match $database {
            Database::MySql($connection) => $code,
            Database::Sqlite($connection) => $code,
        }
    };
}

impl Database {
    pub async fn connect(address: &DatabaseAddress) -> sqlx::Result<Self> {
        Ok(match address.clone() {
            DatabaseAddress::MySql(options) => Self::MySql(options.disable_statement_logging().connect().await?),
            DatabaseAddress::Sqlite(options) => {
                // With a write-ahead log, a report that someone is reading does not hold up the writing.
                let options = options.create_if_missing(true).journal_mode(SqliteJournalMode::Wal);
                Self::Sqlite(options.disable_statement_logging().connect().await?)
            }
        })
    }

    /// Runs a statement, and gives the first number of its first row. Only checked names may be part of `sql`.
    pub async fn run(&mut self, sql: String, values: &[Value<'_>]) -> sqlx::Result<Option<i64>> {
        either!(self, connection => {
            let query = values.iter().fold(sqlx::query_scalar(AssertSqlSafe(sql)), |query, value| match *value {
                Value::Text(text) => query.bind(text),
                Value::Number(number) => query.bind(number),
            });
            Ok(query.fetch_all(connection).await?.first().copied())
        })
    }

    pub async fn ping(&mut self) -> sqlx::Result<()> {
        either!(self, connection => connection.ping().await)
    }
}
