//! The NATS users of the Compose stack, on a real server with the file that the stack mounts.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use deskwire_e2e::{Cluster, Infra, Role, eventually, in_time};
use deskwire_schemas::v1::{Platform, Status};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpStream, UdpSocket};

use crate::support::*;

const INFRA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../infra");
const USERS: [&str; 5] = ["user-center", "service-center", "message-router", "heartbeat", "listener"];
const SUBJECTS: [&str; 12] = [
    "user-center.uc1",
    "service-center.sc",
    "router.in",
    "router.out.uc1",
    "roster.update",
    "roster.request",
    "desk.call",
    "desk.nudge",
    "desk.answer.uc1",
    "peers",
    "heartbeat.lost",
    "unforeseen",
];

#[tokio::test]
async fn user_centers_are_linked_only_by_the_router_which_the_service_center_cannot_reach() {
    let (infra, passwords) = guarded_infra().await;
    let mut connections = Vec::new();
    for user in USERS {
        let mut connection = Nats::connect(&infra, user, &passwords.of(user)).await;
        let exact = SUBJECTS.map(|subject| format!("deskwire.east.{subject}"));
        for (id, subject) in exact.iter().map(String::as_str).chain([">", "deskwire.*.>"]).enumerate() {
            connection.say(&format!("SUB {subject} {id}")).await;
        }
        connections.push((user, connection));
    }

    let mut links = BTreeSet::new();
    for sender in USERS {
        let mut publisher = Nats::connect(&infra, sender, &passwords.of(sender)).await;
        for subject in SUBJECTS {
            publisher.say(&format!("PUB deskwire.east.{subject} 0\r\n")).await;
        }
        for (receiver, connection) in &mut connections {
            let lines = connection.say("PONG").await;
            let heard = lines.iter().filter_map(|line| line.strip_prefix("MSG deskwire.east.")?.split(' ').next());
            links.extend(heard.map(|subject| format!("{sender} -> {receiver}: {subject}")));
        }
    }

    let between_nodes = [
        "user-center -> service-center: service-center.sc",
        "user-center -> service-center: roster.request",
        "user-center -> service-center: desk.call",
        "user-center -> service-center: desk.nudge",
        "service-center -> user-center: desk.answer.uc1",
        "user-center -> message-router: router.in",
        "service-center -> user-center: user-center.uc1",
        "service-center -> user-center: roster.update",
        "message-router -> user-center: router.out.uc1",
    ];
    let mut expected = BTreeSet::from(between_nodes.map(String::from));
    for receiver in ["user-center", "service-center", "listener"] {
        expected.insert(format!("message-router -> {receiver}: peers"));
        expected.insert(format!("message-router -> {receiver}: heartbeat.lost"));
        expected.insert(format!("heartbeat -> {receiver}: heartbeat.lost"));
    }
    assert_eq!(links, expected);
}

#[tokio::test]
async fn a_password_opens_only_its_own_user_and_differs_between_stacks() {
    let ((infra, passwords), (_other_infra, other_stack)) = tokio::join!(guarded_infra(), guarded_infra());
    let attempts = [
        ("", String::new()),
        ("message-router", passwords.of("user-center")),
        ("message-router", other_stack.of("message-router")),
    ];
    for (user, password) in attempts {
        let (_, answers) = Nats::attempt(&infra, user, &password).await;
        assert_eq!(answers.last().unwrap(), "-ERR 'Authorization Violation'", "{user}");
    }
}

#[tokio::test]
async fn a_whole_region_works_within_the_permissions() {
    let (infra, passwords) = guarded_infra().await;
    let login = |user: &str| json!({ "nats_user": user, "nats_password": passwords.of(user) });
    let mut listener = Nats::connect(&infra, "listener", &passwords.of("listener")).await;
    listener.say("SUB deskwire.default.heartbeat.acquired 1").await;
    let monitor = infra.node(Role::Heartbeat, "monitor", login("heartbeat")).started().await;
    let mut cluster = Cluster::on(infra, login("user-center"));
    cluster.sc.configure(login("service-center"));
    cluster.router.configure(login("message-router"));
    tokio::join!(cluster.router.start(), cluster.sc.start(), cluster.uc1.start(), cluster.uc2.start());
    let router = cluster.router.admin();
    eventually("the router hears both", async || router.metric("deskwire_peers", &["up"]).await == 2.0).await;

    // Signals, the roster and `other_login` have no way but the bus.
    let (mut alice, mut desktop) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);
    roster_becomes(&mut desktop, &[engineer("alice", Status::Online)]).await;
    desktop.signal("alice", "typing").await.unwrap();
    alice.next_signal().await;
    alice.signal("C1", "typing").await.unwrap();
    desktop.next_signal().await;
    let _phone = cluster.uc2.login("C1").platform(Platform::Ios).await;
    desktop.other_login().await;
    assert_no_more_mail(&mut alice, "C1", &mut desktop).await;
    desktop.request_help("", "").await.unwrap();
    desktop.ticket("assigned").await;
    assert_eq!(desktop.history_of("").await.messages.len(), 1);

    let (socket, mut events) = (UdpSocket::bind("127.0.0.1:0").await.unwrap(), String::new());
    eventually("the listener hears the monitor and the router", async || {
        socket.send_to(b"kiosk-1", ("127.0.0.1", monitor.port("heartbeat_port"))).await.unwrap();
        events += &listener.say("PONG").await.concat();
        events.contains("kiosk-1") && events.contains("uc1")
    })
    .await;

    assert!(cluster.uc2.terminate().await.success());
    let log = cluster.infra.nats_server.log();
    assert!(!log.contains("Violation"), "{log}");
}

struct Passwords(PathBuf);

impl Passwords {
    fn of(&self, user: &str) -> String {
        fs::read_to_string(self.0.join(format!("kept/nats-{user}"))).unwrap()
    }
}

/// NATS with its files laid out as in its container, and with passwords from the stack's own script.
async fn guarded_infra() -> (Infra, Passwords) {
    let mut infra = Infra::start().await;
    let secrets = infra.sandbox.directory("secrets");
    assert!(Command::new(format!("{INFRA}/make-secrets")).arg(&secrets).status().unwrap().success());
    let nats = &mut infra.nats_server;
    nats.kill();
    symlink(format!("{INFRA}/nats/nats.conf"), nats.directory().join("nats.conf")).unwrap();
    symlink(secrets.join("nats"), nats.directory().join("secrets")).unwrap();
    nats.command.args(["--config", "nats.conf"]);
    nats.spawn();
    infra.ready().await;
    (infra, Passwords(secrets))
}

/// Speaks the protocol itself, because the client library waits for the server only by a request, which no user may make.
struct Nats(BufReader<TcpStream>);

impl Nats {
    async fn connect(infra: &Infra, user: &str, password: &str) -> Self {
        let (connection, answers) = Self::attempt(infra, user, password).await;
        assert!(!answers.iter().any(|line| line.starts_with("-ERR")), "{user}: {answers:?}");
        connection
    }

    async fn attempt(infra: &Infra, user: &str, password: &str) -> (Self, Vec<String>) {
        let mut connection = Self(BufReader::new(TcpStream::connect(("127.0.0.1", infra.nats_port)).await.unwrap()));
        let options = json!({ "user": user, "pass": password, "verbose": false });
        let answers = connection.say(&format!("CONNECT {options}")).await;
        (connection, answers)
    }

    /// Returns every line that the server had for this connection once it had handled `command`.
    async fn say(&mut self, command: &str) -> Vec<String> {
        self.0.write_all(format!("{command}\r\nPING\r\n").as_bytes()).await.unwrap();
        let (mut lines, mut answers) = ((&mut self.0).lines(), Vec::new());
        while let Ok(Some(line)) = in_time("NATS answers", lines.next_line()).await
            && line != "PONG"
        {
            answers.push(line);
        }
        answers
    }
}
