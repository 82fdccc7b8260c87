//! Restarts, reloads, other tabs and other devices.

use deskwire_e2e::browser::named;
use deskwire_e2e::{Sandbox, eventually, loopback};
use deskwire_schemas::v1::GetUser;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use serde_json::json;

use super::{BUBBLES, Visit, connected, demo, open_chat};

const GUEST: &str = "JSON.parse(localStorage[`deskwire ${location.host}:guest`])";

#[tokio::test]
async fn a_conversation_goes_on_through_a_crash_of_the_server() {
    let Visit { browser, guest, mut server, .. } = Visit::start(json!({})).await;
    let desk = server.desk();
    browser.expect_errors("WebSocket connection");
    let token = desk.sc.account("bob").await;
    server.node.kill();
    browser.sees(".banner", "Reconnecting").await;
    browser.say("Are you there?").await;
    browser.say("Anyone?").await;
    browser.sees(".row[data-state=sending]", "Anyone?").await;
    browser.screenshots("widget-reconnecting").await;

    server.node.start().await;
    browser.sees(".row[data-state=sent]", "Anyone?").await;
    let mut bob = desk.sc.login("bob").token(&token).await;
    bob.send(&guest, "We are back").await.unwrap();
    browser.sees_all(BUBBLES, &["Hello", "Are you there?", "Anyone?", "We are back"]).await;
    browser.sees_all(".banner", &[""]).await;
}

#[tokio::test]
async fn two_tabs_show_one_conversation_and_either_outlives_the_other() {
    let Visit { browser, mut alice, guest, server } = Visit::start(json!({})).await;
    let first = browser.tab().await;
    let second = browser.open_tab(&demo(&server.desk())).await;
    open_chat(&browser).await;
    browser.sees("header", "Chatting with alice").await;
    browser.say("From the second").await;
    assert_eq!(alice.receive().await.text, "From the second");
    alice.send(&guest, "To both").await.unwrap();
    for tab in [&second, &first] {
        browser.switch_to(tab).await;
        browser.sees_all(BUBBLES, &["Hello", "From the second", "To both"]).await;
    }

    browser.close_tab_for(&second).await;
    browser.say("Still here").await;
    assert_eq!(alice.receive().await.text, "Still here");
}

#[tokio::test]
async fn a_kicked_visitor_keeps_draft_and_unsent_message_through_a_reload() {
    let Visit { browser, mut alice, guest, server } = Visit::start(json!({})).await;
    let token = browser.eval(&format!("{GUEST}.token")).await;
    let mut elsewhere = server.desk().uc1.login(&guest).token(token.as_str().unwrap()).await;
    browser.sees(".banner", "open somewhere else").await;
    browser.screenshots("widget-kicked").await;
    elsewhere.send("", "From my laptop").await.unwrap();
    browser.click(&named("Continue here")).await;
    assert_eq!(elsewhere.goodbye().await.reason, "kicked");
    browser.sees_all(BUBBLES, &["Hello", "From my laptop"]).await;

    let _elsewhere = server.desk().uc1.login(&guest).token(token.as_str().unwrap()).await;
    browser.sees(".banner", "open somewhere else").await;
    browser.say("Unsent").await;
    browser.type_in(&named("Message"), "Half a thou").await;
    browser.sees(".row[data-state=sending]", "Unsent").await;
    browser.reload().await;
    browser.sees_all(&named("Message"), &["Half a thou"]).await;
    browser.sees(".row[data-state=sent]", "Unsent").await;
    assert_eq!([alice.receive().await.text, alice.receive().await.text], ["From my laptop", "Unsent"]);
}

#[tokio::test]
async fn an_expired_guest_starts_afresh_with_the_draft() {
    let Visit { browser, mut alice, guest, server } = Visit::start(json!({ "guest_ttl_ms": 3000 })).await;
    let desk = server.desk();
    browser.type_in(&named("Message"), "Where was I?").await;
    browser.open("about:blank").await;
    eventually("the guest expires", async || {
        let user = alice.ask(Request::GetUser(GetUser { uid: guest.clone() })).await;
        !matches!(user, Ok(Body::User(user)) if !user.profile.is_empty())
    })
    .await;

    browser.open(&demo(&desk)).await;
    connected(&browser).await;
    browser.sees_no(BUBBLES).await;
    browser.click(&named("Send")).await;
    let message = alice.receive().await;
    assert_eq!(message.text, "Where was I?");
    assert_ne!(message.from, guest);
}

#[tokio::test]
async fn with_the_database_down_a_reply_is_still_counted_as_unread() {
    let sandbox = Sandbox::new();
    let settings = json!({ "db_url": format!("mysql://deskwire@{}/desk", loopback(sandbox.port())) });
    let Visit { browser, mut alice, guest, server: _server } = Visit::start(settings).await;
    browser.click(&named("Minimize chat")).await;
    alice.send(&guest, "Are you there?").await.unwrap();
    browser.sees_all(".badge", &["1"]).await;
}
