//! What a backup holds of the support desk. `contents.rs` has the rules for these functions.

use deskwire_e2e::Client;
use serde_json::{Value, json};

use super::contents::assert_holds;
use super::site::Site;
use crate::support::*;

const FILE: &[u8] = b"\0\xffpaper jam";

/// A closed ticket, its message and a read marker are in SQL, and the message's file is in its folder.
pub async fn fill_history(site: &Site) -> Value {
    let token = site.desk.admin.issue_token(json!({ "uid": "regular", "profile": { "name": SCRIPTS[0] } })).await;
    let mut user = site.desk.uc1.login("regular").token(&token).await;
    let ticket = user.request_help("", SCRIPTS[1]).await.unwrap();
    let attachment = site.desk.uc1.files().upload(&mut user, "", FILE).await;
    user.send_attachment("", &attachment).await.unwrap();
    user.mark_read("", 0).await.unwrap();
    let closed = user.close_ticket(&ticket.ticket_id).await.unwrap();
    json!({ "token": token, "page": user.history_of("").await, "ticket": closed })
}

pub async fn check_history(site: &Site, expected: &Value, alice: &mut Client) {
    let mut user = site.desk.uc2.login("regular").token(expected["token"].as_str().unwrap()).await;
    let page = user.history_of("").await;
    assert_holds(&json!(page), &expected["page"]);
    assert_eq!(site.desk.uc2.files().download(&mut user, page.messages[0].attachment.as_ref().unwrap()).await, FILE);
    assert_holds(&site.desk.admin.get("/v1/tickets?uid=regular").await.1["tickets"][0], &expected["ticket"]);
    assert_eq!(alice.get_user("regular").await.unwrap().profile["name"], SCRIPTS[0]);
}

/// alice holds one ticket, and another waits in a queue that she does not serve. Each has a message that is not acked.
pub async fn fill_tickets(site: &Site, alice: &mut Client) -> Value {
    let mut tickets = Vec::new();
    for (uid, queue, change) in [("served", "", "assigned"), ("waiting", "night", "opened")] {
        let mut user = site.desk.uc1.login(uid).await;
        user.request_help(queue, SCRIPTS[2]).await.unwrap();
        tickets.push(user.ticket(change).await);
        user.send("", uid).await.unwrap();
    }
    alice.message().await;
    json!(tickets)
}

pub async fn check_tickets(site: &Site, expected: &Value, alice: &mut Client) {
    assert_holds(&json!(alice.list_tickets(0).await.unwrap().tickets), &json!([expected[0]]));
    assert_holds(&json!(alice.get_user("waiting").await.unwrap().ticket), &expected[1]);
    site.desk.admin.issue_token(json!({ "uid": "alice", "engineer": true, "queues": ["*"] })).await;
    for uid in ["served", "waiting"] {
        let message = alice.receive().await;
        assert_eq!(message.text, uid);
        let history = alice.history_of(uid).await.messages;
        assert_eq!(history.iter().map(|kept| &kept.message_id).collect::<Vec<_>>(), [&message.message_id]);
    }
}
