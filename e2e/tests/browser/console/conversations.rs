//! The list, the transcript and the search.

use deskwire_e2e::browser::{ESCAPE, PHONE, named};
use deskwire_e2e::message_to;
use deskwire_schemas::v1::Platform;
use deskwire_schemas::v1::server_frame::Body;
use serde_json::json;

use super::{BUBBLES, OPEN_NAMES, Shift, row};

#[tokio::test]
async fn unread_messages_are_counted_and_announced_until_they_are_seen() {
    let shift = Shift::start(json!({})).await;
    let browser = &shift.browser;
    let mut ann = shift.customer("ann", "Ann", "One").await;
    ann.send("", "Two").await.unwrap();
    browser.sees(&row("ann"), "Two").await;
    let _bob = shift.customer("bob", "Bob", "Hello").await;
    browser.sees(".announcements", "Bob: ").await;
    browser.sees_all(OPEN_NAMES, &["Bob", "Ann"]).await;
    browser.sees_all(".badge b", &["1", "2"]).await;

    browser.reload().await;
    browser.sees_all(".badge b", &["1", "2"]).await;
    ann.signal("", "typing").await.unwrap();
    browser.sees(&row("ann"), "Typing").await;
    ann.send("", "Three").await.unwrap();
    browser.sees_all(".badge b", &["3", "1"]).await;
    browser.until("document.title.startsWith('(4) ')").await;

    browser.press("j").await;
    browser.sees_all(BUBBLES, &["One", "Two", "Three"]).await;
    browser.sees_all(".badge b", &["1"]).await;
    ann.unasked("alice's read mark", |body| matches!(body, Body::Read(_))).await;
    browser.press("n").await;
    browser.until("document.title === 'Deskwire Console'").await;
    browser.press("?").await;
    browser.sees("dialog", "Next unread conversation").await;
    browser.screenshots("console-shortcuts").await;
}

#[tokio::test]
async fn a_search_finds_names_and_old_messages_and_leads_to_them() {
    let shift = Shift::start(json!({ "send_rate_limit": 0 })).await;
    let browser = &shift.browser;
    let mut ann = shift.customer("ann", "Ann", "The invoice is wrong").await;
    ann.submit_all((0..200).map(|number| message_to("", &format!("Line {number}")))).await;
    let _bob = shift.customer("bob", "Bob Stone", "Hello").await;
    browser.sees_all(OPEN_NAMES, &["Bob Stone", "Ann"]).await;
    browser.click(&row("bob")).await;
    browser.say("Your Invoice is on its way").await;
    browser.sees("[data-state=sent]", "on its way").await;

    browser.click(&named("Search this conversation")).await;
    browser.type_in(&named("Search"), "invoice").await;
    browser.sees_all(".matches .name", &["Bob Stone"]).await;
    browser.press(ESCAPE).await;
    browser.type_in(&named("Search"), "stone").await;
    browser.sees_all(".named .name", &["Bob Stone"]).await;

    browser.click(&named("End the search")).await;
    browser.type_in(&named("Search"), "invoice").await;
    browser.sees_all(".matches .name", &["Bob Stone", "Ann"]).await;
    browser.sees_all("mark", &["Invoice", "invoice"]).await;
    browser.screenshots("console-search").await;
    browser.click(&row("ann")).await;
    browser.sees_all(".found .bubble", &["The invoice is wrong"]).await;
}

#[tokio::test]
async fn hostile_names_stay_text_and_do_not_widen_a_phones_page() {
    let shift = Shift::start(json!({})).await;
    let browser = &shift.browser;
    let hostile = format!("<img src=x onerror=alert(1)><i id=injected>{}", "W".repeat(100));
    let _eve = shift.customer("eve", &hostile, &hostile).await;
    browser.resize(PHONE).await;
    let shows_as_text = async |targets: &[&str]| {
        for target in targets {
            browser.sees_all(target, &[&hostile]).await;
        }
        assert_eq!(browser.eval("all('#injected').length").await, 0);
        assert_eq!(browser.eval("document.documentElement.scrollWidth").await, PHONE.0);
    };

    shows_as_text(&[OPEN_NAMES, ".preview"]).await;
    browser.click(&row("eve")).await;
    shows_as_text(&[".who h2", BUBBLES]).await;
    browser.click(&named("Customer details")).await;
    shows_as_text(&[".details h2"]).await;
    browser.click(&named("Close")).await;
    browser.click(&named("Back to the list")).await;
    browser.sees(&row("eve"), "").await;
}

/// A headless browser has no desktop, and never loses the focus.
const IN_THE_BACKGROUND: &str = "
    document.hasFocus = () => false;
    window.Notification = class {
        static permission = 'granted';
        static requestPermission = async () => 'granted';
        constructor(title, { body }) { window.shown = Object.assign(this, { title, body }); }
        close() {}
    };";

#[tokio::test]
async fn a_desktop_notification_names_the_customer_and_opens_their_conversation() {
    let shift = Shift::start(json!({})).await;
    let browser = &shift.browser;
    browser.run(IN_THE_BACKGROUND, json!([])).await;
    browser.click(&named("Settings")).await;
    browser.click(&named("Show desktop notifications")).await;
    browser.click(&named("Close")).await;

    let mut ann = shift.customer("ann", "Ann Lee", "Hello").await;
    browser.sees(&format!(".open {}", row("ann")), "Hello").await;
    ann.send("", "Anybody?").await.unwrap();
    browser.until("window.shown?.title === 'Ann Lee' && shown.body === 'Anybody?'").await;
    browser.eval("shown.onclick()").await;
    browser.sees_all(BUBBLES, &["Hello", "Anybody?"]).await;
}

/// As in Safari, audio runs only if it is started during a click or a key.
const STRICT_AUDIO: &str = "
    window.AudioContext = class extends AudioContext {
        #isStarted = false;
        get state() { return this.#isStarted ? 'running' : 'suspended'; }
        async resume() { this.#isStarted ||= ['click', 'keydown'].includes(window.event?.type); }
    };
    OscillatorNode.prototype.start = function () { window.chimed = this.context.state === 'running'; };
    OscillatorNode.prototype.stop = () => {};";

#[tokio::test]
async fn one_click_lets_later_messages_chime() {
    let shift = Shift::start(json!({})).await;
    let browser = &shift.browser;
    browser.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": STRICT_AUDIO })).await;
    browser.reload().await;
    browser.sees(".sidebar .hint", "No conversations yet").await;
    browser.click(".queue-tab").await;
    let _ann = shift.customer("ann", "Ann", "Hello").await;
    browser.until("window.chimed").await;
}

#[tokio::test]
async fn the_escape_of_an_input_method_neither_leaves_the_composer_nor_ends_a_search() {
    let shift = Shift::start(json!({})).await;
    let browser = &shift.browser;
    let _ann = shift.customer("ann", "Ann", "Hello").await;
    browser.click(&row("ann")).await;
    for field in [named("Message"), named("Search")] {
        browser.type_in(&field, "a").await;
        browser.press_for_input_method("Escape").await;
        browser.press("b").await;
        browser.sees_all(&field, &["ab"]).await;
    }
}

#[tokio::test]
async fn the_inbox_keeps_200_conversations_and_drops_the_oldest_that_is_read_and_not_open() {
    let shift = Shift::start(json!({})).await;
    let browser = &shift.browser;
    let mut phone = shift.desk.sc.login("alice").token(&shift.token).platform(Platform::Ios).await;
    for number in 0..=200 {
        let message = json!({ "from": format!("bot{number}"), "to": "alice", "text": "Hello" });
        shift.desk.admin.post("/v1/messages", message).await;
    }
    browser.until("all('.thread').length === 201").await;
    browser.click(&row("bot1")).await;
    browser.sees_no(&format!("{} .badge", row("bot1"))).await;
    phone.mark_read("bot100", 0).await.unwrap();
    browser.sees_no(&row("bot100")).await;
    assert_eq!(browser.texts(".thread").await.len(), 200);
}
