//! The other tests mean something only if the harness's faults are real.

use std::collections::HashSet;
use std::net::Ipv4Addr;

use deskwire_e2e::{Infra, Relay, Sandbox, in_time};
use redis::AsyncTypedCommands;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

#[test]
fn sandboxes_never_share_a_port() {
    let sandboxes = [Sandbox::new(), Sandbox::new()];
    let ports: HashSet<_> = sandboxes.iter().cycle().take(150).map(|sandbox| sandbox.port()).collect();
    assert_eq!(ports.len(), 150);
}

#[tokio::test]
async fn a_swallowed_link_loses_bytes_and_a_cut_one_closes() {
    let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let relay = Relay::start(&Sandbox::new(), server.local_addr().unwrap()).await;
    let open_link = async || {
        let mut near = TcpStream::connect(relay.address).await.unwrap();
        let (mut far, _) = server.accept().await.unwrap();
        near.write_u8(7).await.unwrap();
        assert_eq!(in_time("the byte arrives", far.read_u8()).await.unwrap(), 7);
        (near, far)
    };

    let (mut near, mut far) = open_link().await;
    relay.swallow();
    // More than the sockets can buffer, so the write ends only if the relay reads it.
    in_time("the write ends", near.write_all(&vec![0; 32 << 20])).await.unwrap();
    relay.restore();
    assert!(in_time("the close", far.read_u8()).await.is_err());

    let (mut near, _far) = open_link().await;
    relay.cut();
    assert!(in_time("the close", near.read_u8()).await.is_err());
}

#[tokio::test]
async fn redis_keeps_its_data_across_a_restart_and_a_listener_misses_nothing() {
    let mut infra = Infra::start().await;
    let token = infra.accounts().token("C1", false).await;
    infra.redis_server.kill();
    infra.redis_server.spawn();
    infra.ready().await;
    assert_eq!(infra.redis().await.hget("C1", "token:0").await.unwrap(), Some(token));

    let mut listener = infra.bus().await.listen("numbers").await;
    let publisher = infra.bus().await;
    for number in 0..200 {
        publisher.publish("numbers", vec![number]).await;
    }
    assert_eq!(listener.so_far().await.len(), 200);
}
