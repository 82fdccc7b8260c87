//! Guessing tokens through a proxy that everybody shares.

use std::time::Duration;

use deskwire_e2e::{Center, Client, HaProxy, Wire};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::Error;
use futures_util::future::join_all;
use serde_json::json;

use crate::bystander::Bystanders;
use crate::scene::{Scene, log_in_over};
use crate::support::*;

async fn log_in_from(source: &str, front: &Center, wire: Wire, uid: &str, token: &str) -> Result<Client, Error> {
    let port = if wire == Wire::Tcp { front.tcp } else { front.websocket };
    log_in_over(socket_from(source, port).await, wire, front, uid, token).await
}

/// How many guesses were looked at before one was turned away.
async fn guesses_allowed(source: &str, front: &Center, wire: Wire, uid: impl Fn(usize) -> String) -> usize {
    for count in 0..2000 {
        let outcome = log_in_from(source, front, wire, &uid(count), "guess").await;
        if is_refused(&outcome, ErrorCode::RateLimited) {
            assert!(outcome.unwrap_err().retry_after_ms > 0);
            return count;
        }
        assert_refused(outcome, ErrorCode::Unauthorized);
    }
    panic!("{source} may guess without end");
}

#[tokio::test]
async fn a_guesser_is_slowed_and_others_behind_the_same_proxy_are_not() {
    let scene = Scene::start(json!({ "enable_proxy_protocol": true, "trusted_proxies": ["127.0.0.1"] })).await;
    let proxy = HaProxy::start(&scene.infra.sandbox, &[&scene.center], "send-proxy-v2", None).await;
    let (front, token) = (&proxy.front, scene.center.account("C1").await);
    let bystanders = Bystanders::start(front).await;

    // Each guesser finds a whole allowance, so none was charged for the one before.
    for (wire, network) in [(Wire::Tcp, "127.0.2"), (Wire::WebSocketJson, "127.0.3")] {
        let [at_one, at_many, owner] = [1, 2, 3].map(|host| format!("{network}.{host}"));
        assert!((10..30).contains(&guesses_allowed(&at_one, front, wire, |_| "C1".into()).await));
        log_in_from(&owner, front, wire, "C1", &token).await.unwrap();
        assert!(guesses_allowed(&at_many, front, wire, |count| format!("U{count}")).await >= 200);
        log_in_from(&owner, front, wire, "C1", &token).await.unwrap();
    }
    bystanders.assert_undisturbed();
    scene.assert_coped_within_mib(100);
}

#[tokio::test]
async fn a_trusted_proxy_that_names_no_client_is_never_barred_as_a_whole() {
    let scene = Scene::start(json!({})).await;
    for count in 0..400 {
        let outcome = log_in_from("127.0.0.1", &scene.center, Wire::Tcp, &format!("U{count}"), "guess").await;
        assert_refused(outcome, ErrorCode::Unauthorized);
    }
}

#[tokio::test]
async fn guesses_that_come_together_get_no_more_than_the_allowance() {
    let mut scene = Scene::prepare(json!({})).await;
    let relay = scene.infra.relay_redis(&mut scene.node).await;
    scene.node.start().await;
    let guess = scene.center.login("C1").token("guess").request().await;
    let mut guessers = join_all((0..200).map(|_| scene.center.connect(Wire::Tcp))).await;

    // All arrive before the store has answered the first.
    relay.delay(Duration::from_millis(50));
    let answers = join_all(guessers.iter_mut().map(|guesser| guesser.ask(guess.clone()))).await;
    let looked_at = answers.iter().filter(|answer| is_refused(answer, ErrorCode::Unauthorized)).count();
    assert!((1..30).contains(&looked_at), "{looked_at} were looked at");
}
