//! `deskwire presence`, `nodes` and `msg-record`: a line for each entry, in columns.

use deskwire_schemas::limits;
use deskwire_schemas::v1::{MsgRecord, Nodes, Presence, QueryPresence};

use super::api::Api;
use super::word;
use crate::settings::Settings;

pub async fn presence(uids: Vec<String>, settings: &Settings) -> anyhow::Result<()> {
    let (api, mut rows) = (Api::new(settings)?, Vec::new());
    for uids in uids.chunks(limits::PRESENCE_UIDS) {
        let Presence { entries } = api.post("/v1/presence", &QueryPresence { uids: uids.into() }).await?;
        rows.extend(entries.into_iter().map(|entry| {
            let (status, pushable) =
                (word(entry.status().as_str_name(), "STATUS_"), if entry.pushable { "pushable" } else { "" });
            [entry.uid, status, pushable.into()]
        }));
    }
    print_table(rows)
}

pub async fn nodes(settings: &Settings) -> anyhow::Result<()> {
    let Nodes { nodes } = Api::new(settings)?.get("/v1/nodes").await?;
    let rows = nodes.into_iter().map(|node| {
        let (role, state) =
            (word(node.role().as_str_name(), "NODE_ROLE_"), word(node.state().as_str_name(), "PEER_STATE_"));
        [node.server_id, role, state, node.connections.to_string()]
    });
    print_table([["SERVER_ID", "ROLE", "STATE", "CONNECTIONS"].map(String::from)].into_iter().chain(rows).collect())
}

pub async fn msg_record(limit: u32, settings: &Settings) -> anyhow::Result<()> {
    let MsgRecord { entries } = Api::new(settings)?.get(&format!("/v1/msg-record?limit={limit}")).await?;
    let rows = entries.into_iter().map(|entry| {
        let at = jiff::Timestamp::from_millisecond(entry.at as i64).unwrap_or_default();
        [format!("{at:.3}"), entry.kind, entry.message_id, entry.from, entry.to, entry.detail]
    });
    print_table(rows.collect())
}

fn print_table<const N: usize>(rows: Vec<[String; N]>) -> anyhow::Result<()> {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    super::print(&rows.iter().map(line).collect::<String>())
}
