//! A ticket's way from the queue to its close.

use std::fs;

use deskwire_e2e::Sandbox;
use deskwire_e2e::browser::{Browser, named};
use serde_json::json;

use super::{BUBBLES, OPEN_NAMES, Shift, engineer_token, row, set_status, sign_in};

const HOME: &str = "\u{E011}";

#[tokio::test]
async fn an_engineer_serves_a_guest_of_the_widget_from_greeting_to_close() {
    let (shift, guest) = tokio::join!(Shift::start(json!({})), Browser::start());
    let console = &shift.browser;
    guest.open(&format!("http://{}/demo", shift.desk.uc1.websocket)).await;
    guest.click(&named("Chat with us")).await;
    guest.say("My printer is on fire").await;

    console.sees(OPEN_NAMES, "Guest ").await;
    console.click(".thread").await;
    console.sees(".device", "Web").await;
    guest.sees("[data-state=read]", "My printer is on fire").await;
    console.type_in(&named("Message"), "On my").await;
    guest.sees(".typing", "").await;
    console.say(" way").await;
    guest.sees_all(BUBBLES, &["My printer is on fire", "On my way"]).await;
    console.sees("[data-state=read]", "On my way").await;

    let sandbox = Sandbox::new();
    let file = sandbox.directory("files").join("manual.txt");
    fs::write(&file, "Unplug it.").unwrap();
    console.choose_file(&file).await;
    guest.sees(".file", "manual.txt").await;

    console.click(&named("Close ticket")).await;
    console.click("dialog .primary").await;
    console.sees(".notice", "This ticket is closed").await;
    console.sees(".earlier .preview", "You: manual.txt").await;
    console.sees_no(OPEN_NAMES).await;
}

#[tokio::test]
async fn a_transfer_carries_transcript_and_note_to_a_colleague_and_on_to_a_queue() {
    let (shift, bruno) = tokio::join!(Shift::start(json!({})), Browser::start());
    let alice = &shift.browser;
    let mut ann = shift.customer("ann", "Ann Lee", "I was charged twice").await;
    alice.click(&row("ann")).await;
    alice.sees(".details", "ann@example.com").await;
    alice.say("Let me ask billing").await;
    ann.receive().await;
    sign_in(&bruno, &shift.desk, "bruno", &engineer_token(&shift.desk, "bruno", "Bruno Sato").await).await;

    alice.click(&named("Transfer")).await;
    alice.until("all('option[value=bruno]').length").await;
    alice.type_in("dialog select", "Bruno").await;
    alice.type_in("dialog textarea", "<b>Refund</b> the second").await;
    alice.screenshots("console-transfer").await;
    alice.click("dialog .primary").await;
    alice.sees(".notice", "Bruno Sato has this ticket now").await;
    alice.sees_no(OPEN_NAMES).await;

    bruno.sees(".open .preview", "Let me ask billing").await;
    bruno.click(&row("ann")).await;
    bruno.sees_all(".notice > *", &["Transferred by Alice Moreau", "<b>Refund</b> the second"]).await;
    ann.send("", "Thanks").await.unwrap();
    bruno.sees_all(BUBBLES, &["I was charged twice", "Let me ask billing", "Thanks"]).await;

    set_status(alice, "Busy").await;
    set_status(&bruno, "Busy").await;
    bruno.click(&named("Transfer")).await;
    bruno.type_in("dialog input", "refunds").await;
    bruno.type_in("dialog textarea", "Approved").await;
    bruno.click("dialog .primary").await;
    alice.click(".queue-tab").await;
    alice.sees_all(".waiting .preview", &["No. 1 · refunds"]).await;
    alice.screenshots("console-queue").await;
    // Home, since letters that follow each other too soon would be read as one word.
    alice.type_in(&named("Status"), HOME).await;
    alice.sees(".sidebar .hint", "Nobody is waiting").await;
    alice.sees_all(".notice > *", &["Transferred by Bruno Sato", "Approved"]).await;
}

#[tokio::test]
async fn an_open_transcript_follows_a_ticket_to_a_colleague_and_back() {
    let shift = Shift::start(json!({})).await;
    let alice = &shift.browser;
    let mut ann = shift.customer("ann", "Ann", "One").await;
    alice.click(&row("ann")).await;
    let mut carol = shift.desk.sc.login("carol").await;
    alice.click(&named("Transfer")).await;
    alice.until("all('option[value=carol]').length").await;
    alice.type_in("dialog select", "carol").await;
    alice.click("dialog .primary").await;
    let ticket = carol.ticket("transferred").await;
    carol.send("ann", "Two").await.unwrap();
    alice.sees_all(BUBBLES, &["One", "Two"]).await;

    carol.send("ann", "Three").await.unwrap();
    carol.transfer(&ticket.ticket_id, "alice", "", "").await.unwrap();
    ann.send("", "Four").await.unwrap();
    alice.sees_all(BUBBLES, &["One", "Two", "Three", "Four"]).await;
}
