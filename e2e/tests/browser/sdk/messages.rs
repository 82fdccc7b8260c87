//! Once, in order, and with no gap.

use deskwire_e2e::message_to;
use deskwire_schemas::v1::Platform;
use serde_json::json;

use super::{CONNECTED, scene};

#[tokio::test]
async fn a_send_whose_receipt_was_lost_is_repeated_after_a_reload_and_arrives_once() {
    let (page, mut alice, _server) = scene().await;
    page.connect().await;
    let lose_receipts = "
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (frame) { this.onmessage = null; send.call(this, frame); };
        for (const text of ['one', 'two', 'three']) client.send({ text });";
    page.browser.run(lose_receipts, json!([])).await;
    let first = alice.receive().await;
    assert_eq!(page.browser.eval("client.unsent[0].client_id").await, first.client_id);

    page.browser.reload().await;
    page.connect().await;
    page.has(&["one", "two", "three"]).await;
    assert_eq!([alice.receive().await.text, alice.receive().await.text], ["two", "three"]);
}

#[tokio::test]
async fn a_message_whose_ack_was_lost_is_emitted_once_and_acked_later() {
    let (page, mut alice, server) = scene().await;
    page.connect().await;
    let lose_ack = "
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function () { WebSocket.prototype.send = send; this.close(); };";
    page.browser.run(lose_ack, json!([])).await;
    alice.send("C1", "one").await.unwrap();
    page.browser.until(&format!("states.includes('reconnecting') && {CONNECTED}")).await;
    alice.send("C1", "two").await.unwrap();
    page.browser.until("received.includes('two')").await;
    assert_eq!(page.browser.eval("received").await, json!(["one", "two"]));

    // Its reply comes after the ack has taken effect.
    page.browser.eval("client.getUser().then(() => client.close())").await;
    alice.send("C1", "three").await.unwrap();
    assert_eq!(server.node.login("C1").await.message().await.text, "three");
}

#[tokio::test]
async fn what_another_device_took_or_sent_during_an_outage_comes_from_the_history() {
    let (page, mut alice, server) = scene().await;
    page.connect().await;
    page.relay.cut();
    page.browser.until("client.state === 'reconnecting'").await;
    let mut phone = server.node.login("C1").platform(Platform::Ios).await;
    alice.send("C1", "one").await.unwrap();
    phone.receive().await;
    phone.send("", "two").await.unwrap();

    page.relay.restore();
    page.has(&["one", "two"]).await;
    assert_eq!(page.browser.eval("received").await, json!([]));

    // The server says `missed` only in a race, so here the page puts it in the place of a message.
    let miss_next = "
        const parse = JSON.parse;
        JSON.parse = (text) => (text.startsWith('{\"message\"') ? { missed: {} } : parse(text));";
    page.browser.run(miss_next, json!([])).await;
    alice.send("C1", "three").await.unwrap();
    page.has(&["one", "two", "three"]).await;
    assert_eq!(page.browser.eval("received").await, json!([]));
}

#[tokio::test]
async fn a_request_that_the_server_cannot_take_fails_alone() {
    let (page, mut alice, _server) = scene().await;
    page.connect().await;
    for (request, code) in [
        ("client.send({ text: 'x'.repeat(70_000) })", "too_large"),
        ("client.send({ text: 'x'.repeat(600_000) })", "too_large"),
        ("client.send({ to: 'C2', text: 'x' })", "forbidden"),
        ("client.rateTicket('1', 'many')", "bad_request"),
    ] {
        assert_eq!(page.browser.eval(&format!("{request}.catch(({{ code }}) => code)")).await, code, "{request}");
    }
    page.browser.eval("client.send({ text: 'half of ' + '😀'[0] })").await;
    assert_eq!(alice.receive().await.text, "half of \u{FFFD}");
}

#[tokio::test]
async fn a_message_written_before_the_login_does_not_overtake_those_of_the_last_page() {
    let (page, mut alice, _server) = scene().await;
    page.relay.cut();
    for text in ["first", "second"] {
        page.browser.reload().await;
        page.start_client().await;
        page.browser.run("client.send({ text: args[0] }).catch(() => {});", json!([text])).await;
    }
    page.relay.restore();
    assert_eq!([alice.receive().await.text, alice.receive().await.text], ["first", "second"]);
}

#[tokio::test]
async fn a_send_that_has_waited_for_over_a_day_is_not_repeated_until_the_person_retries() {
    let (page, mut alice, _server) = scene().await;
    page.relay.cut();
    page.start_client().await;
    let wait_a_day = "
        window.outcome = client.send({ text: 'old' }).then(() => 'sent', ({ code }) => code);
        const now = Date.now;
        Date.now = () => now() + 25 * 3_600_000;";
    page.browser.run(wait_a_day, json!([])).await;
    page.relay.restore();
    assert_eq!(page.browser.eval("outcome").await, "expired");

    page.browser.eval("client.send({ text: 'new' }).then(() => client.send(client.unsent[0]))").await;
    assert_eq!([alice.receive().await.text, alice.receive().await.text], ["new", "old"]);
}

#[tokio::test]
async fn messages_from_before_the_newest_page_leave_no_gap_in_a_conversation() {
    let (page, mut alice, _server) = scene().await;
    page.connect().await;
    alice.submit_all((0..60).map(|number| message_to("C1", &number.to_string()))).await;
    page.browser.until("conversation.messages.length === 60").await;
    let reopen = "
        const later = new conversation.constructor(client, undefined, conversation.messages.slice(0, 1));
        await later.loadOlder(5);
        return later.messages.map(({ text }) => Number(text));";
    alice.history_of("C1").await;
    assert_eq!(page.browser.run(reopen, json!([])).await, json!((5..60).collect::<Vec<_>>()));
}

#[tokio::test]
async fn an_upload_that_fails_gives_its_link_back() {
    let (page, _alice, _server) = scene().await;
    page.connect().await;
    let give_up = "
        const fetchFirst = window.fetch;
        const status = new Promise((resolve) => {
          window.fetch = (...request) => fetchFirst(...request).then((response) => resolve(response.status));
        });
        await client.upload(new File(['log'], 'a.txt'), { signal: AbortSignal.abort() }).catch(() => {});
        return status;";
    assert_eq!(page.browser.run(give_up, json!([])).await, 204);
}
