//! The chat widget, as a visitor uses it. The engineer is a client of the harness.

mod attachments;
mod embedding;
mod interruptions;
mod transcript;
mod visit;

use deskwire_e2e::browser::{Browser, named};
use deskwire_e2e::{Client, Desk, Standalone};
use deskwire_schemas::v1::Ticket;
use deskwire_schemas::v1::server_frame::Body;
use serde_json::Value;

const BUBBLES: &str = ".bubble p";

fn demo(desk: &Desk) -> String {
    format!("http://{}/demo", desk.uc1.websocket)
}

async fn open_chat(browser: &Browser) {
    browser.click(&named("Chat with us")).await;
    connected(browser).await;
}

async fn connected(browser: &Browser) {
    browser.sees(".panel[data-state=connected]", "").await;
}

async fn next_ticket(engineer: &mut Client) -> Ticket {
    match engineer.unasked("a ticket", |body| matches!(body, Body::Ticket(_))).await {
        Body::Ticket(ticket) => *ticket,
        _ => unreachable!(),
    }
}

/// A guest on the demo page, who has said "Hello" to alice.
struct Visit {
    browser: Browser,
    alice: Client,
    guest: String,
    server: Standalone,
}

impl Visit {
    async fn start(settings: Value) -> Self {
        let (server, browser) = tokio::join!(Standalone::start_with(settings), Browser::start());
        let mut alice = server.desk().sc.login("alice").await;
        browser.open(&demo(&server.desk())).await;
        open_chat(&browser).await;
        browser.say("Hello").await;
        let hello = alice.receive().await;
        browser.sees("[data-state=sent]", "Hello").await;
        Self { browser, alice, guest: hello.from, server }
    }
}
