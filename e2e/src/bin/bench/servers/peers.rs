//! ejabberd, Mosquitto and JetStream from Debian's packages, each as one private process.

use std::env::consts::ARCH;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, iter};

use anyhow::ensure;
use deskwire_e2e::{Process, Sandbox, eventually, loopback, server, within};
use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::{Population, Running, Servers};
use crate::crowd::{AGENT, CUSTOMER, Crowd, uids};
use crate::link::{Door, Protocol};

const PASSWORD: &str = "secret";
/// On a single core, a scheduler that spins only takes time from the one that has work.
const ERLANG_FLAGS: &str = "+P 250000 +Q 32768 +sbwt none +sbwtdcpu none +sbwtdio none -noinput";
const EJABBERD_START: Duration = Duration::from_secs(120);

pub async fn ejabberd(sandbox: &Arc<Sandbox>, population: Population) -> anyhow::Result<Servers> {
    let (port, mut process) = (sandbox.port(), Process::new(sandbox, "ejabberd", &server("erl")));
    configure(&process, "ejabberd.yml", include_str!("../../../../peers/ejabberd.yml"), port)?;
    configure(&process, "inetrc", include_str!("../../../../peers/inetrc"), port)?;
    let Population { customers, agents } = population;
    let register = format!(
        r#"[ok = ejabberd_auth:try_register(list_to_binary(Prefix ++ integer_to_list(N - 1)),
                                           <<"localhost">>, <<"{PASSWORD}">>)
            || {{Prefix, Count}} <- [{{"{CUSTOMER}", {customers}}}, {{"{AGENT}", {agents}}}], N <- lists:seq(1, Count)],
           file:write_file("registered", "")."#
    );
    // Without a node name, Erlang starts no epmd and opens no port of its own.
    process.command.args(ERLANG_FLAGS.split(' ')).args(["-s", "ejabberd", "-eval", &register]);
    process.command.envs([("EJABBERD_CONFIG_PATH", "ejabberd.yml"), ("EJABBERD_LOG_PATH", "ejabberd.log")]);
    process.command.env("ERL_INETRC", "inetrc").env("ERL_LIBS", format!("/usr/lib/{ARCH}-linux-gnu"));
    process.spawn();
    let registered = process.directory().join("registered");
    within(EJABBERD_START, "ejabberd has its accounts", async || registered.exists() || !process.is_running()).await;
    listening("ejabberd", process, port, Protocol::Xmpp, population).await
}

pub async fn mosquitto(sandbox: &Arc<Sandbox>, population: Population) -> anyhow::Result<Servers> {
    let (port, mut process) = (sandbox.port(), Process::new(sandbox, "mosquitto", &server("mosquitto")));
    configure(&process, "mosquitto.conf", include_str!("../../../../peers/mosquitto.conf"), port)?;
    process.command.args(["-c", "mosquitto.conf"]);
    process.spawn();
    listening("Mosquitto", process, port, Protocol::Mqtt, population).await
}

pub async fn jetstream(sandbox: &Arc<Sandbox>, population: Population) -> anyhow::Result<Servers> {
    let (port, mut process) = (sandbox.port(), Process::new(sandbox, "jetstream", &server("nats-server")));
    process.command.args(["--addr", "127.0.0.1", "--port", &port.to_string(), "--jetstream", "--store_dir", "."]);
    process.spawn();
    let servers = listening("JetStream", process, port, Protocol::Nats, population).await?;

    let republish = json!({ "src": "send.*", "dest": "deliver.{{wildcard(1)}}" });
    let stream = json!({ "name": "messages", "subjects": ["send.*"], "storage": "file", "republish": republish });
    let nats = async_nats::connect(loopback(port).to_string()).await?;
    let answer = nats.request("$JS.API.STREAM.CREATE.messages", stream.to_string().into()).await?;
    let answer: Value = serde_json::from_slice(&answer.payload)?;
    ensure!(answer["error"].is_null(), "JetStream answered {answer}");
    Ok(servers)
}

fn configure(process: &Process, file: &str, template: &str, port: u16) -> std::io::Result<()> {
    fs::write(process.directory().join(file), template.replace("$PORT", &port.to_string()))
}

async fn listening(
    name: &'static str,
    mut process: Process,
    port: u16,
    protocol: Protocol,
    population: Population,
) -> anyhow::Result<Servers> {
    let door = Door { address: loopback(port), protocol };
    let settled = async || !process.is_running() || TcpStream::connect(door.address).await.is_ok();
    eventually(&format!("{name} listens"), settled).await;
    ensure!(process.is_running(), "{name} exited: {}", process.log());
    let crowd = |prefix, count| Crowd::new(door.clone(), uids(prefix, count), iter::repeat(PASSWORD.into()));
    let (customers, agents) = (crowd(CUSTOMER, population.customers), crowd(AGENT, population.agents));
    Ok(Servers { customers, agents, running: Running::Peer(name, process.into()) })
}
