//! One ticket's life: its messages, transfer, closing and rating.

use std::time::{Duration, Instant};

use deskwire_e2e::{Desk, file_for, message_to, on_cluster_and_standalone};
use deskwire_schemas::ErrorCode::*;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::{Ack, HistoryRequest, Platform, Send, Status, TicketState, Transfer};

use super::*;
use crate::support::*;

on_cluster_and_standalone!(
    a_message_without_a_recipient_opens_a_ticket_and_waits_with_it,
    a_user_has_one_ticket_on_all_devices,
    a_transfer_takes_along_only_what_was_not_acked,
    a_transfers_note_is_hidden_from_the_user,
    a_ticket_put_in_a_queue_goes_to_someone_else,
    either_side_closes_and_the_user_rates,
    closing_a_waiting_ticket_leaves_its_messages_only_in_the_history,
    only_its_own_two_sides_act_on_a_ticket,
    bad_requests_about_tickets_are_refused,
    an_engineer_with_an_odd_uid_holds_tickets,
);
on_cluster_and_standalone!(settings: { "ticket_idle_ms": 3000 }, only_an_assigned_and_silent_ticket_closes_as_idle);
on_cluster_and_standalone!(settings: { "mailbox_limit": 2 }, a_waiting_ticket_holds_no_more_than_a_mailbox);
on_cluster_and_standalone!(settings: { "direct_messages": false }, users_can_be_kept_to_their_tickets);
on_cluster_and_standalone!(settings: { "mode": "im" }, im_mode_has_no_desk);

/// Messages arrive in order, so if a new one comes next, no other was waiting.
async fn assert_mailbox_is_empty(desk: &Desk, uid: &str, engineer: &mut Client) {
    assert_no_more_mail(&mut desk.uc1.login("bystander").await, uid, engineer).await;
}

async fn a_message_without_a_recipient_opens_a_ticket_and_waits_with_it(desk: Desk) {
    let mut user = desk.uc1.login("C1").await;
    let send = |text: &str| Send { client_id: text.into(), ..message_to("", text) };
    let receipts = user.submit_all(["one", "two", "one"].map(send)).await;
    assert_eq!(receipts[0], receipts[2]);
    let opened = user.ticket("opened").await;
    assert_eq!((opened.state(), &*opened.queue, opened.position), (TicketState::Queued, "", 1));

    let mut alice = desk.sc.login("alice").await;
    for text in ["one", "two"] {
        let message = alice.receive().await;
        assert_eq!((&*message.text, &*message.from, &message.ticket_id), (text, "C1", &opened.ticket_id));
    }
    assert_no_more_mail(&mut user, "", &mut alice).await;
    alice.send("C1", "Hello").await.unwrap();
    assert_eq!(user.receive().await.ticket_id, opened.ticket_id);
    assert!(user.ticket("answered").await.answered_at >= opened.opened_at);
}

async fn a_user_has_one_ticket_on_all_devices(desk: Desk) {
    let (mut desktop, mut phone) = (desk.uc1.login("C1").await, desk.uc2.login("C1").platform(Platform::Ios).await);
    let topic = "\"打印机\"\n\0\\/🔥";
    let (first, second) = tokio::join!(desktop.request_help("a", topic), phone.request_help("b", topic));
    let ticket = first.unwrap();
    assert_eq!((&second.unwrap(), &*ticket.topic), (&ticket, topic));

    let mut tablet = desk.uc1.login("C1").platform(Platform::Uwp).await;
    assert_eq!(tablet.ticket("opened").await, ticket);
    assert_eq!(tablet.list_tickets(0).await.unwrap().tickets, [ticket]);
}

async fn a_transfer_takes_along_only_what_was_not_acked(desk: Desk) {
    let (mut alice, mut user, ticket) = being_served(&desk).await;
    let mut bob = desk.sc.login("bob").await;
    user.submit_all([message_to("", "acked"), message_to("", "moves"), message_to("alice", "for her")]).await;
    let acked = alice.message().await;

    // An ack that asks for no reply counts too.
    alice.tell(Request::Ack(Ack { seq: acked.seq })).await;
    let transfer = Transfer { ticket_id: ticket.ticket_id, to: "bob".into(), ..Transfer::default() };
    alice.ask(Request::Transfer(transfer)).await.unwrap();
    assert_eq!(bob.ticket("transferred").await.previous_engineer, "alice");
    assert_eq!(user.ticket("transferred").await.engineer, "bob");
    assert_eq!(bob.receive().await.text, "moves");
    assert_no_more_mail(&mut user, "", &mut bob).await;

    let mut alice = desk.sc.login("alice").await;
    assert_eq!(alice.receive().await.text, "for her");
    assert_mailbox_is_empty(&desk, "alice", &mut alice).await;
}

async fn a_transfers_note_is_hidden_from_the_user(desk: Desk) {
    let (mut alice, mut user, Ticket { ticket_id, .. }) = being_served(&desk).await;
    let mut bob = desk.sc.login("bob").await;
    alice.transfer(&ticket_id, "bob", "", "Rude").await.unwrap();
    assert_eq!(bob.ticket("transferred").await.note, "Rude");
    assert_eq!(bob.get_user("C1").await.unwrap().ticket.unwrap().note, "Rude");

    let shown = [
        user.ticket("transferred").await,
        desk.uc2.login("C1").platform(Platform::Ios).await.ticket("transferred").await,
        user.request_help("", "").await.unwrap(),
        user.list_tickets(0).await.unwrap().tickets.remove(0),
        user.get_user("").await.unwrap().ticket.unwrap(),
        user.close_ticket(&ticket_id).await.unwrap(),
        user.rate_ticket(&ticket_id, 1).await.unwrap(),
    ];
    assert!(shown.iter().all(|ticket| ticket.ticket_id == ticket_id && ticket.note.is_empty()), "{shown:#?}");
}

async fn a_ticket_put_in_a_queue_goes_to_someone_else(desk: Desk) {
    let (mut alice, mut user, ticket) = being_served(&desk).await;
    let mut bob = engineer_of(&desk, "bob", &["billing"]).await;
    let (mut other, _) = asking_in(&desk, "C2", "billing").await;
    assert_eq!(other.ticket("assigned").await.engineer, "bob", "so alice will have fewer than he");
    user.send("", "My invoice").await.unwrap();

    alice.transfer(&ticket.ticket_id, "", "billing", "").await.unwrap();
    let moved = user.ticket("assigned").await;
    assert_eq!((&*moved.engineer, &*moved.queue), ("bob", "billing"));
    assert_eq!(bob.receive().await.text, "My invoice");
}

async fn either_side_closes_and_the_user_rates(desk: Desk) {
    let (mut alice, mut user, first) = being_served(&desk).await;
    alice.close_ticket(&first.ticket_id).await.unwrap();
    assert_eq!(user.ticket("closed").await.closed_by, "engineer");
    let rated = user.rate_ticket(&first.ticket_id, 4).await.unwrap();
    assert_eq!(alice.ticket("rated").await.stars, 4);
    assert_eq!(user.rate_ticket(&first.ticket_id, 4).await.unwrap(), rated, "a repeat is no change");
    assert_refused(user.close_ticket(&first.ticket_id).await, NotFound);
    assert_refused(alice.transfer(&first.ticket_id, "", "billing", "").await, NotFound);

    user.send("", "One more thing").await.unwrap();
    let second = user.ticket("assigned").await;
    assert!(second.ticket_id > first.ticket_id);
    user.close_ticket(&second.ticket_id).await.unwrap();
    alice.ticket_where("ticket closed by its user", |ticket| ticket.closed_by == "user").await;
    assert_eq!(desk.sc.login("alice").await.receive().await.text, "One more thing", "she keeps what she had not acked");
    assert_refused(user.rate_ticket(&first.ticket_id, 5).await, NotFound);
}

async fn closing_a_waiting_ticket_leaves_its_messages_only_in_the_history(desk: Desk) {
    let (mut user, ticket) = asking_in(&desk, "C1", "").await;
    user.send("", "Never mind").await.unwrap();
    user.close_ticket(&ticket.ticket_id).await.unwrap();

    let mut alice = desk.sc.login("alice").await;
    assert_no_more_mail(&mut user, "", &mut alice).await;
    assert_eq!(texts(&alice.history_of("C1").await.messages), ["Never mind", "marker"]);
}

async fn only_its_own_two_sides_act_on_a_ticket(desk: Desk) {
    let (mut alice, mut user, ticket) = being_served(&desk).await;
    let id = &ticket.ticket_id;
    for mut stranger in [desk.sc.login("bob").await, desk.uc2.login("C2").await, desk.uc2.login("c1").await] {
        assert_refused(stranger.close_ticket(id).await, Forbidden);
        assert_refused(stranger.transfer(id, "", "billing", "").await, Forbidden);
        assert_refused(stranger.rate_ticket(id, 1).await, Forbidden);
    }
    assert_refused(user.transfer(id, "", "billing", "").await, Forbidden);
    assert_refused(alice.rate_ticket(id, 5).await, Forbidden);
    assert_refused(alice.request_help("", "").await, Forbidden);
    assert_eq!(user.list_tickets(0).await.unwrap().tickets, [ticket]);
}

async fn bad_requests_about_tickets_are_refused(desk: Desk) {
    let (mut alice, mut user, Ticket { ticket_id: id, .. }) = being_served(&desk).await;
    desk.sc.account("absent").await;
    assert_refused(user.request_help("two words", "").await, BadRequest);
    assert_refused(user.request_help(&"q".repeat(65), "").await, TooLarge);
    assert_refused(user.request_help("", &"x".repeat(1025)).await, TooLarge);
    assert_refused(user.close_ticket("").await, BadRequest);
    assert_refused(user.close_ticket("1 2\0").await, NotFound);
    assert_refused(user.rate_ticket(&id, 0).await, BadRequest);
    assert_refused(user.rate_ticket(&id, 6).await, BadRequest);
    assert_refused(alice.transfer(&id, "absent", "", "").await, RecipientOffline);
    assert_refused(alice.transfer(&id, "C1", "", "").await, UnknownRecipient);
    assert_refused(alice.transfer(&id, "", "", &"x".repeat(1025)).await, TooLarge);
    assert_refused(alice.send("", "To whom?").await, BadRequest);

    alice.set_status(Status::Busy).await;
    let (mut waiting, ticket) = asking_in(&desk, "C2", "").await;
    assert_refused(waiting.rate_ticket(&ticket.ticket_id, 5).await, BadRequest);
}

async fn an_engineer_with_an_odd_uid_holds_tickets(desk: Desk) {
    let mut user = desk.uc1.login("C;1").await;
    for uid in odd_uids() {
        let mut engineer = desk.sc.login(&uid).await;
        user.request_help("", "").await.unwrap();
        let ticket = engineer.ticket("assigned").await;
        assert_no_more_mail(&mut user, "", &mut engineer).await;
        assert_no_more_mail(&mut engineer, "C;1", &mut user).await;
        assert_eq!(user.ticket("answered").await.engineer, uid);
        engineer.close_ticket(&ticket.ticket_id).await.unwrap();
        engineer.set_status(Status::Away).await;
    }
}

async fn only_an_assigned_and_silent_ticket_closes_as_idle(desk: Desk) {
    let mut alice = engineer_of(&desk, "alice", &[""]).await;
    let _waiting = asking_in(&desk, "C0", "printers").await;
    let (mut user, _) = asking_in(&desk, "C1", "").await;
    alice.ticket("assigned").await;

    let (assigned, mut last) = (Instant::now(), None);
    while assigned.elapsed() < Duration::from_millis(500) {
        last = Some(alice.send("C1", "Still here").await.unwrap());
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let closed = user.ticket("closed").await;
    assert_eq!(closed.closed_by, "idle");
    assert!(closed.closed_at >= last.unwrap().sent_at + 3000, "{closed:?}");
    assert_eq!(alice.get_user("C0").await.unwrap().ticket.unwrap().state(), TicketState::Queued);
}

async fn a_waiting_ticket_holds_no_more_than_a_mailbox(desk: Desk) {
    let mut user = desk.uc1.login("C1").await;
    user.submit_all(["one", "two"].map(|text| message_to("", text))).await;
    assert_refused(user.send("", "three").await, MailboxFull);

    let mut alice = desk.sc.login("alice").await;
    assert_eq!(texts(&[alice.receive().await, alice.receive().await]), ["one", "two"]);
    assert_no_more_mail(&mut user, "", &mut alice).await;
}

async fn users_can_be_kept_to_their_tickets(desk: Desk) {
    let (mut alice, mut user, _) = being_served(&desk).await;
    let _bob = desk.sc.login("bob").await;
    assert_refused(user.send("alice", "Psst").await, Forbidden);
    assert_refused(user.signal("bob", "typing").await, Forbidden);
    assert_refused(user.upload_link(file_for("alice", 1)).await, Forbidden);

    user.signal("", "typing").await.unwrap();
    assert_eq!(alice.next_signal().await.from, "C1");
    assert_no_more_mail(&mut user, "", &mut alice).await;
    assert_no_more_mail(&mut alice, "C1", &mut user).await;
}

async fn im_mode_has_no_desk(desk: Desk) {
    let mut user = desk.uc1.login("C1").await;
    assert_refused(user.request_help("", "").await, Forbidden);
    assert_refused(user.list_tickets(0).await, Forbidden);
    assert_refused(user.history(HistoryRequest::default()).await, Forbidden);
    assert_refused(user.mark_read("C2", 0).await, Forbidden);
    assert_refused(user.send("", "Anyone?").await, BadRequest);
    assert_eq!(desk.admin.get("/v1/tickets").await.0, 403);
}
