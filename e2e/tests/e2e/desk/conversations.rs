//! What a console shows: conversations, unread counts, read markers, copies and profiles.

use std::time::Duration;

use deskwire_e2e::{Desk, Relay, Wire, message_to, on_cluster_and_standalone};
use deskwire_schemas::ErrorCode::*;
use deskwire_schemas::limits;
use deskwire_schemas::v1::{Conversation, Platform, Status};

use super::site::Site;
use super::*;
use crate::support::*;

on_each_site!(
    settings: {},
    conversations_come_newest_first_with_their_unread_counts,
    a_read_marker_reaches_both_sides_and_never_moves_back,
    a_ticket_that_closes_unanswered_stays_in_its_engineers_list,
);
on_cluster_and_standalone!(
    a_senders_other_devices_get_a_copy_outside_the_mailbox,
    an_engineer_sees_a_users_profile_and_devices,
    a_long_name_is_cut_in_a_list_of_conversations,
);

fn summary(conversation: &Conversation) -> (&str, u32, &str) {
    (&conversation.uid, conversation.unread, conversation.last.as_ref().map_or("", |last| &last.text))
}

async fn conversations_come_newest_first_with_their_unread_counts(site: Site) {
    let Site { desk, .. } = &site;
    let (mut alice, mut user, _) = being_served(desk).await;
    let token = desk.admin.issue_token(json!({ "uid": "C2", "profile": { "name": "王" } })).await;
    user.submit_all(["one", "two"].map(|text| message_to("", text))).await;
    desk.uc2.login("C2").token(&token).await.send("alice", &"ก".repeat(300)).await.unwrap();
    let mut bob = desk.sc.login("bob").await;
    bob.send("alice", "Lunch?").await.unwrap();

    let (listed, preview) = (alice.conversations().await, "ก".repeat(200));
    let expected = [("bob", 1, "Lunch?"), ("C2", 1, &preview), ("C1", 2, "two")];
    assert_eq!(listed.iter().map(summary).collect::<Vec<_>>(), expected);
    assert_eq!(listed[1].name, "王");
    assert_eq!(bob.conversations().await.iter().map(summary).collect::<Vec<_>>(), [("alice", 0, "Lunch?")]);

    alice.mark_read("C1", 0).await.unwrap();
    alice.send("C1", "Hello").await.unwrap();
    let mut phone = desk.sc.login("alice").platform(Platform::Ios).await;
    assert_eq!(summary(&phone.conversations().await[0]), ("C1", 0, "Hello"));
    assert_eq!(user.conversations().await.iter().map(summary).collect::<Vec<_>>(), [("", 1, "Hello")]);
}

async fn a_ticket_that_closes_unanswered_stays_in_its_engineers_list(site: Site) {
    let (mut alice, mut user, ticket) = being_served(&site.desk).await;
    user.send("", "Anyone?").await.unwrap();
    user.close_ticket(&ticket.ticket_id).await.unwrap();
    alice.ticket("closed").await;
    let listed = alice.conversations().await;
    assert_eq!(listed.iter().map(summary).map(|(uid, _, text)| (uid, text)).collect::<Vec<_>>(), [("C1", "Anyone?")]);
}

async fn a_read_marker_reaches_both_sides_and_never_moves_back(site: Site) {
    let (mut alice, mut user, _) = being_served(&site.desk).await;
    let mut phone = site.desk.uc2.login("C1").platform(Platform::Ios).await;
    let sent_at = alice.send("C1", "Hello").await.unwrap().sent_at;

    user.mark_read("", sent_at).await.unwrap();
    for read in [alice.next_read().await, phone.next_read().await] {
        assert_eq!((&*read.reader, read.sent_at), ("C1", sent_at));
    }
    phone.mark_read("", sent_at - 1000).await.unwrap();
    assert_eq!((phone.history_of("").await.read_at, phone.conversations().await[0].unread), (sent_at, 0));
    let history = alice.history_of("C1").await;
    assert_eq!((history.read_at, history.partner_read_at), (0, sent_at));

    alice.mark_read("C1", u64::MAX).await.unwrap();
    assert!((sent_at..now_ms() + 10_000).contains(&user.history_of("").await.partner_read_at));
    site.desk.uc1.account("C2").await;
    assert_refused(user.mark_read("C2", 0).await, Forbidden);
    assert_refused(alice.mark_read("", 0).await, BadRequest);
}

async fn a_senders_other_devices_get_a_copy_outside_the_mailbox(desk: Desk) {
    let (mut alice, mut desktop, ticket) = being_served(&desk).await;
    let mut phone = desk.uc2.login("C1").platform(Platform::Ios).await;
    let mut alices_phone = desk.sc.login("alice").platform(Platform::Android).await;

    let receipt = desktop.send("", "From the desktop").await.unwrap();
    let copy = phone.next_copy().await;
    assert_eq!((copy.message_id, copy.ticket_id, copy.seq), (receipt.message_id, ticket.ticket_id, 0));
    phone.send("", "From the phone").await.unwrap();
    assert_eq!(desktop.next_copy().await.text, "From the phone", "a sender gets no copy of its own");
    assert_no_more_mail(&mut alice, "C1", &mut phone).await;
    assert_eq!(alices_phone.next_copy().await.to, "C1");
}

async fn an_engineer_sees_a_users_profile_and_devices(desk: Desk) {
    let token = desk.admin.issue_token(json!({ "uid": "C1", "profile": { "name": SCRIPTS[1] } })).await;
    let login = desk.uc1.login("C1").token(&token).platform(Platform::Ios).push_id("apns-1");
    let (mut user, mut alice) = (login.status(Status::Invisible).await, engineer_of(&desk, "alice", &["a", ""]).await);

    let seen = alice.get_user("C1").await.unwrap();
    assert_eq!((&*seen.profile["name"], seen.status(), seen.engineer), (SCRIPTS[1], Status::Offline, false));
    let [phone] = &seen.devices[..] else { panic!("{seen:?}") };
    assert_eq!((phone.platform(), phone.status()), (Platform::Ios, Status::Offline));
    assert_eq!((&*phone.address, phone.pushable, &*phone.push_id), ("127.0.0.1", true, ""));
    assert_eq!(user.get_user("").await.unwrap().status(), Status::Invisible);
    assert_eq!(alice.get_user("").await.unwrap().queues, ["a", ""]);
    assert_eq!(desk.admin.get("/v1/users/C1").await.1["devices"][0]["push_id"], "apns-1");

    assert_refused(alice.get_user("nobody").await, NotFound);
    assert_refused(user.get_user("alice").await, Forbidden);
    assert_refused(user.get_user("nobody").await, Forbidden);
}

async fn a_long_name_is_cut_in_a_list_of_conversations(desk: Desk) {
    desk.admin.issue_token(json!({ "uid": "C1", "profile": { "name": "x".repeat(limits::PROFILE - 4) } })).await;
    let mut alice = desk.sc.login("alice").wire(Wire::Tcp).await;
    alice.send("C1", "Hello").await.unwrap();
    assert_eq!(alice.conversations().await[0].name.len(), 200);
}

#[tokio::test]
async fn many_conversations_take_few_round_trips_to_a_far_database() {
    let mut site = Site::cluster(json!({})).await;
    let (cluster, mariadb) = site.parts();
    let relay = Relay::start(&cluster.infra.sandbox, mariadb.address).await;
    cluster.sc.configure(json!({ "db_port": relay.address.port() }));
    let site = site.started().await;
    let mut alice = site.desk.sc.login("alice").await;
    for number in 0..50 {
        let message = json!({ "from": format!("bot{number}"), "to": "alice", "text": number.to_string() });
        site.desk.admin.post("/v1/messages", message).await;
    }
    alice.mark_read("bot48", 0).await.unwrap();
    alice.history_of("bot0").await;

    // A statement for each would not be answered in time.
    relay.delay(Duration::from_millis(40));
    let listed = alice.conversations().await;
    let newest: Vec<_> = listed[..3].iter().map(summary).collect();
    assert_eq!((listed.len(), newest), (50, vec![("bot49", 1, "49"), ("bot48", 0, "48"), ("bot47", 1, "47")]));
}
