//! Drives Compose and Docker, for the one project that `e2e/stack-test` names and removes.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use deskwire_e2e::{Sandbox, within};
use serde_json::Value;
use tokio::process::Command;

use crate::{LONG, printed, repository};

const PORTS: [&str; 8] = [
    "USER_TCP_PORT",
    "USER_WS_PORT",
    "ENGINEER_TCP_PORT",
    "ENGINEER_WS_PORT",
    "HEARTBEAT_PORT",
    "API_PORT",
    "STATS_PORT",
    "PROMETHEUS_PORT",
];

/// Of the caller's environment, Compose sees only these and the images, so that no setting of a real stack gets in.
const INHERITED: [&str; 3] = ["PATH", "HOME", "OPEN_FILES"];

pub struct Stack {
    pub variables: HashMap<&'static str, String>,
    pub directory: PathBuf,
    project: String,
    _sandbox: Arc<Sandbox>,
}

impl Stack {
    pub async fn prepare() -> Self {
        let project = env::var("E2E_PROJECT").expect("e2e/stack-test runs this test");
        let sandbox = Sandbox::new();
        let mut variables = HashMap::from(PORTS.map(|name| (name, sandbox.port().to_string())));
        variables.extend([("PUBLIC_IP", "127.0.0.1".into()), ("PROXY_NET", free_network().await)]);
        let directory = sandbox.directory("compose");
        fs::write(directory.join("empty.env"), "").unwrap();
        Self { variables, directory, project, _sandbox: sandbox }
    }

    /// Where the port that a variable such as `API_PORT` names is published.
    pub fn address(&self, port: &str) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.variables[port].parse().unwrap()).into()
    }

    pub async fn compose(&self, arguments: &[&str]) -> String {
        self.shell("docker compose \"$@\"", arguments).await
    }

    /// Runs commands as the docs give them, but on this stack.
    pub async fn shell(&self, script: &str, arguments: &[&str]) -> String {
        let compose = r#"$E2E_COMPOSE --file docker-compose.yml --project-name "$PROJECT" --env-file "$ENV_FILE""#;
        let script = script.replace("docker compose", compose).replace("deskwire:local", "$SERVER_IMAGE");
        let inherited = env::vars().filter(|(name, _)| {
            INHERITED.contains(&&**name) || name.starts_with("DOCKER_") || name.ends_with("_IMAGE")
        });
        let mut command = Command::new("sh");
        command.current_dir(repository()).env_clear().envs(inherited).envs(&self.variables);
        command.env("E2E_COMPOSE", env::var("E2E_COMPOSE").unwrap()).env("PROJECT", &self.project);
        command.env("ENV_FILE", self.directory.join("empty.env")).env("BACKUP", self.directory.join("backup"));
        printed(command.args(["-euc", &script, "sh"]).args(arguments)).await
    }

    /// Every container that is running.
    pub async fn containers(&self) -> Vec<Container> {
        let ours = format!("label=com.docker.compose.project={}", self.project);
        let ids = docker(&["ps", "--quiet", "--filter", &ours]).await;
        let arguments: Vec<_> = ["inspect"].into_iter().chain(ids.lines()).collect();
        let described: Vec<Value> = serde_json::from_str(&docker(&arguments).await).unwrap();
        described.into_iter().map(Container).collect()
    }

    pub async fn replicas(&self, service: &str) -> Vec<Container> {
        self.containers().await.into_iter().filter(|container| container.service() == service).collect()
    }

    pub async fn one(&self, service: &str) -> Container {
        self.replicas(service).await.pop().unwrap_or_else(|| panic!("no {service} is running"))
    }

    pub async fn healthy(&self) {
        within(LONG, "every container is healthy", async || {
            self.containers().await.iter().all(|container| container.0["State"]["Health"]["Status"] == "healthy")
        })
        .await;
    }
}

/// What `docker inspect` said.
pub struct Container(pub Value);

impl Container {
    pub fn id(&self) -> &str {
        self.0["Id"].as_str().unwrap()
    }

    pub fn service(&self) -> &str {
        self.0["Config"]["Labels"]["com.docker.compose.service"].as_str().unwrap()
    }

    /// The name that a node gives itself.
    pub fn server_id(&self) -> String {
        format!("{}-{}", self.service(), self.0["Config"]["Hostname"].as_str().unwrap())
    }

    pub fn ip(&self, network: &str) -> IpAddr {
        let mut networks = self.0["NetworkSettings"]["Networks"].as_object().unwrap().iter();
        let (_, attachment) = networks.find(|(name, _)| name.ends_with(network)).unwrap();
        attachment["IPAddress"].as_str().unwrap().parse().unwrap()
    }

    pub async fn shell(&self, script: &str) -> String {
        docker(&["exec", self.id(), "sh", "-c", script]).await
    }

    pub async fn log(&self) -> String {
        printed(Command::new("sh").args(["-c", r#"docker logs "$0" 2>&1"#, self.id()])).await
    }
}

pub async fn docker(arguments: &[&str]) -> String {
    printed(Command::new("docker").args(arguments)).await
}

/// A `PROXY_NET` that no network of this engine has, and that is not the default, which a real stack may want.
async fn free_network() -> String {
    let ids = docker(&["network", "ls", "--quiet"]).await;
    let taken = docker(&["network", "inspect"].into_iter().chain(ids.lines()).collect::<Vec<_>>()).await;
    let mut candidates = (0..256).map(|step| format!("10.214.{}", (std::process::id() + step) % 256));
    candidates.find(|prefix| !taken.contains(&format!("{prefix}."))).expect("a free network")
}
