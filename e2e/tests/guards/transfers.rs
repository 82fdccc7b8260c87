//! Attachments' links, which work without a login.

use std::time::Duration;

use deskwire_e2e::{PATIENCE, Wire, in_time, within};
use futures_util::future::join_all;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use crate::bystander::Bystanders;
use crate::files::{crowd_the_door, start_with_few_files};
use crate::scene::Scene;

/// Far more than the sockets' buffers hold.
const SIZE: usize = 4 * 1024 * 1024;
const STALL: Duration = Duration::from_secs(30);

/// Each of another account, and more than it takes to fill every slot.
async fn links_to_files(scene: &Scene) -> Vec<String> {
    scene.center.account("C2").await;
    let mut paths = Vec::new();
    for number in 0..17 {
        let mut user = scene.center.login(&format!("sender-{number}")).await;
        let attachment = scene.center.files().upload(&mut user, "C2", &vec![7; SIZE]).await;
        paths.push(user.download_link(&attachment).await.unwrap().path);
    }
    paths
}

async fn request(scene: &Scene, path: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(32 * 1024).unwrap();
    let mut socket = socket.connect(scene.center.websocket).await.unwrap();
    socket.write_all(format!("GET {path} HTTP/1.1\r\nhost: desk\r\n\r\n").as_bytes()).await.unwrap();
    socket
}

/// Reads no further.
async fn status(socket: &mut TcpStream) -> u16 {
    let mut line = [0; 12];
    in_time("a response", socket.read_exact(&mut line)).await.unwrap();
    str::from_utf8(&line[9..]).unwrap().parse().unwrap()
}

/// Begins downloads until one is refused.
async fn stall_downloads(scene: &Scene, paths: &[String]) -> Vec<TcpStream> {
    let mut stalled = Vec::new();
    for path in paths.iter().cycle().take(1000) {
        let mut socket = request(scene, path).await;
        match status(&mut socket).await {
            200 => stalled.push(socket),
            503 => return stalled,
            other => panic!("the status is {other}"),
        }
    }
    panic!("downloads have no bound");
}

#[tokio::test]
async fn downloads_that_nobody_reads_are_bounded_and_ended() {
    let scene = Scene::start(json!({})).await;
    let (bystanders, paths) = (Bystanders::start(&scene.center).await, links_to_files(&scene).await);
    let stalled = stall_downloads(&scene, &paths).await;
    assert_eq!(stalled.len(), 256);

    within(STALL + PATIENCE, "a slot is free", async || scene.center.files().get(&paths[0]).await.status() == 200)
        .await;
    bystanders.assert_undisturbed();
    scene.assert_coped_within_mib(300);
}

#[tokio::test]
async fn one_accounts_downloads_leave_room_for_others() {
    let scene = Scene::start(json!({})).await;
    let paths = links_to_files(&scene).await;
    let stalled = stall_downloads(&scene, &paths[..1]).await;
    assert_eq!(stalled.len(), 16);
    assert_eq!(scene.center.files().get(&paths[1]).await.status(), 200);
}

#[tokio::test]
async fn downloads_cannot_take_the_last_files_and_a_crowd_does_not_end_them() {
    let scene = start_with_few_files().await;
    let (bystanders, paths) = (Bystanders::start(&scene.center).await, links_to_files(&scene).await);
    let mut stalled = stall_downloads(&scene, &paths).await;
    let _silent = crowd_the_door(&scene).await;
    scene.center.login("next").wire(Wire::Tcp).await;

    let mut rest = Vec::new();
    in_time("the download", stalled[0].read_to_end(&mut rest)).await.unwrap();
    assert!(rest.ends_with(&vec![7; SIZE]));
    assert!(!scene.node.log().contains("open files"), "the node ran out of files");
    bystanders.assert_undisturbed();
    scene.assert_coped_within_mib(150);
}

#[tokio::test]
async fn forged_links_do_not_pile_up_in_front_of_the_store() {
    let mut scene = Scene::start(json!({})).await;
    let forged = |id: &str| format!("/files/{id}?expires=1&signature=0");
    assert_eq!(scene.center.files().get(&forged(&"x".repeat(30_000))).await.status(), 400);

    let mut sockets = Vec::new();
    for _ in 0..1000 {
        sockets.push(TcpStream::connect(scene.center.websocket).await.unwrap());
    }
    scene.infra.redis_server.freeze();
    let request = format!("GET {} HTTP/1.1\r\nhost: desk\r\nconnection: close\r\n\r\n", forged("x"));
    let responses = join_all(sockets.iter_mut().map(async |socket| {
        socket.write_all(request.as_bytes()).await.unwrap();
        let mut response = String::new();
        in_time("a response", socket.read_to_string(&mut response)).await.unwrap();
        response
    }));
    assert!(responses.await.iter().any(|response| response.contains("too many requests for files")));
    scene.assert_coped_within_mib(150);
}
