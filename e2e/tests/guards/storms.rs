//! More logins at once than a node can serve.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use deskwire_e2e::{Center, Client, Wire};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::Status;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::bystander::Bystanders;
use crate::scene::{Scene, log_in_over};
use crate::support::*;

const CROWD: usize = 15_000;
/// Room for several rounds of the longest wait that a node asks for.
const ALL_BACK_WITHIN: Duration = Duration::from_secs(90);

/// Waits as long as each refusal asks. The crowd has many addresses, since one has too few ports for it.
async fn get_in(center: Center, number: usize, (uid, token): (String, String)) -> Client {
    loop {
        let socket = socket_from(&format!("127.0.1.{}", 1 + number % 250), center.tcp).await;
        socket.set_zero_linger().unwrap();
        match log_in_over(socket, Wire::Tcp, &center, &uid, &token).await {
            Ok(client) => return client,
            refused => {
                let refusal = assert_refused(refused, ErrorCode::Unavailable);
                assert!(refusal.retry_after_ms > 0, "{refusal}");
                sleep(Duration::from_millis(refusal.retry_after_ms.into())).await;
            }
        }
    }
}

#[tokio::test]
async fn fifteen_thousand_clients_that_drop_and_return_at_once_all_get_back_in() {
    let scene = Scene::start(json!({})).await;
    let bystanders = Bystanders::start(&scene.center).await;
    let mut accounts = scene.accounts(CROWD + 1).await;
    let probe = accounts.pop().unwrap();
    let logins = || accounts.iter().enumerate().map(|(n, account)| get_in(scene.center.clone(), n, account.clone()));
    let crowd: Vec<_> = stream::iter(logins()).buffer_unordered(200).collect().await;

    drop(crowd);
    let (dropped, returning) = (Instant::now(), logins().collect::<JoinSet<_>>());
    let keep_probing = async {
        loop {
            get_in(scene.center.clone(), 0, probe.clone()).await.ping().await;
            sleep(Duration::from_millis(100)).await;
        }
    };
    let _crowd = tokio::select! {
        crowd = timeout(ALL_BACK_WITHIN, returning.join_all()) => crowd.expect("everyone gets back in"),
        never = keep_probing => never,
    };
    println!("all were back after {:?}", dropped.elapsed());

    let mut observer = scene.center.login("observer").await;
    for some in accounts.chunks(1000) {
        let uids: Vec<_> = some.iter().map(|(uid, _)| &**uid).collect();
        assert!(observer.presence(&uids).await.unwrap().iter().all(|entry| entry.status() == Status::Online));
    }
    bystanders.assert_undisturbed();
    scene.assert_coped_within_mib(200);
}

#[tokio::test]
async fn logins_beyond_what_the_store_takes_are_told_to_return_at_different_times() {
    let mut scene = Scene::start(json!({})).await;
    let mut connected = scene.center.login("connected").await;
    let mut waiting = Vec::new();
    for (uid, token) in scene.accounts(400).await {
        waiting.push((scene.center.connect(Wire::Tcp).await, scene.center.login(&uid).token(&token).request().await));
    }

    scene.infra.redis_server.freeze();
    let began = Instant::now();
    let answers = waiting.into_iter().map(async |(mut client, login)| client.ask(login).await);
    let refusals = answers.collect::<JoinSet<_>>().join_all().await;
    assert_took_at_most(began, promised_secs(5));
    let waits: BTreeSet<_> = (refusals.into_iter().map(|answer| assert_refused(answer, ErrorCode::Unavailable)))
        .filter(|refusal| refusal.message.contains("more logins at once"))
        .map(|refusal| refusal.retry_after_ms / 1000)
        .collect();
    assert!(waits.len() >= 5 && waits.iter().all(|seconds| (1..10).contains(seconds)), "{waits:?}");

    scene.infra.redis_server.thaw();
    send_until_accepted(&mut connected, "C0", "still connected").await;
}
