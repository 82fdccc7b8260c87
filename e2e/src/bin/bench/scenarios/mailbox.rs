//! Messages that wait for customers who are away: how fast they are replayed, and what they take in Redis.

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use deskwire_e2e::{eventually, in_time};
use redis::InfoDict;

use crate::Load;
use crate::crowd::CUSTOMER;
use crate::figures::{RATE, Sheet};
use crate::link::{Account, Event, Protocol};
use crate::servers::{Deployment, Population, Servers, Setup, System, register};
use crate::traffic::TEXT_BYTES;

const SENDS_IN_FLIGHT: usize = 100;
/// How many messages each customer finds in `redis_bytes`.
const WAITING_EACH: usize = 10;

pub async fn replay(core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let servers = Servers::start(System::Deskwire(Setup::PLAIN), core, Population { customers: 1, agents: 1 }).await?;
    let (customer, count) = (&servers.customers.accounts[0], load.mailbox as usize);
    leave_messages(&servers, &vec![customer; count]).await?;

    let began = Instant::now();
    let mut link = servers.customers.door.log_in(customer).await?;
    for number in 0..count {
        let event = in_time("a waiting message", link.next()).await?;
        ensure!(matches!(&event, Event::Delivered(got) if *got == text(number)), "message {number} was {event:?}");
    }
    let seconds = began.elapsed().as_secs_f64();
    link.flush().await?;
    servers.deskwire().context("only Deskwire has mailboxes")?.mailboxes_empty().await;

    sheet.note(seconds * 1e3, &format!("ms from connecting to the last of {count} messages"));
    sheet.note(count as f64 / seconds, RATE);
    Ok(())
}

pub async fn redis_bytes(core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let servers = Servers::start(System::Deskwire(Setup::PLAIN), core, Population { customers: 0, agents: 1 }).await?;
    let deployment = servers.deskwire().context("only Deskwire has a Redis")?;
    let empty = data_bytes(deployment).await?;
    let crowd = register(&deployment.nodes[0].1.center(), &Protocol::Deskwire, CUSTOMER, load.connections).await;
    let links = crowd.log_in().await?;
    let connected = data_bytes(deployment).await?;
    drop(links);
    eventually("everyone has left", async || deployment.users_present().await.is_ok_and(|count| count == 0)).await;
    let away = data_bytes(deployment).await?;

    let recipients = crowd.accounts.iter().flat_map(|account| [account; WAITING_EACH]);
    let recipients: Vec<_> = recipients.take(load.mailbox as usize).collect();
    leave_messages(&servers, &recipients).await?;
    let waiting = data_bytes(deployment).await?;

    let accounts = f64::from(load.connections);
    sheet.note((away - empty) / accounts, "bytes an account, with three tokens and one device");
    sheet.note((connected - empty) / accounts, "bytes an account while it is connected");
    let meaning =
        format!("bytes a waiting message of {TEXT_BYTES} bytes with its receipt, {WAITING_EACH} to a mailbox");
    sheet.note((waiting - away) / recipients.len() as f64, &meaning);
    Ok(())
}

fn text(number: usize) -> String {
    format!("{number:x<TEXT_BYTES$}")
}

/// An agent sends one message for each entry of `recipients`.
async fn leave_messages(servers: &Servers, recipients: &[&Account]) -> anyhow::Result<()> {
    let mut agent = servers.agents.door.log_in(&servers.agents.accounts[0]).await?;
    let mut numbers = 0..;
    for wave in recipients.chunks(SENDS_IN_FLIGHT) {
        for (recipient, number) in wave.iter().zip(&mut numbers) {
            agent.send(&recipient.uid, text(number))?;
        }
        for _ in wave {
            match in_time("a receipt", agent.next()).await? {
                Event::Confirmed(1) => {}
                other => bail!("{other:?} came in place of a receipt"),
            }
        }
    }
    Ok(())
}

/// What Redis has allocated, less its buffers for clients and for the AOF.
async fn data_bytes(deployment: &Deployment) -> anyhow::Result<f64> {
    // Redis updates its count of the clients' buffers once a second.
    tokio::time::sleep(Duration::from_secs(1)).await;
    let info: InfoDict = redis::cmd("INFO").arg("memory").query_async(&mut deployment.redis().await?).await?;
    let bytes = |field| info.get::<f64>(field).with_context(|| format!("Redis reports no {field}"));
    Ok(bytes("used_memory")? - bytes("mem_clients_normal")? - bytes("mem_aof_buffer")?)
}
