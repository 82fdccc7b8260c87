//! Traces, metrics and logs over OTLP.

use std::collections::BTreeSet;
use std::time::Instant;

use deskwire_e2e::{Cluster, Collector, Hook, Infra, Node, Sandbox, Span, Standalone, eventually, message_to};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::*;

fn export_to(node: &mut Node, endpoint: &str, more: &[(&str, &str)]) {
    let soon = ["OTEL_BSP_SCHEDULE_DELAY", "OTEL_BLRP_SCHEDULE_DELAY", "OTEL_METRIC_EXPORT_INTERVAL"]
        .map(|name| (name, "200"));
    node.command.env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint).envs(soon).envs(more.iter().copied());
}

async fn traced_cluster(settings: Value) -> (Cluster, Collector) {
    let (mut cluster, collector) = (Cluster::on(Infra::start().await, settings), Collector::start().await);
    for node in [&mut cluster.uc1, &mut cluster.uc2, &mut cluster.sc, &mut cluster.router] {
        export_to(node, &collector.endpoint, &[("OTEL_TRACES_SAMPLER", "always_on")]);
    }
    cluster.launch().await;
    (cluster, collector)
}

async fn standalone(endpoint: &str, variables: &[(&str, &str)]) -> Standalone {
    let mut standalone = Standalone::on(&Sandbox::new(), json!({ "send_rate_limit": 0 }));
    export_to(&mut standalone.node, endpoint, variables);
    standalone.node.start().await;
    standalone
}

/// Waits for `count` spans of a message, and checks that they are one trace below its `create`.
async fn trace_of(collector: &Collector, message_id: &str, count: usize) -> Vec<Span> {
    let is_ours = |span: &Span| span.attributes.get("messaging.message.id").is_some_and(|id| id == message_id);
    let spans = || collector.spans().into_iter().filter(is_ours).collect::<Vec<_>>();
    eventually(&format!("{count} spans"), async || spans().len() >= count).await;
    let root = spans().into_iter().find(|span| span.name == "create").unwrap();
    for span in spans() {
        assert!(span.trace == root.trace && (span.id == root.id || span.parent == root.id), "{span:?}");
        assert_eq!(span.attributes["messaging.operation.name"], span.name);
        for key in ["messaging.system", "messaging.operation.type", "messaging.destination.name"] {
            assert!(span.attributes.contains_key(key), "{span:?}");
        }
    }
    spans()
}

fn stations(spans: &[Span]) -> BTreeSet<String> {
    let station = |span: &Span| {
        format!("{} {} {}", span.attributes["service.name"], span.attributes["service.instance.id"], span.name)
    };
    spans.iter().map(station).collect()
}

#[tokio::test]
async fn one_trace_follows_each_message_of_a_batch_through_the_router_and_on_to_its_push() {
    let mut hook = Hook::start().await;
    let (cluster, collector) =
        traced_cluster(json!({ "mode": "im", "push_server_url": hook.url, "console_log_level": 0 })).await;
    let token = cluster.uc1.center().account("ann").await;
    let (mut ann, mut bob) =
        (cluster.uc1.login("ann").token(&token).await, cluster.uc2.login("bob").push_id("apns").await);
    let receipts = ann.submit_all((0..3).map(|_| message_to("bob", "a private matter"))).await;
    for _ in &receipts {
        let (traceparent, post) = (bob.receive().await.traceparent, hook.next().await);
        assert_eq!((traceparent.len(), post.header("traceparent").len()), (55, 55));
        post.answer(200);
    }

    let mut traces = BTreeSet::new();
    for receipt in &receipts {
        let (pushes, spans): (Vec<_>, Vec<_>) =
            trace_of(&collector, &receipt.message_id, 6).await.into_iter().partition(|span| span.name == "push");
        let expected = [
            "deskwire-user-center uc1 create",
            "deskwire-user-center uc1 store",
            "deskwire-user-center uc1 publish",
            "deskwire-message-router router route",
            "deskwire-user-center uc2 deliver",
        ];
        assert_eq!((stations(&spans), pushes.len()), (expected.map(String::from).into(), 1));
        traces.insert(spans[0].trace.clone());
    }
    assert_eq!(traces.len(), 3);

    eventually("the logins are exported", async || {
        collector.spans().iter().any(|span| span.name == "login" && span.attributes["user.id"] == "ann")
            && collector.log_lines().iter().any(|line| line == "logged in")
    })
    .await;
    assert!(!collector.has_seen("a private matter") && !collector.has_seen(&token));
}

#[tokio::test]
async fn a_backends_trace_goes_on_through_the_api_to_a_message_that_waited() {
    let (cluster, collector) = traced_cluster(json!({})).await;
    cluster.uc1.center().account("C1").await;
    let admin = cluster.sc.admin();
    let request = admin.request(Method::POST, "/v1/messages").json(&json!({ "from": "bot", "to": "C1", "text": "hi" }));
    admin.call(request.header("traceparent", format!("00-{}-{}-01", "11".repeat(16), "22".repeat(8)))).await;
    let message = cluster.uc1.login("C1").await.receive().await;

    let spans = trace_of(&collector, &message.message_id, 3).await;
    let expected =
        ["deskwire-service-center sc create", "deskwire-service-center sc store", "deskwire-user-center uc1 deliver"];
    assert_eq!((stations(&spans), &spans[0].trace), (expected.map(String::from).into(), &vec![0x11; 16]));
    eventually("the call is exported", async || {
        collector.spans().iter().any(|span| span.name == "POST /v1/messages" && span.parent == [0x22; 8])
    })
    .await;
    assert!(!collector.has_seen(&admin.key));
}

#[tokio::test]
async fn by_default_a_few_messages_are_traced_and_all_are_counted() {
    let collector = Collector::start().await;
    let mut standalone = standalone(&collector.endpoint, &[("OTEL_SERVICE_NAME", "desk")]).await;
    let desk = standalone.desk();
    let (mut alice, mut user) = (desk.sc.login("alice").await, desk.uc1.login("C1").await);
    // At one in a hundred, none of 3,000 or over 100 would be a chance below one in 10^12.
    let mut traced = 0;
    for _ in 0..30 {
        alice.submit_all((0..100).map(|_| message_to("C1", "hi"))).await;
        for _ in 0..100 {
            traced += usize::from(!user.receive().await.traceparent.is_empty());
        }
    }
    assert!((1..=100).contains(&traced), "{traced} of 3000");
    assert_eq!(desk.metric("deskwire_messages_total", &["accepted"]).await, 3000.0);
    assert_eq!(desk.metric("deskwire_delivery_latency_seconds_count", &[]).await, 3000.0);

    let names = ["connections", "logins", "messages", "delivery.latency", "outbox.depth", "outbox.age", "peers"];
    let is_exported = |name: &&str| collector.metric_names().contains(&format!("deskwire.{name}"));
    eventually("the metrics and spans are exported", async || {
        let spans = collector.spans();
        names.iter().all(is_exported) && spans.iter().filter(|span| span.name == "create").count() == traced
    })
    .await;
    assert_eq!(collector.spans()[0].attributes["service.name"], "desk");
    drop((alice, user));
    assert!(standalone.node.terminate().await.success());
}

#[tokio::test]
async fn nothing_is_traced_without_an_endpoint_or_when_disabled() {
    let collector = Collector::start().await;
    let always = ("OTEL_TRACES_SAMPLER", "always_on");
    for (endpoint, disabled) in [("", "false"), (&*collector.endpoint, "true")] {
        let mut standalone = standalone(endpoint, &[always, ("OTEL_SDK_DISABLED", disabled)]).await;
        let (mut alice, mut user) = (standalone.desk().sc.login("alice").await, standalone.node.login("C1").await);
        alice.send("C1", "hi").await.unwrap();
        assert_eq!(user.receive().await.traceparent, "");
        drop((alice, user));
        standalone.node.terminate().await;
    }
    assert!(!collector.has_seen("deskwire"));
}

#[tokio::test]
async fn a_collector_that_hangs_holds_up_neither_messages_nor_the_exit() {
    let deaf = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut standalone =
        standalone(&format!("http://{}", deaf.local_addr().unwrap()), &[("OTEL_TRACES_SAMPLER", "always_on")]).await;
    let mut alice = standalone.desk().sc.login("alice").await;
    standalone.node.center().account("C1").await;
    // More spans than the exporter's queue holds.
    for _ in 0..30 {
        alice.submit_all((0..100).map(|_| message_to("C1", "hi"))).await;
    }
    drop(alice);
    let asked = Instant::now();
    assert!(standalone.node.terminate().await.success());
    assert_took_at_most(asked, promised_secs(3));
}

#[tokio::test]
async fn a_protocol_that_is_not_built_in_stops_the_start() {
    let mut standalone = Standalone::on(&Sandbox::new(), json!({}));
    export_to(&mut standalone.node, "http://127.0.0.1:1", &[("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")]);
    standalone.node.spawn();
    assert!(!standalone.node.exited().await.success());
    assert!(standalone.node.log().contains("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf"));
}
