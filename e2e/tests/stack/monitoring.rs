//! The stack's Prometheus, with the configuration, rules and dashboard queries that are shipped.

use std::fs;

use deskwire_e2e::{Admin, Wire, within};
use serde_json::{Value, json};
use tokio::net::UdpSocket;

use crate::compose::Stack;
use crate::region::customer_token;
use crate::{LONG, repository};

async fn query(stack: &Stack, expression: &str) -> Vec<Value> {
    let mut url = reqwest::Url::parse("http://prometheus/").unwrap();
    url.query_pairs_mut().append_pair("query", expression);
    let path = format!("/api/v1/query?{}", url.query().unwrap());
    let (status, answer) = Admin::new(stack.address("PROMETHEUS_PORT")).get(&path).await;
    assert!(status.is_success(), "{expression}: {answer}");
    answer["data"]["result"].as_array().unwrap().clone()
}

/// A metric appears with its first value, and ordinary conversations give these two none.
pub async fn cause_a_refusal_and_a_reconcile(stack: &Stack, api: &Admin) {
    assert!(stack.visitor(Wire::Tcp, "nobody", "wrong").await.is_err());

    // A mailbox too large to come with the login takes a reconcile.
    let token = customer_token(api, "hoarder").await;
    let message = json!({ "from": "bot", "to": "hoarder", "text": "x".repeat(60_000) });
    for _ in 0..4 {
        assert_eq!(api.post("/v1/messages", message.clone()).await.0, 200);
    }
    let mut hoarder = stack.visitor(Wire::Tcp, "hoarder", &token).await.unwrap();
    for _ in 0..4 {
        hoarder.receive().await;
    }
}

pub async fn beats_reach_the_monitor(stack: &Stack) {
    let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    within(LONG, "Prometheus has seen the monitor follow a host", async || {
        socket.send_to(b"kiosk-1", stack.address("HEARTBEAT_PORT")).await.unwrap();
        !query(stack, "deskwire_heartbeat_sources == 1").await.is_empty()
    })
    .await;
}

pub async fn every_node_is_scraped(stack: &Stack, nodes: usize) {
    within(LONG, &format!("Prometheus reads {nodes} nodes"), async || query(stack, "up == 1").await.len() == nodes)
        .await;
}

pub async fn every_panel_has_data(stack: &Stack) {
    let dashboard = fs::read(repository().join("infra/observability/grafana/deskwire.json")).unwrap();
    let dashboard: Value = serde_json::from_slice(&dashboard).unwrap();
    for target in dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap())
    {
        let expression = target["expr"].as_str().unwrap();
        within(LONG, &format!("{expression} has data"), async || !query(stack, expression).await.is_empty()).await;
    }
}

pub async fn every_rule_runs_and_no_role_is_down(stack: &Stack) {
    let declared = fs::read_to_string(repository().join("infra/observability/alerts.yml")).unwrap();
    let prometheus = Admin::new(stack.address("PROMETHEUS_PORT"));
    within(LONG, "every rule has run, and RoleDown is quiet", async || {
        let (_, answer) = prometheus.get("/api/v1/rules").await;
        let rules = answer["data"]["groups"][0]["rules"].as_array().unwrap();
        rules.iter().filter(|rule| rule["health"] == "ok").count() == declared.matches("- alert:").count()
            && rules.iter().any(|rule| rule["name"] == "RoleDown" && rule["state"] == "inactive")
    })
    .await;
}
