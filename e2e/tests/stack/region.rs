//! The running stack, as its clients, its backend and its operator see it.

use std::collections::BTreeSet;

use deskwire_e2e::{Admin, Client, Connection, Wire, within};
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::{Error, Login, Node, Nodes, Platform};
use reqwest::Method;
use serde_json::json;

use crate::LONG;
use crate::compose::{Container, Stack};

impl Stack {
    /// The HTTP API through HAProxy, with the key that the stack made.
    pub async fn api(&self) -> Admin {
        let mut api = Admin::new(self.address("API_PORT"));
        api.key = self.one("user-center").await.shell("cat /run/secrets/api-key").await;
        api
    }

    pub async fn server_ids(&self, service: &str) -> BTreeSet<String> {
        self.replicas(service).await.iter().map(Container::server_id).collect()
    }

    /// Waits until HAProxy sends clients to this many UserCenters, and to one ServiceCenter.
    pub async fn serves_with(&self, user_centers: usize) {
        let stats = Admin::new(self.address("STATS_PORT"));
        let expected = [
            ("users-tcp", user_centers),
            ("users-websocket", user_centers),
            ("api", user_centers),
            ("engineers-tcp", 1),
            ("engineers-websocket", 1),
        ];
        within(LONG, &format!("HAProxy has {expected:?}"), async || {
            let Ok(response) = stats.request(Method::GET, "/stats;csv").send().await else { return false };
            let table = response.text().await.unwrap();
            let passing = |listener: &str| {
                let rows = table.lines().filter(|row| row.starts_with(&format!("{listener},")));
                rows.filter(|row| row.contains(",UP,") && row.contains(",L7OK,")).count()
            };
            expected.iter().all(|&(listener, servers)| passing(listener) == servers)
        })
        .await;
    }

    pub async fn redis(&self, command: &str) -> String {
        let script = format!("REDISCLI_AUTH=$(cat /run/secrets/redis-password) redis-cli {command}");
        self.one("redis").await.shell(&script).await
    }

    pub async fn sql(&self, query: &str) -> String {
        let client = "MYSQL_PWD=$(cat /run/secrets/db-password) mariadb -h 127.0.0.1 -u deskwire -N deskwire";
        self.one("mariadb").await.shell(&format!("{client} -e '{query}'")).await
    }

    /// A customer who, unlike the SDK, stays away once the connection is lost.
    pub async fn visitor(&self, wire: Wire, uid: &str, token: &str) -> Result<Client, Error> {
        let port = if wire == Wire::Tcp { "USER_TCP_PORT" } else { "USER_WS_PORT" };
        log_in(Connection::open(self.address(port), wire).await, uid, token).await
    }
}

pub async fn log_in(connection: Connection, uid: &str, token: &str) -> Result<Client, Error> {
    let login = Login { uid: uid.into(), token: token.into(), platform: Platform::Web.into(), ..Login::default() };
    let mut client = Client::new(connection);
    let id = client.start(Request::Login(login)).await;
    client.welcomed(id).await.map(|()| client)
}

pub async fn customer_token(api: &Admin, uid: &str) -> String {
    api.issue_token(json!({ "uid": uid })).await
}

pub async fn nodes(api: &Admin) -> Vec<Node> {
    let (status, body) = api.get("/v1/nodes").await;
    assert!(status.is_success(), "{status}: {body}");
    serde_json::from_value::<Nodes>(body).unwrap().nodes
}
