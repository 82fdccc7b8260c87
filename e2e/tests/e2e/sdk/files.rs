//! Attachments stream up and down, wherever the client is connected.

use std::io::Cursor;

use deskwire_client::{Draft, Error, ErrorCode, Options, Upload};
use deskwire_e2e::{Standalone, in_time};
use tokio::io::{empty, sink};

use super::transports::terminate_tls;
use super::{connect, next_message, options};

fn log_of(size: usize) -> Upload {
    Upload { name: "printer.log".into(), size: size as u64, ..Upload::default() }
}

#[tokio::test]
async fn a_file_arrives_whole_over_tcp_websocket_tls_and_a_named_base() {
    let standalone = Standalone::start().await;
    let desk = standalone.desk();
    let (alice, mut events) = connect(options(&desk.sc, desk.sc.tcp, "alice").await).await;
    let (token, (port, root)) = (desk.uc1.account("C1").await, terminate_tls(desk.uc1.websocket).await);
    let at = |address: String| Options::new(address, "C1", &token).root_certificates(root.clone());

    for options in [
        at(format!("tcp://{}", desk.uc1.tcp)),
        at(format!("ws://{}", desk.uc1.websocket)),
        at(format!("wss://127.0.0.1:{port}")),
        at(format!("tcp://{}", desk.uc1.tcp)).files_url(format!("https://127.0.0.1:{port}")),
    ] {
        let (customer, _events) = connect(options).await;
        let content: Vec<u8> = rand::random_iter().take(300_000).collect();
        let upload = customer.upload(log_of(content.len()), Cursor::new(content.clone()));
        let draft = Draft::for_ticket("The log").attachment(in_time("the upload", upload).await.unwrap());
        in_time("the receipt", customer.enqueue(draft).await.unwrap()).await.unwrap();

        let attachment = *next_message(&mut events).await.attachment.unwrap();
        for client in [&alice, &customer] {
            let mut copy = Vec::new();
            let described = in_time("the download", client.download(&attachment.attachment_id, &mut copy)).await;
            assert!(described.unwrap() == attachment && copy == content);
        }
        in_time("the close", customer.close()).await;
    }
}

#[tokio::test]
async fn a_transfer_that_cannot_work_says_why() {
    let standalone = Standalone::start().await;
    let center = standalone.desk().uc1;
    let (customer, _events) = connect(options(&center, center.tcp, "C1").await).await;

    let too_short = in_time("the upload", customer.upload(log_of(10), &b"short"[..])).await.unwrap_err();
    assert!(matches!(too_short, Error::FileTransfer(_)) && too_short.to_string().contains("shorter"), "{too_short}");
    let too_large = in_time("the upload", customer.upload(log_of(1 << 30), empty())).await.unwrap_err();
    assert_eq!(too_large.code(), Some(ErrorCode::TooLarge));

    let stored = in_time("the upload", customer.upload(log_of(4), &b"mine, and more"[..])).await.unwrap();
    let (stranger, _events) = connect(options(&center, center.tcp, "C2").await).await;
    let refusal = in_time("the download", stranger.download(&stored.attachment_id, &mut sink())).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::Forbidden));

    let elsewhere = format!("http://{}/elsewhere", center.websocket);
    let (astray, _events) = connect(options(&center, center.tcp, "C1").await.files_url(elsewhere)).await;
    let failure = in_time("the download", astray.download(&stored.attachment_id, &mut sink())).await.unwrap_err();
    assert!(!failure.to_string().contains("signature"), "{failure}");
}
