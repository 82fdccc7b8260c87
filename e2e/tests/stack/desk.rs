//! The support desk across the stack's nodes.

use deskwire_e2e::{Admin, Connection, FilePort, Wire, eventually};
use deskwire_schemas::v1::Attachment;
use serde_json::json;

use crate::compose::Stack;
use crate::region::{customer_token, log_in};

/// Larger than any buffer on its way.
fn screenshot() -> Vec<u8> {
    (0..251).cycle().take(3 << 20).collect()
}

/// Needs two UserCenters, and no other engineer. Leaves the ticket closed, and both sides logged out.
pub async fn a_ticket_with_an_attachment_is_served(stack: &Stack, api: &Admin) -> Attachment {
    let token = api.issue_token(json!({ "uid": "helper", "engineer": true })).await;
    let connection = Connection::open(stack.address("ENGINEER_TCP_PORT"), Wire::Tcp).await;
    let mut engineer = log_in(connection, "helper", &token).await.unwrap();
    let mut user = stack.visitor(Wire::Tcp, "asker", &customer_token(api, "asker").await).await.unwrap();
    let [users, engineers] = ["USER_WS_PORT", "ENGINEER_WS_PORT"].map(|port| FilePort(stack.address(port)));

    let attachment = users.upload(&mut user, "", &screenshot()).await;
    user.send_attachment("", &attachment).await.unwrap();
    let ticket = engineer.ticket("assigned").await;
    assert_eq!(engineer.receive().await.attachment.as_deref(), Some(&attachment));
    assert!(engineers.download(&mut engineer, &attachment).await == screenshot());

    let link = user.download_link(&attachment).await.unwrap();
    assert_eq!(link.port, u32::from(users.0.port()));
    // HAProxy picks the replica, so each is also asked for its own view of the volume.
    for replica in stack.replicas("user-center").await {
        let size = replica.shell(&format!("wc -c < /var/lib/attachments/{}", attachment.attachment_id)).await;
        assert_eq!(size, screenshot().len().to_string());
        assert!(users.download(&mut user, &attachment).await == screenshot());
    }

    engineer.send("asker", "Fixed").await.unwrap();
    user.receive().await;
    engineer.close_ticket(&ticket.ticket_id).await.unwrap();
    user.ticket("closed").await;
    assert_eq!(user.history_of("").await.messages.len(), 2);
    tokio::join!(user.logout(), engineer.logout());
    attachment
}

pub async fn the_conversation_is_still_there(stack: &Stack, api: &Admin, attachment: &Attachment) {
    let mut user = stack.visitor(Wire::Tcp, "asker", &customer_token(api, "asker").await).await.unwrap();
    eventually("the history can be read", async || api.get("/v1/users/asker/history").await.0 == 200).await;
    assert_eq!(user.history_of("").await.messages.len(), 2);
    assert!(FilePort(stack.address("USER_WS_PORT")).download(&mut user, attachment).await == screenshot());
}
