//! Reading, searching and ageing the history.

use std::time::Duration;

use deskwire_e2e::{Wire, eventually, message_to, within};
use deskwire_schemas::ErrorCode::*;
use deskwire_schemas::limits;
use deskwire_schemas::v1::{HistoryRequest, Send};

use super::site::Site;
use super::*;
use crate::support::*;

on_each_site!(
    settings: { "send_rate_limit": 0 },
    pages_lead_both_ways_through_every_message_once,
    any_content_comes_back_as_it_was_sent,
    each_account_has_a_history_of_its_own,
    engineers_search_in_any_script,
    a_message_is_in_sql_within_a_second,
);
on_each_site!(settings: { "history": false }, without_history_no_text_stays);
on_each_site!(settings: { "history_retention_days": 2 }, what_has_outlived_the_retention_is_deleted);

fn page(before: &str, after: &str) -> HistoryRequest {
    HistoryRequest { before: before.into(), after: after.into(), limit: 120, ..HistoryRequest::default() }
}

async fn pages_lead_both_ways_through_every_message_once(site: Site) {
    let mut user = site.desk.uc1.login("C1").await;
    let start = user.history_of("").await.after;
    let sent: Vec<_> = (0..300).map(|number| number.to_string()).collect();
    let sends = sent.iter().chain(&sent[..5]).map(|text| Send { client_id: text.clone(), ..message_to("", text) });
    user.submit_all(sends).await;
    assert_eq!(texts(&user.history_of("").await.messages), sent[250..]);

    let mut before = String::new();
    for (expected, more) in [(&sent[180..], true), (&sent[60..180], true), (&sent[..60], false)] {
        let history = user.history(page(&before, "")).await.unwrap();
        assert_eq!(texts(&history.messages), expected);
        assert_eq!(history.more, more);
        before = history.before;
    }
    let mut after = start;
    for (expected, more) in [(&sent[..120], true), (&sent[120..240], true), (&sent[240..], false), (&[], false)] {
        let history = user.history(page("", &after)).await.unwrap();
        assert_eq!(texts(&history.messages), expected);
        assert_eq!(history.more, more);
        after = history.after;
    }
    user.send("", "new").await.unwrap();
    assert_eq!(texts(&user.history(page("", &after)).await.unwrap().messages), ["new"]);
    assert_refused(user.history(page("yesterday", "")).await, BadRequest);
}

async fn any_content_comes_back_as_it_was_sent(site: Site) {
    let (mut alice, mut user) = (site.desk.sc.login("alice").await, site.desk.uc1.login("C1").wire(Wire::Tcp).await);
    let short = SCRIPTS.into_iter().chain([" ", "nul\0nul", "'; -- \\ ", "trailing "]).map(String::from);
    let long = ["🙂", "\0", "x", "y", "z"].map(|piece| piece.repeat(limits::CONTENT / piece.len()));
    let mut sends: Vec<_> = short.chain(long).map(|text| message_to("", &text)).collect();
    let (content_type, data) = ("application/octet-stream".into(), vec![0, 159, 255].into());
    sends.push(Send { client_id: "王".into(), content_type, data, ..message_to("alice", "") });
    let mut delivered = Vec::new();
    for send in sends {
        user.submit(send).await.unwrap();
        delivered.push(Message { seq: 0, ..alice.receive().await });
    }

    let first = user.history(page("", "0")).await.unwrap();
    assert!(first.more && prost::Message::encoded_len(&first) < limits::FRAME, "a page ends by its size too");
    let second = user.history(page("", &first.after)).await.unwrap();
    let stored = [first.messages, second.messages].concat().into_iter().map(|message| Message { seq: 0, ..message });
    assert!(stored.eq(delivered));
}

async fn each_account_has_a_history_of_its_own(site: Site) {
    let Site { desk, .. } = &site;
    let (mut alice, mut users) = (desk.sc.login("alice").await, Vec::new());
    for uid in odd_uids() {
        let mut user = desk.uc1.login(&uid).await;
        user.send("alice", &uid).await.unwrap();
        alice.send(&uid, "Hello").await.unwrap();
        users.push((uid, user));
    }
    let (mut colleague, mut namesake) = (desk.sc.login("erin").await, desk.sc.login("Erin").await);
    alice.send("erin", "Lunch?").await.unwrap();

    for (uid, user) in &mut users {
        assert_eq!(texts(&user.history_of("").await.messages), [uid, "Hello"]);
        assert_eq!(texts(&colleague.history_of(uid).await.messages), [uid, "Hello"]);
        for other in ["C9", "alice"] {
            assert_refused(user.history(HistoryRequest { uid: other.into(), ..page("", "") }).await, Forbidden);
        }
    }
    assert_eq!(texts(&colleague.history_of("alice").await.messages), ["Lunch?"]);
    assert_eq!(namesake.history_of("alice").await.messages, []);
    assert_refused(alice.history(page("", "")).await, BadRequest);
}

async fn engineers_search_in_any_script(site: Site) {
    let Site { desk, .. } = &site;
    let (mut alice, _bob) = (desk.sc.login("alice").await, desk.sc.login("bob").await);
    let (mut first, mut second) = (desk.uc1.login("C1").await, desk.uc2.login("C2").await);
    let said = ["我的打印机着火了", "เครื่องพิมพ์ไฟไหม้", "The PRINTER 🔥", "100% sure", "nul\0behind", "Счёт (é.*)"];
    first.submit_all(said.map(|text| message_to("", text))).await;
    second.send("", "printer 🙂").await.unwrap();
    alice.send("bob", "Another printer, between us").await.unwrap();

    let search = |uid: &str, text: &str| HistoryRequest { uid: uid.into(), search: text.into(), ..page("", "") };
    for (text, found) in ["打印机", "พิมพ์", "🔥", "%", "behind", "сЧЁТ (É.*"].into_iter().zip(said)
    {
        assert_eq!(texts(&alice.history(search("", text)).await.unwrap().messages), [found]);
    }
    assert_eq!(texts(&alice.history(search("", "Printer")).await.unwrap().messages), [said[2], "printer 🙂"]);
    assert_eq!(texts(&alice.history(search("C1", "Printer")).await.unwrap().messages), [said[2]]);
    assert_eq!(texts(&second.history(search("", "Printer")).await.unwrap().messages), ["printer 🙂"]);

    let newest = alice.history(HistoryRequest { limit: 1, ..search("", "printer") }).await.unwrap();
    assert!(newest.more);
    let older = alice.history(HistoryRequest { before: newest.before, ..search("", "printer") }).await.unwrap();
    assert_eq!((texts(&older.messages), older.more), (vec![said[2]], false));
}

async fn a_message_is_in_sql_within_a_second(site: Site) {
    let (_alice, mut user, _) = being_served(&site.desk).await;
    // By its answer the tables are there.
    site.desk.admin.get("/v1/users/alice/export").await;
    user.send("", "unasked for").await.unwrap();
    let is_in_sql = async || site.traces_of("unasked for").await.contains(&"deskwire_messages".into());
    within(promised_secs(1), "the message is in SQL", is_in_sql).await;
}

async fn without_history_no_text_stays(site: Site) {
    let (mut alice, mut user, _) = being_served(&site.desk).await;
    user.send("", "fleeting").await.unwrap();
    alice.receive().await;
    assert_refused(user.history(HistoryRequest::default()).await, Forbidden);
    assert_eq!(site.desk.admin.get("/v1/users/C1/export").await.1["tickets"][0]["engineer"], "alice");
    assert_eq!(site.traces_of("fleeting").await, [""; 0]);
}

async fn what_has_outlived_the_retention_is_deleted(mut site: Site) {
    const DAY: i64 = Duration::from_hours(24).as_secs() as i64;
    let desk = site.desk.clone();
    let (mut alice, mut user, ticket) = being_served(&desk).await;
    let attachment = desk.uc1.files().upload(&mut user, "", b"old file").await;
    user.send_attachment("", &attachment).await.unwrap();
    alice.mark_read("C1", 0).await.unwrap();
    alice.close_ticket(&ticket.ticket_id).await.unwrap();
    let _still_waiting = asking_in(&desk, "C2", "").await;
    user.history_of("").await;

    site.wake_after(DAY + DAY / 2).await;
    let mut user = desk.uc1.login("C1").await;
    assert_eq!(desk.uc1.files().download(&mut user, &attachment).await, b"old file");
    desk.admin.post("/v1/messages", json!({ "from": "bot", "to": "C1", "text": "younger" })).await;
    assert_eq!(user.history_of("").await.messages.len(), 2);

    site.wake_after(3 * DAY).await;
    let mut user = desk.uc1.login("C1").await;
    eventually("only the open ticket is left", async || {
        let (_, listed) = desk.admin.get("/v1/tickets").await;
        listed["tickets"].as_array().unwrap().iter().map(|ticket| &ticket["uid"]).eq(["C2"])
    })
    .await;
    assert_eq!(texts(&user.history_of("").await.messages), ["younger"]);
    eventually("the file is gone", async || site.files().is_empty()).await;

    site.wake_after(5 * DAY).await;
    let has_reader = async || site.traces_of("C1").await.contains(&"deskwire_readers".into());
    eventually("an empty conversation has no readers", async || !has_reader().await).await;
}
