//! Working without the history, or without a connection.

use deskwire_e2e::browser::{Browser, named};
use deskwire_e2e::{Relay, Sandbox, Standalone, loopback};
use serde_json::json;

use super::{BUBBLES, Shift, engineer_token, row};

#[tokio::test]
async fn with_the_database_down_tickets_and_live_messages_are_still_shown() {
    let sandbox = Sandbox::new();
    let shift = Shift::start(json!({ "db_url": format!("mysql://deskwire@{}/desk", loopback(sandbox.port())) })).await;
    let browser = &shift.browser;
    let _ann = shift.customer("ann", "Ann", "Hello").await;
    browser.sees(&format!(".open {}", row("ann")), "Hello").await;
    browser.sees(".announcements", "Ann: ").await;
    browser.click(&row("ann")).await;
    browser.sees_all(BUBBLES, &["Hello"]).await;
}

#[tokio::test]
async fn without_a_history_a_transcript_has_what_came_while_it_was_closed() {
    let shift = Shift::start(json!({ "history": false })).await;
    let browser = &shift.browser;
    let _ann = shift.customer("ann", "Ann", "Hello").await;
    let _bob = shift.customer("bob", "Bob", "Hi").await;
    browser.sees_all(".preview", &["Hi", "Hello"]).await;
    browser.click(&row("ann")).await;
    browser.say("Welcome").await;
    browser.sees("[data-state=sent]", "Welcome").await;

    browser.click(&row("bob")).await;
    browser.sees_all(BUBBLES, &["Hi"]).await;
    browser.click(&row("ann")).await;
    browser.sees_all(BUBBLES, &["Hello", "Welcome"]).await;
}

/// A shift whose console reaches the server through the relay.
async fn relayed_shift() -> (Shift, Relay) {
    let (server, browser) = tokio::join!(Standalone::start(), Browser::start());
    let desk = server.desk();
    let relay = Relay::start(&Sandbox::new(), desk.sc.websocket).await;
    let token = engineer_token(&desk, "alice", "Alice Moreau").await;
    browser.expect_errors("WebSocket connection");
    browser.open(&format!("http://{}/#uid=alice&token={token}", relay.address)).await;
    (Shift { browser, desk, token, server }, relay)
}

#[tokio::test]
async fn a_close_that_was_cancelled_during_an_outage_does_not_run_afterwards() {
    let (shift, relay) = relayed_shift().await;
    let browser = &shift.browser;
    let mut ann = shift.customer("ann", "Ann", "Hello").await;
    browser.click(&row("ann")).await;
    browser.click(&named("Close ticket")).await;
    relay.cut();
    browser.sees(".connection", "Reconnecting").await;
    browser.click("dialog .primary").await;
    browser.sees("dialog .problem", "There is no connection").await;
    browser.click(&named("Cancel")).await;

    relay.restore();
    browser.say("Still here").await;
    assert!(!ann.receive().await.ticket_id.is_empty(), "the ticket is open");
}

#[tokio::test]
async fn an_upload_that_fails_behind_another_conversation_is_shown_and_can_be_retried() {
    let shift = Shift::start(json!({})).await;
    let browser = &shift.browser;
    let mut ann = shift.customer("ann", "Ann", "Hello").await;
    let _bob = shift.customer("bob", "Bob", "Hi").await;
    browser.click(&row("ann")).await;
    let hold_upload = "
        const send = XMLHttpRequest.prototype.send;
        XMLHttpRequest.prototype.send = function () { XMLHttpRequest.prototype.send = send; window.held = this; };";
    browser.run(hold_upload, json!([])).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "A manual").unwrap();
    browser.choose_file(file.path()).await;
    browser.until("window.held").await;

    browser.click(&row("bob")).await;
    browser.eval("held.dispatchEvent(new ProgressEvent('loadend'))").await;
    browser.sees(&row("ann"), "A message was not sent").await;
    browser.sees_no(".upload").await;
    browser.click(&row("ann")).await;
    browser.click(&named("Retry")).await;
    assert_eq!(ann.receive().await.attachment.unwrap().size, 8);
    browser.sees(&row("ann"), "You: ").await;
}
