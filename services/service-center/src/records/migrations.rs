//! Brings a table up to date.
//!
//! Not sqlx's migrator: the table's name is a setting. No lock is needed either, since only the active
//! ServiceCenter comes here. MySQL commits DDL at once, so each migration is written to be run again after a crash.

use anyhow::{Context, ensure};

use super::database::Database;

/// For MySQL and for SQLite. Only ever add to the end.
const MIGRATIONS: [(&str, &str); 1] = [(
    include_str!("../../migrations/mysql/1_engineer_log.sql"),
    include_str!("../../migrations/sqlite/1_engineer_log.sql"),
)];

pub async fn migrate(database: &mut Database, table: &str) -> anyhow::Result<()> {
    let versions =
        "CREATE TABLE IF NOT EXISTS deskwire_versions (name VARCHAR(64) PRIMARY KEY, version BIGINT NOT NULL)";
    database.run(versions.into(), &[]).await?;
    let version = database.run("SELECT version FROM deskwire_versions WHERE name = ?".into(), &[table.into()]).await?;
    let version = version.unwrap_or(0) as usize;
    ensure!(version <= MIGRATIONS.len(), "table `{table}` was migrated by a later release of Deskwire");
    let is_ours = format!("SELECT term FROM `{table}` LIMIT 0");
    // An operator may have dropped the table, or renamed it to start a new one.
    let version = if database.run(is_ours.clone(), &[]).await.is_ok() { version } else { 0 };
    for (done, (mysql, sqlite)) in (1u64..).zip(MIGRATIONS).skip(version) {
        let script = if matches!(database, Database::MySql(_)) { mysql } else { sqlite };
        // Checked after each statement, so that another program's table is given no index.
        for statement in
            script.replace("{engineer_log}", table).split(";\n").flat_map(|statement| [statement, &is_ours])
        {
            let advice =
                || format!("cannot set up table `{table}`; if it is another program's, change `db_table_name`");
            database.run(statement.into(), &[]).await.with_context(advice)?;
        }
        database.run("REPLACE INTO deskwire_versions VALUES (?, ?)".into(), &[table.into(), done.into()]).await?;
    }
    Ok(())
}
