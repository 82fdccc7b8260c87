//! The Python programs of `examples/`, against real servers.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use deskwire_e2e::{API_KEY, Admin, Client, Cluster, Desk, Process, Sandbox, Standalone, eventually, loopback};
use deskwire_schemas::v1::Status;
use deskwire_schemas::v1::server_frame::Body;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use crate::support::now_ms;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
/// Debian's, which has Debian's protobuf. Another may come first on the `PATH`.
const PYTHON: &str = "/usr/bin/python3";
const SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZmdoaWprbG1ub3BxcnN0dXY=";

#[tokio::test]
async fn the_backend_and_the_bot_serve_a_customer_on_a_cluster() {
    let shop = Shop::new();
    let cluster = Cluster::start_with(shop.settings()).await;
    shop.serve_a_customer(cluster.desk()).await;
}

#[tokio::test]
async fn the_backend_and_the_bot_serve_a_customer_standalone() {
    let shop = Shop::new();
    let standalone = Standalone::start_with(shop.settings()).await;
    shop.serve_a_customer(standalone.desk()).await;
}

#[tokio::test]
async fn the_bot_comes_back_after_a_crash_of_the_server() {
    let mut standalone = Standalone::start().await;
    let _bot = Shop::new().run("bot.py", &standalone.desk(), "logged in").await;
    standalone.node.kill();
    standalone.node.start().await;
    let mut bob = standalone.node.login("bob").await;
    assert_eq!(ask(&mut bob, "Your hours?").await, "We are open from 9 to 5.");
}

#[tokio::test]
async fn the_bot_does_not_answer_messages_that_went_along_with_a_transfer() {
    let standalone = Standalone::start().await;
    let mut bob = standalone.node.login("bob").await;
    for text in ["My printer is on fire", "And the desk"] {
        bob.send("", text).await.unwrap();
    }
    let _bot = Shop::new().run("bot.py", &standalone.desk(), "logged in").await;
    bob.ticket("transferred").await;

    // The bot takes its messages in order, so it has then dealt with both of bob's.
    ask(&mut standalone.node.login("carol").await, "Your hours?").await;
    let texts: Vec<_> = bob.history_of("").await.messages.into_iter().map(|message| message.text).collect();
    assert_eq!(texts, ["My printer is on fire", "And the desk", "I will get a colleague."]);
}

#[tokio::test]
async fn the_bot_keeps_its_session_while_only_signals_come() {
    let standalone = Standalone::start_with(json!({ "heartbeat_timeout_ms": 3000 })).await;
    let desk = standalone.desk();
    let bot = Shop::new().run("bot.py", &desk, "logged in").await;
    let mut bob = desk.uc1.login("bob").await;
    // Each of these sessions ends as idle, which shows that the timeout has passed.
    for uid in ["first", "second"] {
        let _silent = desk.sc.login(uid).await;
        eventually("the silent engineer comes", async || bob.status_of(uid).await == Status::Online).await;
        eventually("the silent engineer is closed", async || {
            bob.signal("bot", "typing").await.unwrap();
            bob.status_of(uid).await == Status::Offline
        })
        .await;
    }
    assert!(!bot.log().contains("reconnecting"), "{}", bot.log());
}

#[tokio::test]
async fn the_backend_refuses_a_post_with_a_wrong_signature() {
    let (shop, standalone) = (Shop::new(), Standalone::start().await);
    let _backend = shop.run("backend.py", &standalone.desk(), "listening").await;
    let post = (shop.http.request(Method::POST, "/events").json(&json!({ "type": "ticket.opened" })))
        .header("webhook-id", "1")
        .header("webhook-timestamp", now_ms() / 1000)
        .header("webhook-signature", "v1,AAAA");
    assert_eq!(post.send().await.unwrap().status(), StatusCode::UNAUTHORIZED);
}

/// Writes to the ticket, and gives the answer.
async fn ask(customer: &mut Client, question: &str) -> String {
    customer.send("", question).await.unwrap();
    customer.receive().await.text
}

struct Shop {
    sandbox: Arc<Sandbox>,
    /// Leads to the backend.
    http: Admin,
}

impl Shop {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        Self { http: Admin::new(loopback(sandbox.port())), sandbox }
    }

    fn settings(&self) -> Value {
        json!({ "event_webhook_url": format!("http://{}/events", self.http.address), "webhook_secret": SECRET })
    }

    async fn serve_a_customer(&self, desk: Desk) {
        let backend = self.run("backend.py", &desk, "listening").await;
        let _bot = self.run("bot.py", &desk, "logged in").await;
        let token = desk.admin.issue_token(json!({ "uid": "alice", "engineer": true, "queues": ["people"] })).await;
        let mut alice = desk.sc.login("alice").token(&token).await;

        let (_, answer) = self.http.call(self.http.request(Method::POST, "/token").header("X-Customer", "bob")).await;
        let mut bob = desk.uc2.login("bob").token(answer["token"].as_str().unwrap()).await;
        let (_, statuses) = self.http.get("/presence?uid=bob&uid=carol").await;
        assert_eq!(statuses, json!({ "bob": "STATUS_ONLINE", "carol": "STATUS_OFFLINE" }));

        assert_eq!(ask(&mut bob, "Where is my refund?").await, "Refunds reach your card within five days.");
        assert_eq!(ask(&mut bob, "Thanks!").await, "You are welcome.");
        bob.unasked("close", |body| matches!(body, Body::Ticket(ticket) if ticket.change == "closed")).await;

        assert_eq!(ask(&mut bob, "打印机着火了").await, "I will get a colleague.");
        assert_eq!(alice.receive().await.text, "打印机着火了");
        for event in ["ticket.closed for bob", "message from bob: '打印机着火了'", "ticket.transferred for bob"] {
            backend.logs(event).await;
        }
    }

    /// Starts a program with freshly generated classes, and waits until it prints `greeting`.
    async fn run(&self, program: &str, desk: &Desk, greeting: &str) -> Process {
        let mut process = Process::new(&self.sandbox, program, Path::new(PYTHON));
        let classes = process.directory().to_owned();
        generate_classes(&classes);
        process.command.arg("-B").arg(format!("{ROOT}/examples/{program}")).env("PYTHONPATH", classes).envs([
            ("PYTHONUTF8", "1"),
            ("API_URL", &format!("http://{}", desk.admin.address)),
            ("API_KEY", API_KEY),
            ("SERVICE_CENTER", &desk.sc.tcp.to_string()),
            ("WEBHOOK_SECRET", SECRET),
            ("PORT", &self.http.address.port().to_string()),
        ]);
        process.spawn();
        process.logs(greeting).await;
        process
    }
}

fn generate_classes(directory: &Path) {
    let schemas = format!("{ROOT}/schemas/proto");
    let files = fs::read_dir(format!("{schemas}/deskwire/v1")).unwrap().map(|entry| entry.unwrap().path());
    let mut protoc = Command::new("protoc");
    protoc.arg(format!("--proto_path={schemas}")).arg(format!("--python_out={}", directory.display())).args(files);
    assert!(protoc.status().expect("protoc is installed; e2e/test installs it").success());
}
