//! From the launcher to the rating.

use deskwire_e2e::Standalone;
use deskwire_e2e::browser::{Browser, ENTER, ESCAPE, SHIFT, named};
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{CloseTicket, MarkRead};
use serde_json::json;

use super::{BUBBLES, connected, demo, next_ticket, open_chat};

#[tokio::test]
async fn a_guest_waits_chats_ends_the_chat_and_rates_it() {
    let (server, browser) = tokio::join!(Standalone::start(), Browser::start());
    let desk = server.desk();
    let mut earlier = desk.uc1.login("C1").await;
    earlier.send("", "Me first").await.unwrap();

    browser.open(&demo(&desk)).await;
    browser.sees(&named("Chat with us"), "").await;
    assert_eq!(browser.eval("localStorage.length").await, 0, "nothing is made for a visitor who only passes by");
    open_chat(&browser).await;
    browser.screenshots("widget-welcome").await;
    browser.say("My order hasn’t arrived yet.").await;
    browser.sees(".ticket", "You’re number 2 in line").await;
    browser.sees(".row[data-state=sent]", "Sent").await;
    browser.screenshots("widget-queue").await;

    let mut alice = desk.sc.login("alice").await;
    let (first, second) = (alice.receive().await, alice.receive().await);
    let guest = if first.from == "C1" { second.from } else { first.from };
    browser.sees("header", "Chatting with alice").await;
    browser.sees_no(".card").await;
    alice.ask(Request::MarkRead(MarkRead { uid: guest.clone(), sent_at: 0 })).await.unwrap();
    browser.sees(".row[data-state=read]", "Read").await;
    browser.type_in(&named("Message"), "It is number 4021.").await;
    assert_eq!(alice.next_signal().await.kind, "typing");
    browser.press(ENTER).await;
    assert_eq!(alice.receive().await.text, "It is number 4021.");
    alice.signal(&guest, "typing").await.unwrap();
    browser.sees(".typing", "").await;

    browser.press(ESCAPE).await;
    browser.sees_no(".panel").await;
    alice.send(&guest, "Sorry about that! Let me look.").await.unwrap();
    alice.send(&guest, "It comes tomorrow. You can follow it at https://shop.example/orders/4021.").await.unwrap();
    browser.sees_all(".badge", &["2"]).await;
    browser.reload().await;
    browser.sees_all(".badge", &["2"]).await;
    browser.screenshots("widget-unread").await;
    open_chat(&browser).await;
    alice.unasked("the guest has read", |body| matches!(body, Body::Read(read) if read.reader == guest)).await;
    browser.sees_all(".bubble a", &["https://shop.example/orders/4021"]).await;
    assert_eq!(browser.texts(BUBBLES).await.len(), 4);
    alice.signal(&guest, "typing").await.unwrap();
    browser.screenshots("widget-chat").await;

    browser.click(&named("End chat")).await;
    browser.sees(".ticket", "End this chat?").await;
    browser.screenshots("widget-ending").await;
    browser.click(".card .primary").await;
    browser.sees(".ticket", "How did we do?").await;
    browser.screenshots("widget-rating").await;
    browser.click(&named("4 out of 5")).await;
    browser.sees(".ticket", "Thanks for your feedback").await;
    browser.screenshots("widget-rated").await;
    let ticket = &desk.admin.get(&format!("/v1/users/{guest}/export")).await.1["tickets"][0];
    assert_eq!((&ticket["stars"], &ticket["closed_by"]), (&json!(4), &json!("user")), "{ticket}");

    browser.say("One more thing").await;
    browser.sees("header", "Chatting with alice").await;
    browser.click(&named("Minimize chat")).await;
    browser.sees_all(".badge", &[""]).await;
}

#[tokio::test]
async fn a_chinese_visitor_composes_with_an_input_method_whose_enter_does_not_send() {
    let (server, browser) = tokio::join!(Standalone::start(), Browser::start_in("zh-CN"));
    browser.open(&demo(&server.desk())).await;
    browser.click(&named("在线咨询")).await;
    connected(&browser).await;
    browser.screenshots("widget-zh-welcome").await;

    // The textbox has the focus without a click.
    let composing = json!({ "text": "nihao", "selectionStart": 5, "selectionEnd": 5 });
    browser.devtools("Input.imeSetComposition", composing).await;
    for key_code in [13, 229] {
        let enter = json!({ "type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": key_code });
        browser.devtools("Input.dispatchKeyEvent", enter).await;
        // The second Enter comes after the composition, as in Safari.
        let text = if key_code == 13 { "你好" } else { "，" };
        browser.devtools("Input.insertText", json!({ "text": text })).await;
    }
    browser.press_for_input_method("Escape").await;
    browser.press(&format!("{SHIFT}{ENTER}")).await;
    browser.devtools("Input.insertText", json!({ "text": "我的订单还没有到。" })).await;
    browser.press(ENTER).await;
    browser.sees(".ticket", "下一位就是您").await;
    browser.screenshots("widget-zh-queue").await;

    let mut engineer = server.desk().sc.login("小王").await;
    let message = engineer.receive().await;
    assert_eq!(message.text, "你好，\n我的订单还没有到。");
    engineer.send(&message.from, "抱歉让您久等了，包裹明天送达。").await.unwrap();
    browser.sees("header", "小王 正在为您服务").await;
    browser.screenshots("widget-zh-chat").await;
    let ticket_id = next_ticket(&mut engineer).await.ticket_id;
    engineer.ask(Request::CloseTicket(CloseTicket { ticket_id })).await.unwrap();
    browser.sees(".ticket", "请为本次服务评分").await;
    browser.screenshots("widget-zh-rating").await;
}

#[tokio::test]
async fn a_visitor_who_ends_the_chat_while_waiting_is_told_that_it_withdraws_their_messages() {
    let server = Standalone::start().await;
    for (language, [launch, message, end, question, withdraw]) in [
        ("en-US", ["Chat with us", "Message", "End chat", "withdraw your messages?", "Withdraw"]),
        ("zh-CN", ["在线咨询", "消息", "结束对话", "撤回留言吗？", "撤回留言"]),
    ] {
        let browser = Browser::start_in(language).await;
        browser.open(&demo(&server.desk())).await;
        browser.click(&named(launch)).await;
        browser.type_in(&named(message), &format!("Hello{ENTER}")).await;
        browser.click(&named(end)).await;
        browser.sees(".ticket", question).await;
        browser.screenshots(&format!("widget-withdrawing-{language}")).await;
        browser.click(&named(withdraw)).await;
        browser.sees(".stars", "").await;
    }
}
