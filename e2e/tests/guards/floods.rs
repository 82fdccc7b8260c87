//! Clients that send requests as fast as they can.

use std::time::Duration;

use deskwire_e2e::{Client, Wire, eventually, message_to};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::*;
use futures_util::future::join_all;
use serde_json::json;
use tokio::time::timeout;

use crate::bystander::Bystanders;
use crate::scene::Scene;
use crate::support::*;

const DEAF_FOR: Duration = Duration::from_secs(2);

fn every_kind() -> Vec<Request> {
    vec![
        Request::Send(message_to("target", "again")),
        Request::Signal(Signal { to: "target".into(), ..Signal::default() }),
        Request::Ack(Ack { seq: u64::MAX }),
        Request::SetStatus(SetStatus { status: Status::Busy.into() }),
        Request::SetPushId(SetPushId { push_id: "x".repeat(4000) }),
        Request::QueryPresence(QueryPresence { uids: vec!["target".into(); 1000] }),
        Request::ListEngineers(ListEngineers { watch: true }),
        Request::Ping(Empty {}),
        Request::Login(Login::default()),
    ]
}

async fn flood_until_refused(client: &mut Client, request: &Request) {
    eventually(&format!("{:.30} is limited", format!("{request:?}")), async || {
        let mut limited = false;
        for id in client.start_all(vec![request.clone(); 100]).await {
            let reply = client.reply(id).await;
            limited |= is_refused(&reply, ErrorCode::RateLimited) && reply.unwrap_err().retry_after_ms > 0;
        }
        limited
    })
    .await;
}

async fn flood_without_reading(client: &mut Client, request: Request) {
    let payload = Wire::Tcp.encode(&ClientFrame { id: 1, request: Some(request) });
    let flood = async {
        loop {
            client.connection.feed_payload(payload.clone()).await.expect("the session stays open");
            tokio::task::coop::consume_budget().await;
        }
    };
    let _ = timeout(DEAF_FOR, flood).await;
}

#[tokio::test]
async fn a_flood_of_any_request_is_refused_and_slowed() {
    let scene = Scene::start(json!({})).await;
    let bystanders = Bystanders::start(&scene.center).await;
    scene.center.account("target").await;
    let mut flooders = Vec::new();
    for (number, request) in every_kind().into_iter().enumerate() {
        let mut client = scene.center.login(&format!("flooder-{number}")).wire(Wire::Tcp).await;
        flood_until_refused(&mut client, &request).await;
        flooders.push((client, request));
    }
    join_all(flooders.iter_mut().map(|(client, request)| flood_without_reading(client, request.clone()))).await;
    bystanders.assert_undisturbed();
    scene.assert_coped_within_mib(120);
}
