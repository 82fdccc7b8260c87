//! A node that may open few files.

use deskwire_e2e::{Wire, eventually};
use deskwire_schemas::ErrorCode;
use serde_json::json;
use tokio::net::TcpStream;

use crate::bystander::Bystanders;
use crate::scene::Scene;
use crate::support::*;

const FILES: usize = 256;

pub async fn start_with_few_files() -> Scene {
    let mut scene = Scene::prepare(json!({})).await;
    scene.node.run_under("prlimit", &[&format!("--nofile={FILES}")]);
    scene.node.start().await;
    scene
}

pub async fn crowd_the_door(scene: &Scene) -> Vec<TcpStream> {
    let mut silent = Vec::new();
    for _ in 0..4 * FILES {
        silent.push(TcpStream::connect(scene.center.tcp).await.unwrap());
    }
    silent
}

#[tokio::test]
async fn clients_cannot_take_the_last_files() {
    let scene = start_with_few_files().await;
    let bystanders = Bystanders::start(&scene.center).await;

    let _silent = crowd_the_door(&scene).await;
    let mut seated = Vec::new();
    let refusal = loop {
        match scene.center.login(&format!("C{}", seated.len())).wire(Wire::Tcp).attempt().await {
            Ok(client) => seated.push(client),
            refused => break assert_refused(refused, ErrorCode::Unavailable),
        }
    };
    assert!(refusal.message.contains("open files") && refusal.retry_after_ms > 0, "{refusal}");
    assert!(seated.len() > FILES * 3 / 4, "only {} got in", seated.len());
    let _more_silent = crowd_the_door(&scene).await;
    assert!(scene.node.admin().is_ready().await);
    bystanders.assert_undisturbed();
    scene.assert_coped_within_mib(100);

    scene.infra.ask_redis::<()>("CLIENT KILL TYPE normal").await;
    scene.node.logs("rejoined the store").await;
    send_until_accepted(&mut seated[0], "C1", "Redis is back").await;
    seated.pop();
    let gets_in = async || scene.center.login("next").wire(Wire::Tcp).attempt().await.is_ok();
    eventually("the seat is free again", gets_in).await;
    assert!(!scene.node.log().contains("cannot accept"), "the node ran out of files");
}
