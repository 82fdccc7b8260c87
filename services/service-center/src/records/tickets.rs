//! The table of tickets, open and closed. `record` holds the whole protobuf `Ticket`, and the columns are for queries.

use deskwire_schemas::limits;
use deskwire_schemas::v1::{Ticket, TicketState, TicketsRequest};
use prost::Message;

use super::database::{Database, Value};

const COLUMNS: &str = "number, uid, state, queue, engineer, opened_at, answered_at, closed_at, stars, record";

/// In the order of their changes, so that the last stands.
pub async fn replace(database: &mut Database, tickets: &[Ticket]) -> sqlx::Result<()> {
    let records: Vec<_> =
        tickets.iter().map(|ticket| Ticket { position: 0, ..ticket.clone() }.encode_to_vec()).collect();
    let if_any = |number: u64| Value::Number((number > 0).then_some(number as i64));
    let rows = tickets.iter().zip(&records).map(|(ticket, record)| {
        [
            ticket.ticket_id.parse::<u64>().unwrap_or_default().into(),
            ticket.uid.as_str().into(),
            ticket.state().as_str_name().into(),
            ticket.queue.as_str().into(),
            ticket.engineer.as_str().into(),
            ticket.opened_at.into(),
            if_any(ticket.answered_at),
            if_any(ticket.closed_at),
            if_any(ticket.stars.into()),
            Value::Bytes(record),
        ]
    });
    let rows: Vec<_> = rows.collect();
    database.insert(&format!("REPLACE INTO deskwire_tickets ({COLUMNS})"), &rows, "").await
}

/// The newest first.
pub async fn list(database: &mut Database, request: &TicketsRequest, before: Option<u64>) -> sqlx::Result<Vec<Ticket>> {
    let filters = [
        ("state", (request.state() != TicketState::Unspecified).then(|| request.state().as_str_name())),
        ("uid", Some(&*request.uid).filter(|uid| !uid.is_empty())),
        ("engineer", Some(&*request.engineer).filter(|uid| !uid.is_empty())),
        ("queue", request.queue.as_deref()),
    ];
    let (mut condition, mut values) = ("number < ?".to_owned(), vec![before.unwrap_or(u64::MAX).into()]);
    for (column, wanted) in filters {
        if let Some(wanted) = wanted {
            condition += &format!(" AND {column} = ?");
            values.push(wanted.into());
        }
    }
    values.push((limits::page_size(request.limit) as u64).into());
    read(database, &format!("{condition} ORDER BY number DESC LIMIT ?"), &values).await
}

pub async fn of_user(database: &mut Database, uid: &str) -> sqlx::Result<Vec<Ticket>> {
    read(database, "uid = ? ORDER BY number", &[uid.into()]).await
}

async fn read(database: &mut Database, clauses: &str, values: &[Value<'_>]) -> sqlx::Result<Vec<Ticket>> {
    let rows: Vec<(Vec<u8>,)> =
        database.rows(&format!("SELECT record FROM deskwire_tickets WHERE {clauses}"), values).await?;
    Ok(rows.into_iter().filter_map(|(record,)| Ticket::decode(&record[..]).ok()).collect())
}
