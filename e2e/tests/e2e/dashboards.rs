//! The dashboard and the alert rules name only what nodes really export.

use std::collections::BTreeSet;

use deskwire_e2e::{Cluster, Role, eventually, message_to};
use futures_util::future::join_all;
use serde_json::json;

const DASHBOARD: &str = include_str!("../../../infra/observability/grafana/deskwire.json");
const ALERTS: &str = include_str!("../../../infra/observability/alerts.yml");

#[tokio::test]
async fn every_metric_and_label_that_they_name_exists() {
    let cluster = Cluster::start().await;
    let monitor = cluster.infra.node(Role::Heartbeat, "monitor", json!({})).started().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);
    user.send("alice", "Hello").await.unwrap();
    alice.receive().await;
    alice.send("nobody", "Hello").await.unwrap_err();
    user.request_help("", "").await.unwrap();
    alice.ticket("assigned").await;
    alice.send("C1", "Hello").await.unwrap();
    // A mailbox too large to come with the login takes a reconcile.
    cluster.uc2.center().account("C2").await;
    alice.submit_all(vec![message_to("C2", &"x".repeat(60_000)); 4]).await;
    let mut returned = cluster.uc2.login("C2").await;
    for _ in 0..4 {
        returned.receive().await;
    }

    let admins = [&cluster.uc1, &cluster.uc2, &cluster.sc, &cluster.router, &monitor].map(|node| node.admin());
    for file in [DASHBOARD, ALERTS] {
        let selectors = selectors(file);
        assert!(selectors.len() >= 5, "{selectors:?}");
        for (metric, label) in selectors {
            eventually(&format!("a node exports {metric} {label}"), async || {
                let exported = join_all(admins.iter().map(|admin| admin.metrics())).await.concat();
                exported.lines().any(|line| line.split(['{', ' ']).next() == Some(metric) && line.contains(label))
            })
            .await;
        }
    }
}

/// Each metric's name, with the `label=` that it is selected by, if any.
fn selectors(file: &str) -> BTreeSet<(&str, &str)> {
    let selector = |(start, _)| {
        let text: &str = &file[start..];
        let (metric, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap());
        (metric, rest.strip_prefix('{').map_or("", |labels| &labels[..=labels.find('=').unwrap()]))
    };
    file.match_indices("deskwire_").map(selector).collect()
}
