//! Very many idle connections over several UserCenters: what they cost, and what they do to the conversation loop.

use std::net::SocketAddr;
use std::process::Stdio;

use anyhow::{Context, ensure};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::sleep;

use super::conversation::{Talk, TimedRun};
use super::{CHECKED, WARM_UP};
use crate::Load;
use crate::crowd::Crowd;
use crate::figures::Sheet;
use crate::link::{Account, Door, Protocol};
use crate::servers::{Servers, Setup, Shape, System, register};
use crate::traffic::Traffic;
use crate::usage::Meter;

pub const IDLE_CPU: &str = "% of the core in all servers, with everyone idle";
pub const RATIO: &str = "× the loop's rate without them";

const FEWEST_USER_CENTERS: u32 = 7;
/// Leaves room for the loop's customers where a process may open 20,000 files.
const MOST_PER_PROCESS: u32 = 15_000;

pub async fn run(core: usize, load: &Load, sheet: &mut Sheet) -> anyhow::Result<()> {
    let user_centers = load.multitude.div_ceil(MOST_PER_PROCESS).max(FEWEST_USER_CENTERS);
    let system = System::Deskwire(Setup { shape: Shape::Support { user_centers }, ..Setup::PLAIN });
    let (servers, mut traffic) = Talk::USUAL.gather(system, core, load).await?;
    let deployment = servers.deskwire().context("only Deskwire has UserCenters")?;
    let rates_without = loop_rates(&servers, &mut traffic, load).await?;

    let mut holders = Vec::new();
    for (number, (_, node)) in (0..user_centers).zip(&deployment.nodes) {
        let share = (load.multitude + number) / user_centers;
        let crowd = register(&node.center(), &Protocol::Deskwire, &format!("idler{number}-"), share).await;
        holders.push(start_holder(&crowd).await?);
    }
    traffic.during(sleep(WARM_UP)).await?;
    let meter = Meter::start(&servers)?;
    traffic.during(sleep(load.length() * load.runs)).await?;
    let idle = meter.stop()?;
    let rates_beside = loop_rates(&servers, &mut traffic, load).await?;
    let (present, expected) = (deployment.users_present().await?, (load.multitude + load.customers) as usize);
    ensure!(present == expected, "{present} of {expected} sessions are present");

    sheet.note(load.multitude.into(), &format!("idle connections, over {user_centers} UserCenters"));
    sheet.note(idle.servers_percent(), IDLE_CPU);
    for (without, beside) in rates_without.into_iter().zip(rates_beside) {
        sheet.note(without, "messages a second without them");
        sheet.note(beside, "messages a second beside them");
        sheet.note(beside / without, RATIO);
    }
    sheet.note(traffic.settle(&servers).await? as f64, CHECKED);
    Ok(())
}

async fn loop_rates(servers: &Servers, traffic: &mut Traffic, load: &Load) -> anyhow::Result<Vec<f64>> {
    let mut rates = Vec::new();
    traffic.converse();
    for _ in 0..load.runs {
        rates.push(TimedRun::take(servers, traffic, load.length()).await?.per_second());
    }
    traffic.settle(servers).await?;
    Ok(rates)
}

/// Runs `hold` in a child process, which has a limit on open files of its own, and waits until all are logged in.
async fn start_holder(crowd: &Crowd) -> anyhow::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--hold").arg(crowd.door.address.to_string());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let accounts: Vec<_> = crowd.accounts.iter().map(|account| (&account.uid, &account.token)).collect();
    let (input, output) = child.stdin.as_mut().zip(child.stdout.as_mut()).context("the holder has no pipes")?;
    input.write_all((serde_json::to_string(&accounts)? + "\n").as_bytes()).await?;
    output.read_u8().await.context("a holder could not log its accounts in")?;
    Ok(child)
}

/// Reads a line of uids and tokens, logs them in, says so, and stays until its input ends, as it does with its parent.
pub async fn hold(address: SocketAddr) -> anyhow::Result<()> {
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    let accounts: Vec<(String, String)> = serde_json::from_str(&lines.next_line().await?.context("no accounts")?)?;
    let accounts = accounts.into_iter().map(|(uid, token)| Account { uid, token, push_id: None }).collect();
    let _links = Crowd { door: Door { address, protocol: Protocol::Deskwire }, accounts }.log_in().await?;
    println!("logged in");
    lines.next_line().await?;
    Ok(())
}
