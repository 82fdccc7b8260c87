//! Signing in and out, and losing the connection.

use deskwire_e2e::browser::{Browser, ENTER, named};
use deskwire_e2e::{Standalone, eventually};
use deskwire_schemas::v1::Status;
use serde_json::json;

use super::{BUBBLES, Shift, address, engineer_token, row, set_status};

#[tokio::test]
async fn a_link_signs_in_and_leaves_the_address_bar_and_a_reload_keeps_status_and_drafts() {
    let shift = Shift::start(json!({})).await;
    let browser = &shift.browser;
    assert_eq!(browser.eval("location.href").await, address(&shift.desk));

    let mut ann = shift.customer("ann", "Ann", "Hello").await;
    let _bob = shift.customer("bob", "Bob", "Hi").await;
    browser.sees_all(".preview", &["Hi", "Hello"]).await;
    for (uid, draft) in [("bob", "For Bob"), ("ann", "For Ann")] {
        browser.click(&row(uid)).await;
        browser.type_in(&named("Message"), draft).await;
        browser.sees_no(&format!("{} .badge", row(uid))).await;
    }
    set_status(browser, "Away").await;

    browser.reload().await;
    browser.sees_all(&named("Message"), &["For Ann"]).await;
    browser.sees(&row("bob"), "Draft: For Bob").await;
    browser.sees(".status-picker[data-status=STATUS_AWAY]", "").await;
    eventually("alice is away again", async || ann.status_of("alice").await == Status::Away).await;
}

#[tokio::test]
async fn the_form_refuses_a_wrong_token_and_signing_out_forgets_the_right_one() {
    let (server, browser) = tokio::join!(Standalone::start(), Browser::start_in("zh-CN"));
    let token = engineer_token(&server.desk(), "alice", "李华").await;
    browser.open(&address(&server.desk())).await;
    browser.type_in(&named("客服账号"), "alice").await;
    browser.type_in(&named("令牌"), &format!("wrong{ENTER}")).await;
    browser.sees("[role=alert]", "账号与令牌不匹配").await;
    browser.screenshots("console-sign-in").await;

    browser.type_in(&named("令牌"), &format!("{token}{ENTER}")).await;
    browser.sees(".me", "李华").await;
    browser.click(&named("设置")).await;
    browser.screenshots("console-settings").await;
    browser.click(&named("退出登录")).await;
    browser.sees(".gate", "登录").await;
    assert!(!browser.eval("JSON.stringify(localStorage)").await.to_string().contains(&token));
}

#[tokio::test]
async fn a_restart_and_a_kick_are_shown_and_lose_no_message() {
    let mut shift = Shift::start(json!({})).await;
    shift.browser.expect_errors("WebSocket connection");
    shift.customer("ann", "Ann", "Hello").await;
    let browser = &shift.browser;
    browser.click(&row("ann")).await;
    browser.sees_all(BUBBLES, &["Hello"]).await;

    shift.server.node.kill();
    browser.sees(".connection", "Reconnecting").await;
    browser.say("Still here").await;
    browser.screenshots("console-reconnecting").await;
    shift.server.node.start().await;
    browser.sees("[data-state=sent]", "Still here").await;
    browser.sees_all(".connection", &[""]).await;

    let mut elsewhere = shift.desk.sc.login("alice").token(&shift.token).await;
    browser.sees("dialog", "signed in somewhere else").await;
    browser.screenshots("console-kicked").await;
    elsewhere.send("ann", "From my laptop").await.unwrap();
    browser.click(&named("Use here")).await;
    assert_eq!(elsewhere.goodbye().await.reason, "kicked");
    browser.sees_all(BUBBLES, &["Hello", "Still here", "From my laptop"]).await;
    browser.sees_no("dialog").await;
}

#[tokio::test]
async fn a_kicked_console_signs_out_in_every_tab_and_leaves_the_other_computer_alone() {
    let shift = Shift::start(json!({})).await;
    let browser = &shift.browser;
    let first = browser.tab().await;
    browser.open_tab(&address(&shift.desk)).await;
    browser.sees(".status-picker[data-status=STATUS_ONLINE]", "").await;
    let mut elsewhere = shift.desk.sc.login("alice").token(&shift.token).await;
    browser.click(&named("Sign out")).await;
    browser.sees(".gate", "Sign in").await;

    browser.switch_to(&first).await;
    browser.sees(".gate", "Sign in").await;
    elsewhere.set_status(Status::Away).await;
}
