//! Brings tables up to date.
//!
//! Not sqlx's migrator: one table's name is a setting. No lock is needed either, since only the active
//! ServiceCenter comes here. MySQL commits DDL at once, so each migration is written to be run again after a crash.

use anyhow::{Context, ensure};

use super::database::Database;

/// Tables that are versioned together.
#[derive(Clone)]
pub struct Schema {
    /// The first table that it makes, and its name in `deskwire_versions`.
    table: String,
    /// A column that tells our table from another program's.
    column: &'static str,
    /// For MySQL and for SQLite. Only ever add to the end.
    migrations: &'static [(&'static str, &'static str)],
    advice: &'static str,
}

macro_rules! migration {
    ($name:literal) => {
        (
            include_str!(concat!("../../migrations/mysql/", $name, ".sql")),
            include_str!(concat!("../../migrations/sqlite/", $name, ".sql")),
        )
    };
}

impl Schema {
    pub fn engineer_log(table: &str) -> Self {
        let advice = "; if it is another program's, change `db_table_name`";
        Self { table: table.into(), column: "term", migrations: &[migration!("1_engineer_log")], advice }
    }

    pub fn desk() -> Self {
        Self { table: "deskwire_messages".into(), column: "rest", migrations: &[migration!("1_desk")], advice: "" }
    }

    /// False also if that cannot be told.
    pub async fn is_current(&self, database: &mut Database) -> bool {
        self.version(database).await.is_ok_and(|version| version == self.migrations.len())
            && database.run(&self.is_ours(), &[]).await.is_ok()
    }

    pub async fn migrate(&self, database: &mut Database) -> anyhow::Result<()> {
        let Self { table, migrations, advice, .. } = self;
        let versions =
            "CREATE TABLE IF NOT EXISTS deskwire_versions (name VARCHAR(64) PRIMARY KEY, version BIGINT NOT NULL)";
        database.run(versions, &[]).await?;
        let version = self.version(database).await?;
        ensure!(version <= migrations.len(), "table `{table}` was migrated by a later release of Deskwire");
        let is_ours = self.is_ours();
        // An operator may have dropped the table, or renamed it to start a new one.
        let version = if database.run(&is_ours, &[]).await.is_ok() { version } else { 0 };
        for (done, &(mysql, sqlite)) in (1u64..).zip(*migrations).skip(version) {
            let script = database.either(mysql, sqlite).replace("{engineer_log}", table);
            // Checked after each statement, so that another program's table is given no index.
            for statement in script.split(";\n").flat_map(|statement| [statement, &is_ours]) {
                database.run(statement, &[]).await.with_context(|| format!("cannot set up table `{table}`{advice}"))?;
            }
            database.run("REPLACE INTO deskwire_versions VALUES (?, ?)", &[(&**table).into(), done.into()]).await?;
        }
        Ok(())
    }

    async fn version(&self, database: &mut Database) -> sqlx::Result<usize> {
        let sql = "SELECT version FROM deskwire_versions WHERE name = ?";
        Ok(database.number(sql, &[(&*self.table).into()]).await?.unwrap_or(0) as usize)
    }

    /// A statement that fails unless the table is there, and is ours.
    fn is_ours(&self) -> String {
        format!("SELECT {} FROM `{}` LIMIT 0", self.column, self.table)
    }
}
