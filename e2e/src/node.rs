//! One `deskwire` process.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::process::Output;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tokio::process::Command;

use crate::process::command_in;
use crate::sandbox::loopback;
use crate::{API_KEY, Accounts, Admin, Center, LoginBuilder, Process, Sandbox, deskwire, eventually, in_time};

const PORT_SETTINGS: [&str; 6] =
    ["boss_listen_port", "ws_port", "service_listen_port", "service_ws_port", "admin_port", "heartbeat_port"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    UserCenter,
    ServiceCenter,
    MessageRouter,
    Heartbeat,
    Standalone,
}

impl Role {
    /// Standalone has none: it is the default.
    fn subcommand(self) -> Option<&'static str> {
        match self {
            Self::UserCenter => Some("user-center"),
            Self::ServiceCenter => Some("service-center"),
            Self::MessageRouter => Some("message-router"),
            Self::Heartbeat => Some("heartbeat"),
            Self::Standalone => None,
        }
    }
}

/// A `Process` with its settings in `deskwire.json` and ports of its own.
pub struct Node {
    process: Process,
    role: Role,
    settings: Map<String, Value>,
    accounts: Accounts,
}

impl Node {
    pub(crate) fn new(sandbox: &Arc<Sandbox>, role: Role, server_id: &str, accounts: Accounts) -> Self {
        let mut process = Process::new(sandbox, server_id, deskwire());
        process.command.args(role.subcommand());
        let settings = PORT_SETTINGS.into_iter().map(|key| (key.into(), sandbox.port().into())).collect();
        let mut node = Self { process, role, settings, accounts };
        node.configure(json!({ "server_id": server_id, "listen_ip": "127.0.0.1", "api_key": API_KEY }));
        node
    }

    /// Changes the settings for the next start. `null` leaves a key to its default.
    pub fn configure(&mut self, changes: Value) {
        let Value::Object(changes) = changes else { panic!("settings must be an object, not {changes}") };
        self.settings.extend(changes);
        self.settings.retain(|_, value| !value.is_null());
        fs::write(self.directory().join("deskwire.json"), json!(self.settings).to_string()).expect("a settings file");
    }

    /// Starts or restarts the node, and waits until it is ready.
    pub async fn start(&mut self) {
        self.spawn();
        self.ready().await;
    }

    /// `start`, for a node that is made and started in one expression.
    pub async fn started(mut self) -> Self {
        self.start().await;
        self
    }

    pub async fn ready(&mut self) {
        let (admin, name) = (self.admin(), self.directory().display().to_string());
        eventually(&format!("{name} is ready"), async || {
            assert!(self.is_running(), "{name} exited before it was ready");
            admin.is_ready().await
        })
        .await;
    }

    /// The port that a setting such as `ws_port` names.
    pub fn port(&self, setting: &str) -> u16 {
        serde_json::from_value(self.settings[setting].clone()).expect("a port")
    }

    pub fn admin(&self) -> Admin {
        Admin::new(loopback(self.port("admin_port")))
    }

    /// Where this node's clients connect. On standalone these are the users.
    pub fn center(&self) -> Center {
        self.center_at("boss_listen_port", "ws_port", self.role == Role::ServiceCenter)
    }

    pub(crate) fn center_at(&self, tcp: &str, websocket: &str, serves_engineers: bool) -> Center {
        let (tcp, websocket) = (loopback(self.port(tcp)), loopback(self.port(websocket)));
        Center { tcp, websocket, serves_engineers, accounts: self.accounts.clone() }
    }

    pub fn login(&self, uid: &str) -> LoginBuilder {
        self.center().login(uid)
    }

    /// Another `deskwire` command, run in this node's directory as its operator would.
    pub fn cli(&self, arguments: &[&str]) -> Command {
        let mut command = Command::from(command_in(self.directory(), deskwire()));
        command.args(arguments).kill_on_drop(true);
        command
    }

    /// What a `cli` command that must succeed prints.
    pub async fn printed(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments).await;
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).expect("UTF-8")
    }

    /// What a `cli` command that must fail complains of. It prints nothing else.
    pub async fn complaint(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments).await;
        assert!(!output.status.success() && output.stdout.is_empty(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stderr).expect("UTF-8")
    }

    async fn run(&self, arguments: &[&str]) -> Output {
        in_time("the command ends", self.cli(arguments).output()).await.expect("the command runs")
    }
}

impl Deref for Node {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}
