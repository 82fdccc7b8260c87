//! Every engineer session has a row, and the open rows are those of the sessions that still stand.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::{Findings, mismatch};
use crate::faults::journal::{Device, Journal};
use crate::faults::region::Region;

const ROWS: &str = "SELECT CAST(CONCAT_WS(' ', uid, platform, server_id) AS BINARY), login_at, logout_at, duration_ms,
                           CAST(reason AS BINARY) FROM engineer_log";

type Row = (Vec<u8>, i64, Option<i64>, Option<i64>, Option<Vec<u8>>);

#[derive(Default)]
struct Tally {
    rows: usize,
    open_rows: usize,
    sessions: usize,
    open_sessions: usize,
}

pub async fn check(region: &Region, journal: &Mutex<Journal>) -> Findings {
    let rows: Vec<Row> = sqlx::query_as(ROWS).fetch_all(&mut region.database().await?).await?;
    let (mut findings, mut tallies) = (Vec::new(), BTreeMap::<String, Tally>::new());
    for (name, login_at, logout_at, duration_ms, reason) in rows {
        let name = String::from_utf8(name)?;
        if duration_ms != logout_at.map(|at| at - login_at) || reason.is_some() != logout_at.is_some() {
            findings.push(format!("the row of {name} from {login_at} is half closed"));
        }
        let tally = tallies.entry(name).or_default();
        tally.rows += 1;
        tally.open_rows += usize::from(logout_at.is_none());
    }

    let journal = journal.lock();
    for device in journal.devices.iter().filter(|device| device.is_engineer) {
        for server_id in &device.welcomed_by {
            tallies.entry(name(device, server_id)).or_default().sessions += 1;
        }
    }
    for (device, server_id) in journal.connected().filter(|(device, _)| device.is_engineer) {
        tallies.entry(name(device, server_id)).or_default().open_sessions += 1;
    }
    for (name, Tally { rows, open_rows, sessions, open_sessions }) in tallies {
        findings.extend(mismatch(format_args!("the number of open rows for {name}"), open_rows, open_sessions));
        // There may be more, for logins whose welcome was lost.
        if rows < sessions {
            findings.push(format!("{name} had {sessions} sessions, and has {rows} rows"));
        }
    }
    Ok(findings)
}

fn name(device: &Device, server_id: &str) -> String {
    format!("{} {} {server_id}", device.uid, device.platform.as_str_name())
}
