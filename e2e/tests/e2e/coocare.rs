//! Settings files with the keys and values of CooCare's three samples, and Redis read as its backends read it.

use std::fs;

use deskwire_e2e::{Client, Connection, HaProxy, Hook, Infra, MariaDb, Node, Role, Wire, eventually};
use deskwire_schemas::v1::Platform;
use redis::AsyncTypedCommands;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::client_async;
use tokio_tungstenite::tungstenite::ClientRequestBuilder;

use crate::support::*;

/// A node whose only file is `sample`, under CooCare's name. The environment points its addresses at the test's own.
fn node_from(sample: &str, role: Role, infra: &Infra, addresses: Value) -> Node {
    let mut node = infra.node(role, "sample", json!({}));
    fs::remove_file(node.directory().join("deskwire.json")).unwrap();
    fs::write(node.directory().join("servicecenter.json"), sample).unwrap();
    let own = json!({
        "listen_ip": "127.0.0.1",
        "boss_listen_port": node.port("boss_listen_port"),
        "ws_port": node.port("ws_port"),
        "admin_port": node.port("admin_port"),
        "nats_url": format!("nats://127.0.0.1:{}", infra.nats_port),
        "redis_port": infra.redis_port,
    });
    for (key, value) in [own, addresses].iter().flat_map(|settings| settings.as_object().unwrap()) {
        node.command.env(format!("DESKWIRE_{}", key.to_uppercase()), value.to_string().trim_matches('"'));
    }
    node
}

#[tokio::test]
async fn the_three_samples_start_a_cluster_that_works_behind_haproxy() {
    let infra = Infra::start().await;
    let mut redis = infra.redis().await;
    redis.hset_multiple("C1", &[("token", "legacy"), ("token:1", "mobile")]).await.unwrap();
    let engineer_token = infra.accounts().token("alice", true).await;
    redis::cmd("CONFIG").arg(&["SET", "requirepass", "xxx"]).exec_async(&mut redis).await.unwrap();
    let mariadb = MariaDb::start(&infra.sandbox).await;
    mariadb.execute("CREATE DATABASE xx").await;
    let (mut pushes, mut states) = (Hook::start().await, Hook::start().await);

    let addresses = json!({
        "push_server_url": pushes.url, "public_user_state_push_url": states.url, "db_port": mariadb.address.port(),
    });
    let mut router = node_from(include_str!("coocare/message-router.json"), Role::MessageRouter, &infra, json!({}));
    let mut sc = node_from(include_str!("coocare/service-center.json"), Role::ServiceCenter, &infra, addresses.clone());
    let mut uc = node_from(include_str!("coocare/user-center.json"), Role::UserCenter, &infra, addresses);
    tokio::join!(router.start(), sc.start(), uc.start());
    for (node, key) in [(&router, "rpc_timeout_ms"), (&sc, "service_center_server_port"), (&uc, "ws_options")] {
        assert_eq!(node.log().matches(key).count(), 1, "{key} is to be named once");
    }

    let proxy = HaProxy::start(&infra.sandbox, &[&uc.center()], "send-proxy", None).await;
    let mut alice = sc.login("alice").token(&engineer_token).await;
    let mut phone = Client::new(Connection::over(socket_from("127.0.0.7", proxy.front.tcp).await, Wire::Tcp).await);
    let login = uc.login("C1").token("mobile").platform(Platform::Ios).push_id("apns-1");
    let id = phone.start(login.request().await).await;
    phone.welcomed(id).await.unwrap();
    assert_eq!((&*alice.welcome.server_id, alice.welcome.heartbeat_timeout_ms), ("bjsc", 720_000));
    assert_no_more_mail(&mut phone, "alice", &mut alice).await;
    assert_no_more_mail(&mut alice, "C1", &mut phone).await;
    assert_eq!(pushes.accept().await["push_id"], "apns-1");
    assert_eq!(states.accept().await["uid"], "alice");
    let mut sql = mariadb.connect().await;
    let is_logged = async || sqlx::query("SELECT 1 FROM xx.xx WHERE uid = 'alice'").fetch_one(&mut sql).await.is_ok();
    eventually("the session is in the table", is_logged).await;

    // A backend's two steps to a status: the device's record names the node, and the node's key has the status.
    let device: Value = serde_json::from_str(&redis.hget("C1", "device:1").await.unwrap().unwrap()).unwrap();
    assert_eq!([&device["sid"], &device["address"]], ["bjuc", "127.0.0.7"]);
    assert_eq!(redis.hget("bjuc", "C1:1").await.unwrap().unwrap(), "1");

    let offer = ClientRequestBuilder::new("ws://localhost/".parse().unwrap()).with_sub_protocol("ws");
    let (_, response) = client_async(offer, TcpStream::connect(proxy.front.websocket).await.unwrap()).await.unwrap();
    assert_eq!(response.headers()["sec-websocket-protocol"], "ws");

    assert_eq!(uc.printed(&["--cmd=user"]).await, "users: 1\nconnections: 1\n");
    drop((alice, phone));
    uc.printed(&["--cmd=quit"]).await;
    assert!(uc.exited().await.success());
}

#[tokio::test]
async fn the_database_link_is_pinged_at_the_keepalive_interval() {
    let infra = Infra::start().await;
    let mariadb = MariaDb::start(&infra.sandbox).await;
    let mut node = infra.node(Role::ServiceCenter, "sc", mariadb.settings());
    node.configure(json!({ "db_keepalive_interval": 1 }));
    node.start().await;
    let mut sql = mariadb.connect().await;
    eventually("MariaDB has had two pings", async || {
        let query = sqlx::query_as("SHOW GLOBAL STATUS LIKE 'Com_admin_commands'");
        let (_, pings): (String, String) = query.fetch_one(&mut sql).await.unwrap();
        pings.parse::<u32>().unwrap() >= 2
    })
    .await;
}
