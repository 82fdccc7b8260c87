//! The desk while a part of the deployment is away, and after it is back.

use std::time::Instant;

use deskwire_e2e::{Cluster, Infra, eventually, in_time, message_to};
use deskwire_schemas::ErrorCode::Unavailable;
use deskwire_schemas::v1::{History, HistoryRequest, Status};
use serde_json::json;
use tokio::net::TcpListener;

use super::site::Site;
use super::*;
use crate::support::*;

on_each_site!(settings: { "engineer_capacity": 1 }, tickets_and_their_messages_outlive_a_crash);

async fn tickets_and_their_messages_outlive_a_crash(mut site: Site) {
    let desk = site.desk.clone();
    let (_alice, mut user, ticket) = being_served(&desk).await;
    user.send("", "unacked").await.unwrap();
    desk.uc2.login("C2").await.send("", "held").await.unwrap();
    site.service_center().kill();
    site.service_center().start().await;

    let mut alice = desk.sc.login("alice").await;
    assert_eq!(held_and_waiting(&mut alice).await, (vec!["C1".into()], vec!["C2".into()]));
    assert_eq!(alice.ticket("assigned").await, ticket);
    assert_eq!(alice.receive().await.text, "unacked");
    alice.close_ticket(&ticket.ticket_id).await.unwrap();
    assert_eq!(alice.receive().await.text, "held");
    assert_eq!(texts(&alice.history_of("C1").await.messages), ["unacked"]);
}

#[tokio::test]
async fn a_user_writes_while_the_service_center_is_down() {
    let mut cluster = Cluster::start().await;
    cluster.sc.terminate().await;
    let mut user = cluster.uc1.login("C1").await;
    let receipt = user.send("", "At night").await.unwrap();
    assert_eq!(user.ticket("opened").await.position, 1);
    assert_eq!(user.list_tickets(0).await.unwrap().tickets.len(), 1);
    let asked = Instant::now();
    assert_refused(user.history(HistoryRequest::default()).await, Unavailable);
    assert_took_at_most(asked, promised_secs(5));

    cluster.sc.start().await;
    assert_eq!(cluster.sc.login("alice").await.receive().await.message_id, receipt.message_id);
    assert_eq!(user.ticket("assigned").await.engineer, "alice");
    assert_eq!(texts(&user.history_of("").await.messages), ["At night"]);
}

#[tokio::test]
async fn a_restart_starts_an_absent_engineers_grace_again() {
    let mut cluster = Cluster::start().await;
    let (_alice, mut user, _) = being_served(&cluster.desk()).await;
    cluster.sc.kill();
    cluster.sc.configure(json!({ "ticket_grace_ms": 2000 }));
    // That takes longer than the grace.
    eventually("its lease lapses", async || !exists(&cluster.infra, "sc").await).await;

    let restarted = now_ms();
    cluster.sc.start().await;
    assert!(user.ticket("requeued").await.changed_at >= restarted + 2000);
}

#[tokio::test]
async fn tickets_move_without_nats() {
    let mut cluster = Cluster::on(Infra::start().await, json!({}));
    let relay = cluster.infra.relay_nats(&mut cluster.uc1).await;
    cluster.launch().await;
    let (mut alice, mut user) = (cluster.sc.login("alice").await, cluster.uc1.login("C1").await);
    relay.swallow();

    let sent = Instant::now();
    user.send("", "Hello").await.unwrap();
    let ticket_id = alice.receive().await.ticket_id;
    user.ticket("assigned").await;
    assert_took_at_most(sent, promised_secs(3));
    alice.close_ticket(&ticket_id).await.unwrap();
    user.ticket("closed").await;

    // This one is over before the user's node has looked at it.
    let mut hasty = cluster.uc1.login("C2").await;
    alice.set_status(Status::Busy).await;
    let ticket = hasty.request_help("", "").await.unwrap();
    cluster.sc.admin().post(&format!("/v1/tickets/{}/close", ticket.ticket_id), json!({})).await;
    assert_eq!(hasty.ticket("closed").await.closed_by, "backend");
}

#[tokio::test]
async fn the_history_waits_for_its_database_and_holds_up_nobody() {
    let mut site = Site::cluster(json!({})).await.started().await;
    let (mut alice, mut user, ticket) = being_served(&site.desk).await;
    user.send("", "before").await.unwrap();
    alice.receive().await;
    assert_eq!(user.history_of("").await.messages.len(), 1);

    site.parts().1.server.kill();
    assert_no_more_mail(&mut user, "", &mut alice).await;
    alice.mark_read("C1", 0).await.unwrap();
    alice.close_ticket(&ticket.ticket_id).await.unwrap();
    let asked = Instant::now();
    assert_refused(user.history(HistoryRequest::default()).await, Unavailable);
    assert_took_at_most(asked, promised_secs(5));

    site.parts().1.restart().await;
    let history = user.history_of("").await;
    assert_eq!(texts(&history.messages), ["before", "marker"]);
    assert!(history.partner_read_at >= history.messages[1].sent_at);
    assert_eq!(site.desk.admin.get("/v1/tickets").await.1["tickets"][0]["closed_by"], "engineer");
}

/// The first claims take what fits through the script, and the last is fetched whole.
#[tokio::test]
async fn a_backlog_of_large_messages_reaches_the_history_whole() {
    let mut site = Site::cluster(json!({ "send_rate_limit": 0 })).await.started().await;
    let mut user = site.desk.uc1.login("C1").await;
    user.history_of("").await;
    site.parts().1.server.kill();
    let sent: Vec<_> = (0..250).map(|number| format!("{number:060000}")).collect();
    user.submit_all(sent.iter().map(|text| message_to("", text))).await;

    site.parts().1.restart().await;
    outbox_jobs_reach(&site.desk, "history", "done", 251.0).await;
    let (mut kept, mut page) = (Vec::new(), History { more: true, after: "0".into(), ..History::default() });
    while page.more {
        page = user.history(HistoryRequest { after: page.after, ..HistoryRequest::default() }).await.unwrap();
        kept.extend(page.messages.drain(..).map(|message| message.text));
    }
    assert!(kept == sent, "{} were kept", kept.len());
}

#[tokio::test]
async fn a_reader_is_told_when_the_history_is_behind() {
    let mut site = Site::cluster(json!({})).await.started().await;
    let mut user = site.desk.uc1.login("C1").await;
    user.history_of("").await;
    let mut report = site.parts().1.connect().await;
    sqlx::raw_sql("LOCK TABLES deskwire_messages READ").execute(&mut report).await.unwrap();

    user.send("", "Hello").await.unwrap();
    assert!(user.history(HistoryRequest::default()).await.unwrap().behind);
    drop(report);
    assert_eq!(texts(&user.history_of("").await.messages), ["Hello"]);
}

#[tokio::test]
async fn one_connection_that_hangs_does_not_keep_the_others_from_the_database() {
    let mut site = Site::cluster(json!({ "history_retention_days": 1 })).await;
    site.parts().1.server.kill();
    let mute = TcpListener::bind(site.parts().1.address).await.unwrap();
    let mut site = site.started().await;
    let _hanging = in_time("the ServiceCenter connects", mute.accept()).await.unwrap();
    drop(mute);
    site.parts().1.restart().await;

    let (mut user, back) = (site.desk.uc1.login("C1").await, Instant::now());
    eventually("the history can be read", async || user.history(HistoryRequest::default()).await.is_ok()).await;
    assert_took_at_most(back, promised_secs(10));
}
