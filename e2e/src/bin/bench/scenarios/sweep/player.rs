//! Carries out a script, and times each step.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use bytes::Bytes;
use deskwire_e2e::{Client, Node, Role, Wire, in_time};
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{ClientFrame, Link, Status};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::net::UdpSocket;

use super::script::{Act, Script};
use super::stage::Stage;
use super::table::Column;
use crate::crowd::{CUSTOMER, uids};
use crate::link::Account;
use crate::texts;

/// Lets the servers finish what the last step left them to do.
const PAUSE: Duration = Duration::from_millis(1);

pub struct Player<'a> {
    stage: &'a Stage,
    /// The customers' node.
    node: &'a Node,
    wire: Wire,
    engineer: Client,
    account: &'a Account,
    customer: Option<Client>,
    link: Link,
    /// No word begins with another.
    words: HashMap<&'static str, String>,
}

impl<'a> Player<'a> {
    pub async fn enter(stage: &'a Stage, wire: Wire) -> anyhow::Result<Self> {
        let deployment = stage.servers.deskwire().context("the sweep is Deskwire's")?;
        let (role, node) = &deployment.nodes[0];
        // Busy, so that no ticket comes unasked.
        let login = deployment.agents_center.login(&stage.host.uid).token(&stage.host.token).status(Status::Busy);
        let words = HashMap::from([
            ("$absentee", stage.absentee.uid.clone()),
            ("$hundred_uids", json!(uids(CUSTOMER, 100)).to_string()),
            ("$common_word", texts::COMMON_WORD.into()),
            ("$absent_word", texts::ABSENT_WORD.into()),
            ("$tcp_address", node.center().tcp.to_string()),
            ("$role", if *role == Role::Standalone { "standalone" } else { "user-center" }.into()),
        ]);
        let (engineer, account) = (login.wire(wire).await, &stage.customers[0]);
        Ok(Self { stage, node, wire, engineer, account, customer: None, link: Link::default(), words })
    }

    pub async fn leave(mut self) {
        self.engineer.logout().await;
    }

    pub async fn play(&mut self, script: Script, turn: usize, column: &mut Column) -> anyhow::Result<()> {
        self.account = &self.stage.customers[turn];
        self.words.extend([("$customer", self.account.uid.clone()), ("$token", self.account.token.clone())]);
        for (place, &(name, act)) in script.iter().enumerate() {
            self.words.extend([("$text", texts::any()), ("$unique", format!("{turn}-{place}"))]);
            tokio::time::sleep(PAUSE).await;
            let delay = self.act(act).await.with_context(|| format!("step {place}, {name:?}"))?;
            let is_on_wire = matches!(act, Act::LogIn | Act::Customer(_) | Act::Engineer(_) | Act::Replay);
            if !name.is_empty() {
                column.note(name, is_on_wire.then_some(self.wire), delay);
            }
        }
        self.engineer.backlog.clear();
        Ok(())
    }

    async fn act(&mut self, act: Act) -> anyhow::Result<Duration> {
        let began = Instant::now();
        match act {
            Act::Customer(request) | Act::Engineer(request) => {
                return self.ask(request, matches!(act, Act::Engineer(_))).await;
            }
            Act::Backend(call) | Act::Visitor(call) => return self.call(call, matches!(act, Act::Backend(_))).await,
            Act::Store(size) => {
                let file = Bytes::from(vec![b'x'; size]);
                return Ok(time(self.on_client_port(Method::PUT, &self.link.path).body(file)).await?.0);
            }
            Act::Fetch(size) => {
                let (delay, file) = time(self.on_client_port(Method::GET, &self.link.path)).await?;
                ensure!(file.len() == size, "the file has {} bytes", file.len());
                return Ok(delay);
            }
            Act::LogIn => self.customer = Some(self.log_in(self.account).await),
            Act::Receive => {
                let message = self.customer.as_mut().context("not logged in")?.message().await;
                self.words.insert("$seq", message.seq.to_string());
            }
            Act::Replay => {
                let mut absentee = self.log_in(&self.stage.absentee).await;
                for _ in 0..self.stage.size.mailbox {
                    absentee.message().await;
                }
            }
            Act::Shell(arguments) => {
                self.node.printed(&self.fill_in(arguments).split(' ').collect::<Vec<_>>()).await;
            }
            Act::Beat => {
                let monitor = UdpSocket::bind("127.0.0.1:0").await?;
                let address = monitor.local_addr()?.to_string();
                let _beating = self.node.cli(&["beat", &address, "printer"]).stderr(Stdio::null()).spawn()?;
                in_time("a beat", monitor.recv(&mut [0; 512])).await?;
            }
        }
        Ok(began.elapsed())
    }

    async fn log_in(&self, account: &Account) -> Client {
        self.node.login(&account.uid).token(&account.token).wire(self.wire).await
    }

    async fn ask(&mut self, request: &str, as_engineer: bool) -> anyhow::Result<Duration> {
        let frame: ClientFrame = serde_json::from_str(&format!("{{{}}}", self.fill_in(request)))?;
        let client = if as_engineer { &mut self.engineer } else { self.customer.as_mut().context("not logged in")? };
        let began = Instant::now();
        let reply = client.ask(frame.request.context("no such request")?).await?;
        let delay = began.elapsed();
        match reply {
            Body::Ticket(ticket) => self.words.extend([("$ticket", ticket.ticket_id)]),
            Body::Link(link) => {
                let file = link.attachment.clone().unwrap_or_default();
                self.words.extend([("$attachment", json!(file).to_string()), ("$file_id", file.attachment_id)]);
                self.link = link;
            }
            _ => {}
        }
        Ok(delay)
    }

    async fn call(&mut self, call: &str, as_backend: bool) -> anyhow::Result<Duration> {
        let call = self.fill_in(call);
        let mut parts = call.splitn(3, ' ');
        let (method, path) = parts.next().zip(parts.next()).context("a call needs a method and a path")?;
        let method = method.parse()?;
        let mut request =
            if as_backend { self.stage.api.request(method, path) } else { self.on_client_port(method, path) };
        if let Some(body) = parts.next() {
            request = request.json(&serde_json::from_str::<Value>(body)?);
        }
        let (delay, answer) = time(request).await?;
        if let Some(id) = serde_json::from_slice::<Value>(&answer).unwrap_or_default()["ticket_id"].as_str() {
            self.words.insert("$ticket", id.into());
        }
        Ok(delay)
    }

    fn on_client_port(&self, method: Method, path: &str) -> RequestBuilder {
        self.stage.api.http.request(method, format!("http://{}{path}", self.node.center().websocket))
    }

    fn fill_in(&self, template: &str) -> String {
        self.words.iter().fold(template.into(), |text, (word, meaning)| text.replace(word, meaning))
    }
}

/// Until the whole answer has come, which must be a success.
async fn time(request: RequestBuilder) -> anyhow::Result<(Duration, Bytes)> {
    let began = Instant::now();
    let response = request.send().await?;
    let (status, answer) = (response.status(), response.bytes().await?);
    ensure!(status.is_success(), "{status}: {}", String::from_utf8_lossy(&answer));
    Ok((began.elapsed(), answer))
}
