//! The operator's commands: `token`, `presence`, `nodes`, `msg-record`, `config`, `health` and `completions`.

use deskwire_e2e::{API_KEY, Cluster, Node, Role, Sandbox, Standalone, eventually, within};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Platform, Status};
use serde_json::{Value, json};

use crate::support::*;

/// The lines that a command prints, with one space between columns.
async fn table(node: &Node, arguments: &[&str]) -> Vec<String> {
    let printed = node.printed(arguments).await;
    printed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[tokio::test]
async fn token_takes_a_class_and_a_lifetime() {
    let cluster = Cluster::start().await;
    let token = cluster.sc.printed(&["token", "C1", "--class", "1", "--ttl-ms", "3000"]).await;
    let login = |platform| cluster.uc1.login("C1").token(token.trim()).platform(platform).attempt();
    login(Platform::Ios).await.unwrap();
    assert_refused(login(Platform::Web).await, ErrorCode::Unauthorized);
    within(promised_secs(3), "the token expires", async || login(Platform::Ios).await.is_err()).await;
}

#[tokio::test]
async fn presence_prints_a_line_for_each_uid_however_many() {
    let standalone = Standalone::start().await;
    let _alice = standalone.desk().sc.login("alice").status(Status::Invisible).await;
    let _phone = standalone.node.login("C1").platform(Platform::Ios).push_id("apns-1").await;
    let lines = table(&standalone.node, &["presence", "C1", "nobody", "alice"]).await;
    assert_eq!(lines, ["C1 online pushable", "nobody offline", "alice invisible"]);

    let many = [&["presence"][..], &["alice"; 1500]].concat();
    assert_eq!(table(&standalone.node, &many).await, ["alice invisible"; 1500]);
}

#[tokio::test]
async fn nodes_prints_each_role_of_a_standalone_server() {
    let standalone = Standalone::start().await;
    let _user = standalone.node.login("C1").await;
    let expected = [
        "SERVER_ID ROLE STATE CONNECTIONS",
        "solo user-center up 1",
        "solo-service service-center up 0",
        "solo-router message-router up 0",
    ];
    eventually("every role is listed", async || table(&standalone.node, &["nodes"]).await == expected).await;
}

#[tokio::test]
async fn msg_record_prints_the_newest_entries_with_times_in_utc() {
    let standalone = Standalone::start_with(json!({ "msg_record": true })).await;
    let (mut alice, _user) = (standalone.desk().sc.login("alice").await, standalone.node.login("C1").await);
    alice.send("C1", "first").await.unwrap();
    let newest = alice.send("C1", "second").await.unwrap().message_id;
    assert_eq!(table(&standalone.node, &["msg-record"]).await.len(), 2);
    let lines = table(&standalone.node, &["msg-record", "--limit", "1"]).await;
    assert!(lines.len() == 1 && lines[0].ends_with(&format!("Z forward {newest} alice C1 to solo")), "{lines:?}");
}

#[tokio::test]
async fn a_command_says_why_it_failed() {
    let mut node = Standalone::start().await.node;
    assert!(node.complaint(&["presence", "off:C1"]).await.contains("uid"));
    node.configure(json!({ "api_key": "another-key-0123456789abcdef" }));
    assert!(node.complaint(&["nodes"]).await.contains("api_key"));
    node.kill();
    assert!(node.complaint(&["msg-record"]).await.contains("no node answers"));
}

#[tokio::test]
async fn config_prints_the_values_in_effect_for_a_role() {
    let settings =
        json!({ "boss_listen_port": null, "ws_port": 7000, "admin_port": null, "db_url": "sqlite://records.db" });
    let node = Standalone::on(&Sandbox::new(), settings).node;
    for (role, tcp_port, timeout) in [("user-center", 13888, 720_000), ("service-center", 12888, 75_000)] {
        let output = node.cli(&["config", role]).env("DESKWIRE_MAILBOX_LIMIT", "7").output().await.unwrap();
        let shown: Value = serde_json::from_slice(&output.stdout).unwrap();
        let keys =
            ["boss_listen_port", "ws_port", "admin_port", "heartbeat_timeout_ms", "mailbox_limit", "send_rate_limit"];
        assert_eq!(keys.map(|key| &shown[key]), [tcp_port, 7000, 7001, timeout, 7, 100]);
    }
    assert!(!node.directory().join("records.db").exists(), "the check opened the database");
}

#[tokio::test]
async fn config_hides_every_secret() {
    let settings = json!({
        "nats_url": "nats://user:hush@127.0.0.1:4222",
        "nats_user": "user",
        "nats_password": "hush",
        "redis_url": "redis://:hush@127.0.0.1/0",
        "redis_pwd": "hush",
        "db_url": "mysql://user:hush@127.0.0.1/desk",
        "db_password": "hush",
        "private_key_string": "hush",
        "push_server_url": "http://user:hush@127.0.0.1/hush?key=hush",
        "public_user_state_push_url": "http://127.0.0.1/hush",
        "webhook_secret": format!("whsec_{}", "hush".repeat(8)),
    });
    let shown = Standalone::on(&Sandbox::new(), settings).node.printed(&["config"]).await;
    assert!(shown.contains("127.0.0.1/desk") && !shown.contains("hush") && !shown.contains(API_KEY), "{shown}");
}

#[tokio::test]
async fn config_refuses_what_a_start_would_and_names_the_key() {
    let sandbox = Sandbox::new();
    let mistakes = [
        (json!({ "api_key": "hush" }), "api_key"),
        (json!({ "api_key": "hush".repeat(10) }), "api_key"),
        (json!({ "webhook_secret": "hush" }), "webhook_secret"),
        (json!({ "db_table_name": "log`; --" }), "db_table_name"),
        (json!({ "db_url": "postgres://user:hush@127.0.0.1/desk" }), "db_url"),
        (json!({ "push_server_url": "127.0.0.1/hush" }), "push_server_url"),
        (json!({ "trusted_proxies": ["10.0.0.0/33"] }), "trusted_proxies"),
    ];
    for (settings, key) in mistakes {
        let node = Standalone::on(&sandbox, settings).node;
        for arguments in [&["config"], &["standalone"]] {
            let complaint = node.complaint(arguments).await;
            assert!(complaint.contains(key) && !complaint.contains("hush"), "{arguments:?}: {complaint}");
        }
    }
}

#[tokio::test]
async fn a_service_center_needs_a_database_to_be_named() {
    let sandbox = Sandbox::new();
    let node = Standalone::on(&sandbox, json!({ "nats_url": format!("nats://127.0.0.1:{}", sandbox.port()) })).node;
    for arguments in [&["config", "service-center"][..], &["service-center"]] {
        assert!(node.complaint(arguments).await.contains("db_url"));
    }
}

#[tokio::test]
async fn health_tells_ready_from_alive_and_from_gone() {
    let mut cluster = Cluster::start().await;
    assert_eq!(cluster.router.printed(&["health", "message-router"]).await, "ready\n");

    let mut standby = cluster.infra.node(Role::ServiceCenter, "standby", json!({}));
    standby.spawn();
    standby.logs("standing by").await;
    assert!(standby.complaint(&["health", "service-center"]).await.contains("standing by"));
    assert_eq!(standby.printed(&["health", "service-center", "--alive"]).await, "ok\n");

    cluster.router.kill();
    assert!(cluster.router.complaint(&["health", "message-router", "--alive"]).await.contains("no node answers"));
}

#[tokio::test]
async fn completions_need_no_valid_settings() {
    let node = Standalone::on(&Sandbox::new(), json!({ "mode": "chat" })).node;
    for shell in ["bash", "zsh", "fish"] {
        assert!(node.printed(&["completions", shell]).await.contains("service-center"), "{shell}");
    }
    assert!(node.complaint(&["completions", "csh"]).await.contains("possible values"));
}

#[tokio::test]
async fn a_setting_comes_from_a_variable_or_from_its_file_but_not_both() {
    let node = Standalone::on(&Sandbox::new(), json!({})).node;
    std::fs::write(node.directory().join("region"), "east\n").unwrap();
    let mut config = node.cli(&["config"]);
    let shown = config.env("DESKWIRE_REGION_FILE", "region").output().await.unwrap().stdout;
    assert_eq!(serde_json::from_slice::<Value>(&shown).unwrap()["region"], "east");

    let complaint = config.env("DESKWIRE_REGION", "west").output().await.unwrap().stderr;
    assert!(String::from_utf8(complaint).unwrap().contains("DESKWIRE_REGION is set too"));
}
