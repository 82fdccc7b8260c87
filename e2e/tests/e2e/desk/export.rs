//! Handing over all that is stored of an account.

use deskwire_e2e::{Admin, Wire, eventually, message_to};
use deskwire_schemas::limits;
use deskwire_schemas::v1::{Export, Guest, Platform};
use reqwest::Method;

use super::site::Site;
use super::*;

on_each_site!(
    settings: { "send_rate_limit": 0 },
    an_export_has_all_of_one_account_and_nothing_of_another,
    a_long_export_comes_in_parts,
);
on_each_site!(settings: { "guest_login": true, "guest_ttl_ms": 2000 }, an_expired_guests_history_can_be_exported);

async fn export(desk: &Desk, uid: &str, after: &str) -> Export {
    let (status, body) = desk.admin.get(&format!("/v1/users/{uid}/export?after={after}")).await;
    assert_eq!(status, 200, "{body}");
    serde_json::from_value(body).unwrap()
}

async fn an_export_has_all_of_one_account_and_nothing_of_another(site: Site) {
    let Site { desk, .. } = &site;
    let (mut alice, mut user, ticket) = being_served(desk).await;
    let attachment = desk.uc1.files().upload(&mut user, "", b"log").await;
    user.send_attachment("", &attachment).await.unwrap();
    alice.send("C1", "unacked").await.unwrap();
    desk.uc2.login("c1").await.send("alice", "Another's").await.unwrap();
    desk.sc.login("bob").await.send("alice", "Lunch?").await.unwrap();

    let users = export(desk, "C1", "").await;
    assert_eq!((texts(&users.messages), texts(&users.waiting)), (vec!["printer.log", "unacked"], vec!["unacked"]));
    assert_eq!(users.tickets.iter().map(|ticket| &ticket.ticket_id).collect::<Vec<_>>(), [&ticket.ticket_id]);
    assert_eq!(users.user.unwrap().devices[0].platform(), Platform::Web);
    assert_eq!(desk.uc2.files().get(&users.attachments[0].path).await.text().await.unwrap(), "log");

    let engineers = export(desk, "alice", "").await;
    assert_eq!((texts(&engineers.messages), engineers.sessions.len()), (vec!["Lunch?"], 1));
    assert_eq!(desk.admin.get("/v1/users/nobody/export").await.0, 404);
}

async fn a_long_export_comes_in_parts(site: Site) {
    let mut user = site.desk.uc1.login("C1").wire(Wire::Tcp).await;
    let mut sent = Vec::new();
    for _ in 0..130 {
        sent.push(user.submit(message_to("", &"x".repeat(limits::CONTENT))).await.unwrap().message_id);
    }
    // What waits would make the first part twice as long.
    let ticket = user.ticket("opened").await;
    user.close_ticket(&ticket.ticket_id).await.unwrap();
    user.history_of("").await;

    let first = export(&site.desk, "C1", "").await;
    let second = export(&site.desk, "C1", &first.after).await;
    assert_eq!((first.tickets.len(), second.tickets.len(), &*second.after), (1, 0, ""));
    assert!(first.messages.iter().chain(&second.messages).map(|message| &message.message_id).eq(&sent));
}

async fn an_expired_guests_history_can_be_exported(site: Site) {
    let Site { desk, .. } = &site;
    let admission = Admin::new(desk.uc1.websocket).request(Method::POST, "/guest").send().await.unwrap();
    let Guest { uid, token } = admission.json().await.unwrap();
    desk.uc1.login(&uid).token(&token).await.send("", "Hello").await.unwrap();

    eventually("the guest has expired", async || desk.admin.get(&format!("/v1/users/{uid}")).await.0 == 404).await;
    assert_eq!(texts(&export(desk, &uid, "").await.messages), ["Hello"]);
}
