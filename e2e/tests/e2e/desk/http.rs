//! The desk as a backend or a bot works it.

use deskwire_schemas::v1::Status;
use serde_json::Value;

use super::site::Site;
use super::*;

on_each_site!(
    settings: {},
    a_backend_opens_transfers_and_closes_a_ticket,
    tickets_are_listed_by_state_user_engineer_and_queue,
    a_bot_takes_part_in_a_conversation,
    bad_calls_about_the_desk_get_fitting_statuses,
);

async fn a_backend_opens_transfers_and_closes_a_ticket(site: Site) {
    let Desk { uc2, sc, admin, .. } = &site.desk;
    let mut user = uc2.login("C1").await;
    let (_, ticket) = admin.post("/v1/tickets", json!({ "uid": "C1", "queue": "billing", "topic": "Refund" })).await;
    assert_eq!((&ticket["state"], &ticket["position"]), (&json!("TICKET_STATE_QUEUED"), &json!(1)));
    assert_eq!(user.ticket("opened").await.topic, "Refund");

    let mut alice = sc.login("alice").status(Status::Busy).await;
    let path = format!("/v1/tickets/{}", ticket["ticket_id"].as_str().unwrap());
    assert_eq!(admin.post(&format!("{path}/transfer"), json!({ "to": "alice", "note": "VIP" })).await.0, 200);
    assert_eq!(alice.ticket("transferred").await.note, "VIP");
    assert_eq!(admin.post(&format!("{path}/close"), json!({})).await.0, 200);
    assert_eq!(alice.ticket("closed").await.closed_by, "backend");
    assert_eq!(admin.post(&format!("{path}/close"), json!({})).await.0, 404);
}

async fn tickets_are_listed_by_state_user_engineer_and_queue(site: Site) {
    let Site { desk, .. } = &site;
    let mut alice = engineer_of(desk, "alice", &[""]).await;
    let (_closed, _held) = (asking_in(desk, "C1", "").await, asking_in(desk, "C2", "").await);
    let first = alice.ticket("assigned").await;
    alice.ticket("assigned").await;
    alice.close_ticket(&first.ticket_id).await.unwrap();
    let ((_third, third), _fourth) = (asking_in(desk, "C3", "billing").await, asking_in(desk, "c3", "billing").await);

    let older = format!("before={}", third.ticket_id);
    let expected: [(&str, &[&str]); 9] = [
        ("", &["c3", "C3", "C2", "C1"]),
        ("limit=1", &["c3"]),
        (&older, &["C2", "C1"]),
        ("uid=C3", &["C3"]),
        ("queue=", &["C2", "C1"]),
        ("queue=Billing", &[]),
        ("engineer=alice", &["C2", "C1"]),
        ("engineer=alice&state=TICKET_STATE_CLOSED", &["C1"]),
        ("state=TICKET_STATE_QUEUED", &["c3", "C3"]),
    ];
    for (query, uids) in expected {
        let (_, listed) = desk.admin.get(&format!("/v1/tickets?{query}")).await;
        assert_eq!(each(&listed["tickets"], "uid"), uids, "{query}");
    }
    let (_, listed) = desk.admin.get("/v1/tickets?queue=billing").await;
    assert_eq!((each(&listed["tickets"], "position"), &listed["waiting"]), (vec![json!(2), json!(1)], &json!(2)));
}

async fn a_bot_takes_part_in_a_conversation(site: Site) {
    let Desk { uc1, admin, .. } = &site.desk;
    let (mut alice, mut user, ticket) = being_served(&site.desk).await;
    admin.post("/v1/messages", json!({ "from": "bot", "to": "C1", "text": "Have you restarted it?" })).await;
    assert_eq!(user.receive().await.ticket_id, ticket.ticket_id);
    admin.post("/v1/messages", json!({ "from": "C1", "text": "By e-mail" })).await;
    assert_eq!(alice.receive().await.ticket_id, ticket.ticket_id);

    let (_, history) = admin.get("/v1/users/C1/history").await;
    assert_eq!(each(&history["messages"], "from"), ["bot", "C1"]);
    assert_eq!(each(&admin.get("/v1/users/C1/history?search=mail").await.1["messages"], "from"), ["C1"]);
    assert_eq!(admin.get("/v1/users/C1").await.1["ticket"]["answered_at"], Value::Null, "a bot is not its engineer");

    let attachment = uc1.files().upload(&mut user, "", b"log").await;
    let (_, link) = admin.get(&format!("/v1/attachments/{}", attachment.attachment_id)).await;
    assert_eq!(uc1.files().get(link["path"].as_str().unwrap()).await.text().await.unwrap(), "log");
}

async fn bad_calls_about_the_desk_get_fitting_statuses(site: Site) {
    let Desk { sc, admin, .. } = &site.desk;
    sc.account("alice").await;
    let posts = [
        ("/v1/tickets", json!({ "uid": "nobody" }), 404),
        ("/v1/tickets", json!({ "uid": "alice" }), 403),
        ("/v1/tickets", json!({}), 400),
        ("/v1/tickets/1/transfer", json!({ "to": "alice" }), 404),
        ("/v1/messages", json!({ "from": "nobody", "text": "Whose ticket?" }), 400),
        ("/v1/tokens", json!({ "uid": "C1", "queues": ["billing"] }), 400),
    ];
    for (path, body, status) in posts {
        assert_eq!(admin.post(path, body.clone()).await.0, status, "{path} {body}");
    }
    let gets = [
        ("/v1/tickets?before=yesterday", 400),
        ("/v1/users/nobody", 404),
        ("/v1/users/a:b/history", 400),
        ("/v1/users/a:b/export", 400),
        ("/v1/attachments/none", 404),
    ];
    for (path, status) in gets {
        assert_eq!(admin.get(path).await.0, status, "{path}");
    }
    assert_eq!(admin.delete("/v1/users/deskwire:accounts").await.0, 400);
}

/// One field of each item of a list, which is left out if it is empty.
fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().into_iter().flatten().map(|item| item[field].clone()).collect()
}
