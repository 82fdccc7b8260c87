//! Which ticket a client has, and in which queue.

use serde_json::json;

use super::scene;

#[tokio::test]
async fn a_tab_that_joins_a_session_is_told_of_the_ticket() {
    let (page, _alice, _server) = scene().await;
    page.connect().await;
    page.browser.eval("client.send({ text: 'one' })").await;
    page.browser.until("(await client.listTickets()).tickets[0].engineer").await;

    page.browser.open_tab(&page.site.origin).await;
    page.start_client().await;
    page.browser.until("tickets[0]?.engineer === 'alice'").await;
}

#[tokio::test]
async fn a_message_opens_its_ticket_in_the_queue_of_the_page_where_it_was_written() {
    let (mut page, mut alice, _server) = scene().await;
    page.relay.cut();
    page.options["queue"] = "billing".into();
    page.start_client().await;
    page.browser.eval("void client.send({ text: 'one' }).catch(() => {})").await;

    page.browser.reload().await;
    page.options["queue"] = "sales".into();
    page.relay.restore();
    page.connect().await;
    let ticket = alice.ticket("assigned").await;
    assert_eq!(ticket.queue, "billing");

    page.has(&["one"]).await;
    page.relay.cut();
    alice.close_ticket(&ticket.ticket_id).await.unwrap();
    page.browser.eval("void client.send({ text: 'two' })").await;
    page.relay.restore();
    let next = alice.ticket_where("the next ticket", |next| next.ticket_id != ticket.ticket_id).await;
    assert_eq!(next.queue, "sales");
}

#[tokio::test]
async fn a_repeated_message_opens_no_second_ticket() {
    let (mut page, mut alice, _server) = scene().await;
    page.options["queue"] = "billing".into();
    page.connect().await;
    let send = "client.send({ client_id: 'same', text: 'one' })";
    page.browser.eval(send).await;
    let ticket = alice.ticket("assigned").await;
    alice.close_ticket(&ticket.ticket_id).await.unwrap();
    page.browser.eval(send).await;
    assert_eq!(page.browser.eval("(await client.listTickets()).tickets[0].ticket_id").await, ticket.ticket_id);
}

#[tokio::test]
async fn a_queue_that_is_no_name_leaves_the_default_one() {
    let (mut page, mut alice, _server) = scene().await;
    page.options["queue"] = "Tech Support".into();
    page.connect().await;
    page.browser.expect_errors("Deskwire: ");
    page.browser.eval("client.send({ text: 'one' })").await;
    assert_eq!(alice.ticket("assigned").await.queue, "");
}

#[tokio::test]
async fn tickets_are_ordered_by_id_then_time_then_version() {
    let (page, _alice, _server) = scene().await;
    let sort = "
        const { compareTickets } = await import(`http://${args[0]}/sdk/index.js`);
        const tickets = args[1].map(([ticket_id, changed_at, version]) => ({ ticket_id, changed_at, version }));
        return tickets.reverse().sort(compareTickets).map(Object.values);";
    let ordered = json!([["9", 5, 7], ["9", 6, 2], ["9", 6, 3], ["10", 1, 1]]);
    assert_eq!(page.browser.run(sort, json!([page.files, ordered])).await, ordered);
}
