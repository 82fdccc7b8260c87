//! The tabs of one browser share one connection.

use serde_json::json;

use super::{CONNECTED, scene};

const COUNT_SOCKETS: &str = "
    window.sockets = 0;
    window.WebSocket = class extends WebSocket { constructor(url) { super(url); sockets++; } };";

#[tokio::test]
async fn a_second_tab_opens_no_socket_and_shares_messages_status_token_and_logout() {
    let (mut page, mut alice, server) = scene().await;
    assert_eq!(page.browser.eval("[isSecureContext, 'locks' in navigator]").await, json!([false, false]));
    page.connect().await;
    let first = page.browser.tab().await;

    // As a site does that makes a token for each page, which ends the one before.
    page.options["token"] = server.desk().admin.issue_token(json!({ "uid": "C1" })).await.into();
    let second = page.browser.open_tab(&page.site.origin).await;
    page.browser.run(COUNT_SOCKETS, json!([])).await;
    page.connect().await;
    page.browser.eval("client.send({ text: 'one' }).then(() => client.setStatus('STATUS_AWAY'))").await;
    page.relay.restore();
    page.browser.until(&format!("states.includes('reconnecting') && {CONNECTED}")).await;
    alice.send("C1", "two").await.unwrap();
    page.has(&["one", "two"]).await;
    assert_eq!(page.browser.eval("sockets").await, 0);

    page.browser.switch_to(&first).await;
    page.has(&["one", "two"]).await;
    assert_eq!(page.browser.eval("client.status").await, "STATUS_AWAY");
    page.browser.eval("client.logout()").await;
    page.browser.switch_to(&second).await;
    page.closes_as("closed").await;
}

#[tokio::test]
async fn a_tab_takes_over_from_one_that_stops_answering_which_then_follows() {
    let (page, mut alice, _server) = scene().await;
    page.connect().await;
    let first = page.browser.tab().await;
    page.browser.open_tab(&page.site.origin).await;
    page.connect().await;
    let second = page.browser.tab().await;

    // Like a tab that the system has suspended, it says nothing to the others.
    let fall_silent =
        "window.post = BroadcastChannel.prototype.postMessage; BroadcastChannel.prototype.postMessage = () => {};";
    page.browser.switch_to(&first).await;
    page.browser.run(fall_silent, json!([])).await;
    page.browser.switch_to(&second).await;
    page.browser.eval("client.send({ text: 'one' })").await;
    assert_eq!(alice.receive().await.text, "one");

    page.browser.switch_to(&first).await;
    page.browser.run("BroadcastChannel.prototype.postMessage = post;", json!([])).await;
    page.browser.run(COUNT_SOCKETS, json!([])).await;
    page.browser.eval("client.send({ text: 'two' })").await;
    assert_eq!(alice.receive().await.text, "two");
    page.has(&["one", "two"]).await;
    assert_eq!(page.browser.eval("sockets").await, 0);
}

#[tokio::test]
async fn a_frozen_tab_hands_over_and_catches_up_when_it_thaws() {
    let (page, mut alice, _server) = scene().await;
    page.connect().await;
    let first = page.browser.tab().await;
    let second = page.browser.open_tab(&page.site.origin).await;
    page.connect().await;

    page.browser.switch_to(&first).await;
    page.browser.devtools("Page.setWebLifecycleState", json!({ "state": "frozen" })).await;
    page.browser.switch_to(&second).await;
    page.browser.until(&format!("states.includes('reconnecting') && {CONNECTED}")).await;
    alice.send("C1", "one").await.unwrap();
    page.has(&["one"]).await;

    page.browser.switch_to(&first).await;
    page.browser.devtools("Page.setWebLifecycleState", json!({ "state": "active" })).await;
    page.has(&["one"]).await;
}

#[tokio::test]
async fn of_two_tabs_that_lead_at_once_one_steps_down() {
    let (page, mut alice, _server) = scene().await;
    page.connect().await;
    let first = page.browser.tab().await;

    // The newcomer finds no sign of a leader, and draws the lowest rank.
    page.browser.open_tab(&page.site.origin).await;
    page.browser.run("localStorage.clear(); Math.random = () => 0;", json!([])).await;
    page.connect().await;
    page.browser.eval("client.send({ text: 'one' })").await;
    page.browser.switch_to(&first).await;
    page.browser.eval("client.send({ text: 'two' })").await;
    assert_eq!([alice.receive().await.text, alice.receive().await.text], ["one", "two"]);
    page.has(&["one", "two"]).await;
}
