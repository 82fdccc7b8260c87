//! Clients that log in and stop reading.

use deskwire_e2e::{Wire, message_to};
use deskwire_schemas::v1::Signal;
use deskwire_schemas::v1::client_frame::Request;
use serde_json::json;
use tokio::net::TcpSocket;

use crate::bystander::Bystanders;
use crate::scene::{Scene, log_in_over};

#[tokio::test]
async fn a_thousand_clients_that_stop_reading_cost_a_window_each_and_lose_no_message() {
    let scene = Scene::start(json!({ "send_rate_limit": 0 })).await;
    let bystanders = Bystanders::start(&scene.center).await;
    let mut stalled = Vec::new();
    for (uid, token) in scene.accounts(1000).await {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(32 * 1024).unwrap();
        let socket = socket.connect(scene.center.tcp).await.unwrap();
        stalled.push((log_in_over(socket, Wire::Tcp, &scene.center, &uid, &token).await.unwrap(), uid));
    }

    // A gigabyte in all. Signals fill the same window as messages, and spare Redis the holding of it.
    let (mut sender, text) = (scene.center.login("sender").wire(Wire::Tcp).await, "x".repeat(60_000));
    for (_, uid) in &stalled {
        let signal = Request::Signal(Signal { to: uid.clone(), text: text.clone(), ..Signal::default() });
        for id in sender.start_all(vec![signal; 17]).await {
            sender.reply(id).await.unwrap();
        }
    }
    let (reader, uid) = &mut stalled[0];
    let receipts = sender.submit_all(vec![message_to(uid, &text); 200]).await;
    bystanders.assert_undisturbed();
    scene.assert_coped_within_mib(600);

    for receipt in receipts {
        assert_eq!(reader.message().await.message_id, receipt.message_id);
    }
}
