//! The API's description, checked against what the API does.

use std::collections::BTreeSet;

use deskwire_e2e::{Admin, Cluster, Desk, Hook, Standalone, on_cluster_and_standalone};
use deskwire_schemas::v1::Platform;
use reqwest::Method;
use serde_json::{Value, json};

on_cluster_and_standalone!(
    settings: { "msg_record": true },
    every_call_is_described_as_it_answers,
    every_call_needs_the_key_and_no_client_port_serves_any,
);

async fn description(admin: &Admin) -> Value {
    admin.request(Method::GET, "/openapi.json").send().await.unwrap().json().await.unwrap()
}

fn calls(document: &Value) -> BTreeSet<(&str, &str)> {
    let paths = document["paths"].as_object().unwrap().iter();
    paths.flat_map(|(path, item)| item.as_object().unwrap().keys().map(move |verb| (&**verb, &**path))).collect()
}

fn method(verb: &str) -> Method {
    verb.to_uppercase().parse().unwrap()
}

/// `body` is a request body or a response of the document.
fn assert_describes(document: &Value, body: &Value, value: &Value) {
    assert_fits(document, &body["content"]["application/json"]["schema"], value);
}

/// Stricter than JSON Schema: a property that is not described fails too.
fn assert_fits(document: &Value, schema: &Value, value: &Value) {
    if let Some(reference) = schema["$ref"].as_str() {
        return assert_fits(document, document.pointer(&reference[1..]).expect(reference), value);
    }
    match (schema["type"].as_str(), value) {
        (Some("object"), Value::Object(fields)) => {
            for (name, field) in fields {
                assert_fits(document, schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]), field);
            }
        }
        (Some("array"), Value::Array(items)) => {
            items.iter().for_each(|item| assert_fits(document, &schema["items"], item))
        }
        (Some("string"), Value::String(text)) => {
            assert!(schema["enum"].as_array().is_none_or(|names| names.contains(value)), "{value} is not in {schema}");
            assert!(schema["format"] != "uint64" || text.parse::<u64>().is_ok(), "{value} is not a number");
        }
        (Some("integer"), Value::Number(_)) | (Some("boolean"), Value::Bool(_)) => {}
        _ => panic!("{value} does not fit {schema}"),
    }
}

async fn every_call_is_described_as_it_answers(desk: Desk) {
    let _alice = desk.sc.login("alice").await;
    let mut phone = desk.uc1.login("C1").platform(Platform::Ios).push_id("apns-1").await;
    let attachment = desk.uc1.files().upload(&mut phone, "", b"paper jam").await;
    phone.send_attachment("", &attachment).await.unwrap();
    let ticket = phone.ticket("assigned").await;
    let mut examples = vec![
        ("post", "/v1/tokens", json!({ "uid": "C1", "class": 1, "ttl_ms": "60000", "profile": { "name": "Cy" } })),
        ("post", "/v1/presence", json!({ "uids": ["C1", "alice"] })),
        ("post", "/v1/messages", json!({ "from": "bot", "to": "C1", "client_id": "1", "text": "hi" })),
        ("get", "/v1/engineers", Value::Null),
        ("get", "/v1/nodes", Value::Null),
        ("get", "/v1/stats", Value::Null),
        ("get", "/v1/msg-record", Value::Null),
        ("post", "/v1/tickets", json!({ "uid": "C1", "queue": "printers", "topic": "Smoke" })),
        ("post", "/v1/tickets/{ticket_id}/transfer", json!({ "queue": "printers", "note": "Urgent" })),
        ("post", "/v1/tickets/{ticket_id}/close", json!({})),
        ("get", "/v1/tickets", Value::Null),
        ("get", "/v1/attachments/{attachment_id}", Value::Null),
        ("get", "/v1/users/{uid}", Value::Null),
        ("get", "/v1/users/{uid}/history", Value::Null),
        ("get", "/v1/users/{uid}/export", Value::Null),
        ("delete", "/v1/tokens/{uid}", Value::Null),
        ("delete", "/v1/users/{uid}", Value::Null),
    ];
    let is_standalone = desk.admins.len() == 1;
    examples.extend(is_standalone.then_some(("get", "/sources", Value::Null)));
    let document = description(&desk.admin).await;
    assert_eq!(calls(&document), examples.iter().map(|&(verb, path, _)| (verb, path)).collect());

    for (verb, path, body) in examples {
        let operation = &document["paths"][path][verb];
        let filled = (path.replace("{uid}", "C1").replace("{ticket_id}", &ticket.ticket_id))
            .replace("{attachment_id}", &attachment.attachment_id);
        let request = || desk.admin.request(method(verb), &filled).json(&body);
        if !body.is_null() {
            assert_describes(&document, &operation["requestBody"], &body);
        }
        let (status, answer) = desk.admin.call(request()).await;
        assert_eq!(status, 200, "{path}: {answer}");
        assert_describes(&document, &operation["responses"]["200"], &answer);
        let refusal = request().send().await.unwrap().json().await.unwrap();
        assert_describes(&document, &operation["responses"]["default"], &refusal);
    }
}

async fn every_call_needs_the_key_and_no_client_port_serves_any(desk: Desk) {
    let document = description(&desk.admin).await;
    for (verb, path) in calls(&document) {
        let request = desk.admin.request(method(verb), &path.replace("{uid}", "C1"));
        let response = request.bearer_auth("wrong").send().await.unwrap();
        assert_eq!(response.status(), 401, "{path}");
        assert_eq!(response.headers()["www-authenticate"], "Bearer");
    }
    for (verb, path) in calls(&document).into_iter().chain([("get", "/openapi.json"), ("get", "/metrics")]) {
        for center in [&desk.uc1, &desk.sc] {
            let ask = |port| Admin::new(port).request(method(verb), path).bearer_auth(&desk.admin.key).send();
            assert_eq!(ask(center.websocket).await.unwrap().status(), 404, "{path}");
            assert!(ask(center.tcp).await.is_err(), "the TCP port answered {path} in HTTP");
        }
    }
}

#[tokio::test]
async fn the_router_serves_no_api() {
    let cluster = Cluster::start().await;
    for path in ["/v1/nodes", "/openapi.json"] {
        assert_eq!(cluster.router.admin().get(path).await.0, 404);
    }
}

#[tokio::test]
async fn webhook_bodies_are_described_as_they_are_posted() {
    let (mut pushes, mut states) = (Hook::start().await, Hook::start().await);
    let settings = json!({ "push_server_url": pushes.url, "public_user_state_push_url": states.url });
    let standalone = Standalone::start_with(settings).await;
    let desk = standalone.desk();
    crate::push::with_a_phone_away(&desk).await.send("C1", "hello").await.unwrap();

    let document = description(&desk.admin).await;
    for (name, hook) in [("push_server_url", &mut pushes), ("public_user_state_push_url", &mut states)] {
        assert_describes(&document, &document["webhooks"][name]["post"]["requestBody"], &hook.accept().await);
    }
}

#[tokio::test]
async fn events_are_described_as_they_are_posted() {
    let mut events = Hook::start().await;
    let standalone = Standalone::start_with(json!({ "event_webhook_url": events.url })).await;
    standalone.node.login("C1").await.send("", "hello").await.unwrap();

    let document = description(&standalone.node.admin()).await;
    for name in ["event_webhook_url.ticket", "event_webhook_url.message"] {
        assert_describes(&document, &document["webhooks"][name]["post"]["requestBody"], &events.accept().await);
    }
}
