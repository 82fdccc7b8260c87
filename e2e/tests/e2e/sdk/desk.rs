//! Tickets, history and read markers, and what becomes of tickets while a client is away.

use deskwire_client::{Draft, ErrorCode, Event, Events, HistoryRequest, Platform, Status, Ticket, TicketState};
use deskwire_e2e::{Desk, in_time, on_cluster_and_standalone};
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;

use super::tap::{Fate, Tap};
use super::{connect, next_message, next_picked, options};

on_cluster_and_standalone!(
    a_ticket_is_queued_assigned_transferred_closed_and_rated,
    a_close_and_a_transfer_wait_behind_the_messages_to_the_user,
    history_conversations_markers_and_copies_agree,
    a_client_finds_out_what_became_of_its_tickets_while_it_was_away,
);

async fn next_ticket(events: &mut Events) -> Ticket {
    next_picked(events, |event| if let Event::Ticket(ticket) = event { Some(ticket) } else { None }).await
}

/// Passes over the changes before this one.
async fn ticket_is(events: &mut Events, change: &str) -> Ticket {
    loop {
        let ticket = next_ticket(events).await;
        if ticket.change == change {
            return ticket;
        }
    }
}

async fn a_ticket_is_queued_assigned_transferred_closed_and_rated(desk: Desk) {
    let (customer, mut told) = connect(options(&desk.uc1, desk.uc1.tcp, "C1").await).await;
    let id = in_time("the ticket", customer.request_help("billing", "A refund")).await.unwrap().ticket_id;
    let opened = next_ticket(&mut told).await;
    assert_eq!((opened.position, &*opened.queue, &*opened.topic), (1, "billing", "A refund"));
    in_time("the receipt", customer.send_to_ticket("Hello?")).await.unwrap();

    let (alice, mut alices) = connect(options(&desk.sc, desk.sc.tcp, "alice").await).await;
    assert_eq!(next_message(&mut alices).await.ticket_id, id);
    assert_eq!(next_ticket(&mut told).await.engineer, "alice", "each change is told once");
    assert_eq!(in_time("the list", alice.list_tickets(10)).await.unwrap().tickets[0].ticket_id, id);

    let (bob, mut bobs) = connect(options(&desk.sc, desk.sc.tcp, "bob").await.status(Status::Busy)).await;
    let refusal = in_time("the refusal", bob.close_ticket(&id)).await.unwrap_err();
    assert_eq!(refusal.code(), Some(ErrorCode::Forbidden));
    in_time("the transfer", alice.transfer_to_engineer(&id, "bob", "wants money")).await.unwrap();
    assert_eq!(next_ticket(&mut bobs).await.note, "wants money");
    assert_eq!(in_time("the transfer", bob.transfer_to_queue(&id, "sales", "")).await.unwrap().queue, "sales");
    assert_eq!(ticket_is(&mut alices, "transferred").await.engineer, "bob");
    assert_eq!(ticket_is(&mut alices, "assigned").await.queue, "sales");

    in_time("the close", alice.close_ticket(&id)).await.unwrap();
    assert_eq!(ticket_is(&mut told, "closed").await.closed_by, "engineer");
    in_time("the rating", customer.rate_ticket(&id, 4)).await.unwrap();
    assert_eq!(in_time("the user", alice.get_user("C1")).await.unwrap().ticket.unwrap().stars, 4);
}

async fn a_close_and_a_transfer_wait_behind_the_messages_to_the_user(desk: Desk) {
    let tap = Tap::before(&desk.sc).await;
    let (alice, mut events) = connect(tap.options("alice").await).await;
    let (mut user, _bob) = (desk.uc1.login("C1").await, desk.sc.login("bob").status(Status::Busy).await);
    let reply_twice = async || {
        for text in ["one", "two"] {
            drop(alice.enqueue(Draft::new("C1", text)).await.unwrap());
        }
    };
    user.request_help("", "").await.unwrap();
    let id = next_ticket(&mut events).await.ticket_id;
    reply_twice().await;
    in_time("the close", alice.close_ticket(&id)).await.unwrap();

    // A ticket's message may come before the ticket.
    tap.on_answer(|answer| match answer {
        Body::Ticket(ticket) if ticket.engineer == "alice" => Fate::Lose,
        _ => Fate::Pass,
    });
    user.send("", "Me again").await.unwrap();
    let id = next_message(&mut events).await.ticket_id;
    reply_twice().await;
    in_time("the transfer", alice.transfer_to_engineer(&id, "bob", "")).await.unwrap();

    let order = tap.recorded(|request| match request {
        Request::Send(send) => Some(send.text.clone()),
        Request::CloseTicket(_) | Request::Transfer(_) => Some("change".into()),
        _ => None,
    });
    assert_eq!(order, ["one", "two", "change"].repeat(2));
}

async fn history_conversations_markers_and_copies_agree(desk: Desk) {
    let (alice, mut alices) = connect(options(&desk.sc, desk.sc.tcp, "alice").await).await;
    let (customer, mut told) = connect(options(&desk.uc1, desk.uc1.tcp, "C1").await).await;
    let (_phone, mut phones) = connect(options(&desk.uc2, desk.uc2.tcp, "C1").await.platform(Platform::Ios)).await;
    for text in ["one", "two", "three"] {
        in_time("the receipt", customer.send("alice", text)).await.unwrap();
        let copy = next_picked(&mut phones, |event| if let Event::Sent(copy) = event { Some(copy) } else { None });
        assert_eq!([copy.await.text, next_message(&mut alices).await.text], [text, text]);
    }

    let newest = HistoryRequest { uid: "C1".into(), limit: 2, ..HistoryRequest::default() };
    let page = in_time("a page", alice.history(newest)).await.unwrap();
    let older = in_time("a page", customer.history(HistoryRequest { before: page.before, ..Default::default() })).await;
    let messages = [older.unwrap().messages, page.messages].concat();
    assert_eq!(messages.iter().map(|message| &message.text).collect::<Vec<_>>(), ["one", "two", "three"]);

    let unread = async || in_time("the conversations", alice.list_conversations(10)).await.unwrap()[0].unread;
    assert_eq!(unread().await, 3);
    in_time("the marker", alice.mark_read("C1", messages[2].sent_at)).await.unwrap();
    let read = next_picked(&mut told, |event| if let Event::Read(read) = event { Some(read) } else { None }).await;
    assert_eq!((&*read.reader, read.sent_at, unread().await), ("alice", messages[2].sent_at, 0));
}

async fn a_client_finds_out_what_became_of_its_tickets_while_it_was_away(desk: Desk) {
    let (user_tap, engineer_tap) = (Tap::before(&desk.uc1).await, Tap::before(&desk.sc).await);
    let (_alice, mut alices) = connect(engineer_tap.options("alice").await).await;
    let (phone, _events) = connect(options(&desk.sc, desk.sc.tcp, "alice").await.platform(Platform::Ios)).await;
    let (customer, mut told) = connect(user_tap.options("C1").await).await;
    in_time("the receipt", customer.send_to_ticket("Hello")).await.unwrap();
    let closes = ticket_is(&mut alices, "assigned").await.ticket_id;
    ticket_is(&mut told, "assigned").await;
    desk.uc2.login("C2").await.send("", "Hello").await.unwrap();
    let moves = ticket_is(&mut alices, "assigned").await.ticket_id;

    user_tap.relay.cut();
    engineer_tap.relay.cut();
    let _bob = desk.sc.login("bob").status(Status::Busy).await;
    in_time("the close", phone.close_ticket(&closes)).await.unwrap();
    in_time("the transfer", phone.transfer_to_engineer(&moves, "bob", "")).await.unwrap();
    engineer_tap.relay.restore();
    let mut found = [next_ticket(&mut alices).await, next_ticket(&mut alices).await];
    found.sort_by(|one, other| one.uid.cmp(&other.uid));
    assert_eq!((found[0].state(), &*found[1].engineer), (TicketState::Closed, "bob"));

    // The server has nothing more to say of a ticket whose user has opened another.
    desk.uc2.login("C1").platform(Platform::Ios).await.send("", "Me again").await.unwrap();
    user_tap.relay.restore();
    let (old, new) = (next_ticket(&mut told).await, next_ticket(&mut told).await);
    assert_eq!((old.state(), &old.ticket_id), (TicketState::Closed, &closes));
    assert!(new.ticket_id != closes && new.state() != TicketState::Closed, "{new:?}");
}
