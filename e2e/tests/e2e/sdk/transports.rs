//! Every kind of address carries a conversation, and TLS trusts only what it should.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use deskwire_client::{Error, Options};
use deskwire_e2e::{Standalone, in_time};
use rustls::ServerConfig;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use super::{connect, next_message};

/// Ends TLS in front of `target` for the rest of the test. Returns its port, and its certificate for `127.0.0.1`.
pub async fn terminate_tls(target: SocketAddr) -> (u16, String) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], identity.signing_key.into());
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        loop {
            let handshake = acceptor.accept(listener.accept().await.unwrap().0);
            tokio::spawn(async move {
                copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(target).await?).await
            });
        }
    });
    (port, identity.cert.pem())
}

#[tokio::test]
async fn every_scheme_carries_the_largest_message_both_ways() {
    let standalone = Standalone::start().await;
    let desk = standalone.desk();
    let mut alice = desk.sc.login("alice").await;
    let token = desk.uc1.account("C1").await;
    let ((tls_port, tls_root), (wss_port, wss_root)) =
        (terminate_tls(desk.uc1.tcp).await, terminate_tls(desk.uc1.websocket).await);

    for address in [
        format!("tcp://{}", desk.uc1.tcp),
        format!("ws://{}", desk.uc1.websocket),
        format!("tls://127.0.0.1:{tls_port}"),
        format!("wss://127.0.0.1:{wss_port}"),
    ] {
        let options = Options::new(&address, "C1", &token).root_certificates(format!("{tls_root}{wss_root}"));
        let (client, mut events) = connect(options).await;
        let text = address.clone() + &".".repeat(deskwire_schemas::limits::CONTENT - address.len());
        in_time("the receipt", client.send("alice", &text)).await.unwrap();
        assert!(alice.receive().await.text == text, "{address}");
        alice.send("C1", &text).await.unwrap();
        assert!(next_message(&mut events).await.text == text, "{address}");
        in_time("the close", client.close()).await;
    }
}

#[tokio::test]
async fn a_certificate_from_an_unknown_root_is_refused() {
    let standalone = Standalone::start().await;
    let center = standalone.desk().uc1;
    let token = center.account("C1").await;
    let ((port, _), (_, other_root)) = (terminate_tls(center.tcp).await, terminate_tls(center.tcp).await);
    let options = || Options::new(format!("tls://127.0.0.1:{port}"), "C1", &token);

    for options in [options(), options().root_certificates(other_root)] {
        let error = in_time("the handshake", options.connect()).await.err().expect("a refusal");
        assert!(matches!(error, Error::Unreachable { .. }) && error.to_string().contains("certificate"), "{error}");
    }
}
