//! A long conversation, and a message that is refused.

use deskwire_e2e::browser::named;
use deskwire_e2e::message_to;
use serde_json::json;

use super::{BUBBLES, Visit};

const SCROLLER: &str = "all('.scroller')[0]";
const FIRST_IN_VIEW: &str =
    "all('.row p').find((p) => p.getBoundingClientRect().top > all('.scroller')[0].getBoundingClientRect().top)";

#[tokio::test]
async fn a_long_history_pages_in_few_rows_and_stays_put_while_it_is_read() {
    let Visit { browser, mut alice, guest, server: _server } = Visit::start(json!({ "send_rate_limit": 0 })).await;
    alice.submit_all((1..=400).map(|number| message_to(&guest, &format!("Line {number}")))).await;
    browser.sees(BUBBLES, "Line 400").await;
    browser.reload().await;
    browser.sees(BUBBLES, "Line 400").await;

    browser.until(&format!("({SCROLLER}.scrollTop = 0, all('.bubble p')[0].textContent === 'Hello')")).await;
    browser.eval(&format!("{SCROLLER}.scrollTop = 2000")).await;
    let rows = browser.texts(BUBBLES).await;
    assert!(rows.len() <= 140, "{} rows", rows.len());
    assert!(rows[1..].iter().zip(1..).all(|(row, number)| *row == format!("Line {number}")), "{rows:?}");

    let reading = browser.eval(&format!("{FIRST_IN_VIEW}.textContent")).await;
    alice.send(&guest, "News").await.unwrap();
    browser.sees(".latest.unread", "").await;
    assert_eq!(browser.eval(&format!("{FIRST_IN_VIEW}.textContent")).await, reading);
    browser.click(&named("Latest messages")).await;
    browser.sees(BUBBLES, "News").await;
    browser.sees_no(".latest").await;
}

#[tokio::test]
async fn a_refused_message_waits_to_be_retried_or_removed() {
    let Visit { browser, mut alice, server: _server, .. } = Visit::start(json!({ "mailbox_limit": 1 })).await;
    alice.ping().await;
    browser.say("First").await;
    let first = alice.message().await;
    browser.say("Second").await;
    browser.say("Third").await;
    browser.sees_all("[data-state=failed] p", &["Second", "Third"]).await;
    browser.reload().await;
    browser.sees_all("[data-state=failed] .meta", &["Not sent", "Not sent"]).await;
    browser.screenshots("widget-refused").await;

    alice.ack(first.seq).await;
    browser.click(&named("Remove")).await;
    browser.sees_all("[data-state=failed] p", &["Third"]).await;
    browser.click(&named("Retry")).await;
    assert_eq!(alice.receive().await.text, "Third");
    browser.sees_all(BUBBLES, &["Hello", "First", "Third"]).await;
}
