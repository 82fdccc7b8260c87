//! How a node reads its settings.

use std::fs;

use deskwire_e2e::{Infra, Role, Sandbox, Standalone};
use serde_json::json;

#[tokio::test]
async fn an_unknown_key_or_a_bad_value_stops_the_start_and_is_named() {
    let sandbox = Sandbox::new();
    let mistakes = [
        ("mailbox_limt", json!(5)),
        ("mailbox_limit", json!("many")),
        ("ws_port", json!(70_000)),
        ("mode", json!("chat")),
        ("server_id", json!("a.b")),
        ("region", json!("north east")),
    ];
    for (key, value) in mistakes {
        let mut node = Standalone::on(&sandbox, json!({ key: value })).node;
        node.spawn();
        assert!(!node.exited().await.success());
        assert!(node.log().contains(key), "{key} is not named");
    }
}

#[tokio::test]
async fn a_named_file_may_have_comments_and_the_environment_overrides_it() {
    let mut node = Standalone::on(&Sandbox::new(), json!({ "heartbeat_timeout_ms": 50_000 })).node;
    let default_file = node.directory().join("deskwire.json");
    let commented = format!("// For the test.\n{} /* The end. */", fs::read_to_string(&default_file).unwrap());
    fs::write(node.directory().join("other.json"), commented).unwrap();
    fs::write(default_file, "not read").unwrap();

    node.command.args(["--config", "other.json"]).env("DESKWIRE_SERVER_ID", "from-env");
    node.start().await;
    let welcome = node.login("C1").await.welcome;
    assert_eq!((welcome.server_id.as_str(), welcome.heartbeat_timeout_ms), ("from-env", 50_000));
}

#[tokio::test]
async fn an_empty_variable_gives_way_to_one_that_names_a_file() {
    let node = Standalone::on(&Sandbox::new(), json!({})).node;
    fs::write(node.directory().join("region"), "north").unwrap();
    let variables = [("DESKWIRE_REGION", ""), ("DESKWIRE_REGION_FILE", "region")];
    let output = node.cli(&["config"]).envs(variables).output().await.unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(r#""region": "north""#), "{output:?}");
}

#[tokio::test]
async fn a_password_or_a_token_in_nats_url_is_decoded_and_sent() {
    let logins = [(&["--user", "desk", "--pass", "p@ss="][..], "desk:p%40ss="), (&["--auth", "t@ken"], "t%40ken")];
    for (arguments, in_url) in logins {
        let mut infra = Infra::start().await;
        infra.nats_server.kill();
        infra.nats_server.command.args(arguments);
        infra.nats_server.spawn();
        let settings = json!({ "nats_url": format!("nats://{in_url}@127.0.0.1:{}", infra.nats_port) });
        infra.node(Role::MessageRouter, "router", settings).start().await;
    }
}
