//! Client addresses from PROXY headers and `X-Forwarded-For`, written directly and by a real HAProxy.

use std::time::Duration;

use deskwire_e2e::{
    Center, Client, Cluster, Connection, Desk, HaProxy, Wire, eventually, in_time, on_cluster_and_standalone,
};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{ClientFrame, Platform};
use futures_util::SinkExt;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::client_async;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use crate::support::*;

pub const V1: &[u8] = b"PROXY TCP4 203.0.113.7 192.0.2.1 50000 443\r\n";
const V1_IPV6: &[u8] = b"PROXY TCP6 2001:db8::7 2001:db8::1 50000 443\r\n";
const V1_UNKNOWN: &[u8] = b"PROXY UNKNOWN\r\n";
const V2: &[u8] = b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x0c\xcb\0\x71\x08\xc0\0\x02\x01\xc3\x50\x01\xbb";
const V2_WITH_EXTENSION: &[u8] =
    b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x11\xcb\0\x71\x09\xc0\0\x02\x01\xc3\x50\x01\xbb\x04\0\x02\0\0";
const V2_LOCAL: &[u8] = b"\r\n\r\n\0\r\nQUIT\n\x20\0\0\0";
const HEADERS: [(&[u8], &str); 6] = [
    (V1, "203.0.113.7"),
    (V1_IPV6, "2001:db8::7"),
    (V1_UNKNOWN, "127.0.0.1"),
    (V2, "203.0.113.8"),
    (V2_WITH_EXTENSION, "203.0.113.9"),
    (V2_LOCAL, "127.0.0.1"),
];

on_cluster_and_standalone!(
    settings: { "enable_proxy_protocol": true },
    a_header_may_arrive_a_byte_at_a_time,
    a_header_may_arrive_in_one_write_with_the_login,
    the_tcp_port_refuses_a_missing_or_broken_header,
    a_silent_connection_holds_up_nobody,
    the_last_forwarded_address_counts_unless_there_is_a_proxy_header,
);
on_cluster_and_standalone!(
    settings: { "enable_proxy_protocol": true, "trusted_proxies": ["127.0.0.5/32"] },
    only_a_trusted_proxy_is_believed,
);
on_cluster_and_standalone!(with_the_setting_off_nobody_is_believed);

async fn socket_to(center: &Center, wire: Wire, source: &str) -> TcpStream {
    socket_from(source, if wire == Wire::Tcp { center.tcp } else { center.websocket }).await
}

async fn client_after(preamble: &[u8], center: &Center, wire: Wire, source: &str) -> Client {
    let mut socket = socket_to(center, wire, source).await;
    socket.write_all(preamble).await.unwrap();
    Client::new(Connection::over(socket, wire).await)
}

/// The address that `center` gives a client who comes through `socket` with these `X-Forwarded-For` lines.
async fn forwarded_address(center: &Center, socket: TcpStream, lines: &[&str]) -> String {
    let mut phone = center.login("traveller").platform(Platform::Ios).await;
    let mut request = "ws://localhost/".into_client_request().unwrap();
    for line in lines {
        request.headers_mut().append("x-forwarded-for", line.parse().unwrap());
    }
    let (mut websocket, _) = in_time("the handshake", client_async(request, socket)).await.unwrap();
    let login = ClientFrame { id: 1, request: Some(center.login("traveller").request().await) };
    websocket.send(Message::Binary(Wire::WebSocketProtobuf.encode(&login))).await.unwrap();
    phone.other_login().await.address
}

async fn a_header_may_arrive_a_byte_at_a_time(desk: Desk) {
    for (center, wire) in [(&desk.uc1, Wire::Tcp), (&desk.uc2, Wire::WebSocketJson)] {
        for (header, address) in HEADERS {
            let connect = async {
                let mut socket = socket_to(center, wire, "127.0.0.1").await;
                socket.set_nodelay(true).unwrap();
                for &byte in header {
                    socket.write_u8(byte).await.unwrap();
                    // Keeps the bytes apart.
                    tokio::time::sleep(Duration::from_millis(1)).await;
                }
                Client::new(Connection::over(socket, wire).await)
            };
            assert_eq!(address_seen(center, connect).await, address);
        }
    }
}

async fn a_header_may_arrive_in_one_write_with_the_login(desk: Desk) {
    let mut phone = desk.sc.login("alice").platform(Platform::Ios).await;
    let login = Wire::Tcp.encode(&ClientFrame { id: 1, request: Some(desk.sc.login("alice").request().await) });
    for (header, address) in HEADERS {
        let bytes = [header, &(login.len() as u32).to_be_bytes(), &login].concat();
        client_after(&bytes, &desk.sc, Wire::Tcp, "127.0.0.1").await.welcomed(1).await.unwrap();
        assert_eq!(phone.other_login().await.address, address);
    }
}

async fn the_tcp_port_refuses_a_missing_or_broken_header(desk: Desk) {
    let mut direct = desk.uc1.connect(Wire::Tcp).await;
    direct.start(desk.uc1.login("C1").request().await).await;
    let refusal = assert_refused::<()>(Err(direct.error().await), ErrorCode::BadRequest);
    assert!(refusal.message.contains("PROXY"), "{refusal}");
    assert_eq!(direct.closed().await, []);

    let endless = [b"PROXY TCP4 ", &[b'1'; 5000][..]].concat();
    for broken in [b"PROXY TCP4 nonsense 192.0.2.1 1 1\r\n", &endless[..]] {
        let mut client = client_after(broken, &desk.uc1, Wire::Tcp, "127.0.0.1").await;
        client.start(desk.uc1.login("C1").request().await).await;
        let frames = client.closed().await;
        assert!(frames.iter().all(|body| matches!(body, Body::Error(_))));
    }
}

async fn a_silent_connection_holds_up_nobody(desk: Desk) {
    let mut silent = Vec::new();
    for port in [desk.uc1.tcp, desk.uc1.websocket] {
        for start in [&[][..], &V1[..9], &V2[..14]] {
            let mut socket = TcpStream::connect(port).await.unwrap();
            socket.write_all(start).await.unwrap();
            silent.push(socket);
        }
    }
    for wire in Wire::ALL {
        assert_eq!(address_seen(&desk.uc1, client_after(V1, &desk.uc1, wire, "127.0.0.1")).await, "203.0.113.7");
    }
    for socket in &silent {
        assert!(socket.try_read(&mut [0]).is_err(), "the logins waited for a silent connection to be closed");
    }
    for mut socket in silent {
        assert_eq!(in_time("a silent connection is closed", socket.read(&mut [0])).await.unwrap(), 0);
    }
}

async fn the_last_forwarded_address_counts_unless_there_is_a_proxy_header(desk: Desk) {
    let cases: [(&[u8], &[&str], &str); 6] = [
        (b"", &[], "127.0.0.1"),
        (b"", &["198.51.100.1, 198.51.100.2"], "198.51.100.2"),
        (b"", &["198.51.100.1", "2001:db8::2"], "2001:db8::2"),
        (b"", &["198.51.100.3:4711"], "198.51.100.3"),
        (b"", &["198.51.100.1, nonsense"], "127.0.0.1"),
        (V1, &["198.51.100.1"], "203.0.113.7"),
    ];
    for (preamble, lines, address) in cases {
        let mut socket = TcpStream::connect(desk.uc1.websocket).await.unwrap();
        socket.write_all(preamble).await.unwrap();
        assert_eq!(forwarded_address(&desk.uc1, socket, lines).await, address, "{lines:?}");
    }
}

async fn only_a_trusted_proxy_is_believed(desk: Desk) {
    for (peer, address) in [("127.0.0.5", "203.0.113.7"), ("127.0.0.6", "127.0.0.6")] {
        for wire in [Wire::Tcp, Wire::WebSocketJson] {
            assert_eq!(address_seen(&desk.uc1, client_after(V1, &desk.uc1, wire, peer)).await, address);
        }
        let socket = socket_from(peer, desk.uc1.websocket).await;
        assert_eq!(forwarded_address(&desk.uc1, socket, &["203.0.113.7"]).await, address);
    }
}

async fn with_the_setting_off_nobody_is_believed(desk: Desk) {
    let socket = TcpStream::connect(desk.uc1.websocket).await.unwrap();
    assert_eq!(forwarded_address(&desk.uc1, socket, &["203.0.113.7"]).await, "127.0.0.1");
    for header in [V1, V2] {
        let mut client = client_after(header, &desk.uc1, Wire::Tcp, "127.0.0.1").await;
        client.start(desk.uc1.login("C1").request().await).await;
        assert_refused::<()>(Err(client.error().await), ErrorCode::TooLarge);
        assert_eq!(client.closed().await, []);
    }
}

#[tokio::test]
async fn behind_haproxy_every_node_sees_real_addresses_and_takes_health_checks_quietly() {
    let settings = json!({ "enable_proxy_protocol": true, "heartbeat_port": null });
    let cluster = Cluster::start_with(settings).await;
    let (desk, nodes) = (cluster.desk(), [&cluster.uc1, &cluster.uc2, &cluster.sc]);
    let logs_before = nodes.map(|node| node.log().len());

    for version in ["send-proxy", "send-proxy-v2"] {
        for centers in [&[&desk.uc1, &desk.uc2][..], &[&desk.sc]] {
            let proxy = HaProxy::start(&cluster.infra.sandbox, centers, version, None).await;
            let checked = async || proxy.servers("check_status").await == vec!["L4OK"; centers.len() * 2];
            eventually("every server has passed a check", checked).await;

            let (uid, mut reached) = (if centers.len() == 1 { "alice" } else { "C1" }, Vec::new());
            let mut phone = centers[0].login(uid).platform(Platform::Ios).await;
            for wire in [Wire::Tcp, Wire::Tcp, Wire::WebSocketJson, Wire::WebSocketProtobuf] {
                let mut client = client_after(b"", &proxy.front, wire, "127.0.0.7").await;
                log_in(&mut client, &proxy.front, uid).await;
                assert_eq!(phone.other_login().await.address, "127.0.0.7", "{version} {wire:?}");
                reached.push(client.welcome.server_id);
            }
            reached.sort();
            reached.dedup();
            assert_eq!(reached.len(), centers.len());
            assert_eq!(proxy.servers("status").await, vec!["UP"; centers.len() * 2]);
            assert_eq!(proxy.servers("chkfail").await, vec!["0"; centers.len() * 2]);
        }
    }
    for (node, before) in nodes.into_iter().zip(logs_before) {
        let log = node.log().split_off(before);
        assert!(!log.contains("WARN") && !log.contains("ERROR"), "{log}");
    }
    assert_eq!(desk.metric("deskwire_refusals_total", &[]).await, 0.0);
}

#[tokio::test]
async fn behind_haproxy_a_client_cannot_name_its_own_address() {
    let cluster = Cluster::start_with(json!({ "enable_proxy_protocol": true })).await;
    let center = cluster.uc1.center();
    let proxy = HaProxy::start(&cluster.infra.sandbox, &[&center], "send-proxy", None).await;
    let socket = socket_from("127.0.0.7", proxy.front.websocket).await;
    assert_eq!(forwarded_address(&center, socket, &["203.0.113.7"]).await, "127.0.0.7");
    assert_eq!(device_record(&cluster.infra, "traveller", 0).await["address"], "127.0.0.7");
}

#[tokio::test]
async fn behind_haproxy_user_centers_are_restarted_one_at_a_time_and_no_message_is_lost() {
    let mut cluster = Cluster::start_with(json!({ "enable_proxy_protocol": true })).await;
    let desk = cluster.desk();
    let proxy = HaProxy::start(&cluster.infra.sandbox, &[&desk.uc1, &desk.uc2], "send-proxy", None).await;
    let mut alice = desk.sc.login("alice").await;
    let mut user = proxy.front.login("C1").wire(Wire::Tcp).await;

    for _ in 0..2 {
        let node = if user.welcome.server_id == "uc1" { &mut cluster.uc1 } else { &mut cluster.uc2 };
        let unacked = alice.send("C1", "in flight").await.unwrap();
        let (_, goodbye) = tokio::join!(node.printed(&["--cmd=quit"]), user.goodbye());
        assert!(goodbye.reconnect);
        user = proxy.front.login("C1").wire(Wire::Tcp).await;
        assert_eq!(user.receive().await.message_id, unacked.message_id);
        assert!(node.exited().await.success());
        node.start().await;
        eventually("every server is up", async || proxy.servers("status").await == ["UP"; 4]).await;
    }
}
