//! The JavaScript SDK, on a plain-http page of another origin.

mod messages;
mod sessions;
mod tabs;
mod tickets;

use std::net::SocketAddr;

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use deskwire_e2e::browser::{Browser, Site};
use deskwire_e2e::{Center, Client, Relay, Sandbox, Standalone};
use serde_json::{Value, json};

/// Leaves `client` and `conversation` in the page, and in `states`, `received` and `tickets` what it has emitted.
const START_CLIENT: &str = "
    const [server, options] = args;
    const { Client, Conversation } = await import(`http://${server}/sdk/index.js`);
    const client = new Client({ ...options, refreshToken: async () => (refreshes++, window.freshToken) });
    Object.assign(window, { client, conversation: new Conversation(client), states: [], received: [], refreshes: 0 });
    client.on('state', (state) => states.push(state));
    client.on('message', ({ text }) => received.push(text));
    window.tickets = [];
    client.on('ticket', (ticket) => tickets.push(ticket));
    client.connect().catch(() => {});";

const CONNECTED: &str = "client.state === 'connected'";

/// The user C1 in a browser, whose link to the server goes through a relay.
struct Page {
    browser: Browser,
    relay: Relay,
    site: Site,
    files: SocketAddr,
    options: Value,
}

impl Page {
    async fn open(browser: Browser, center: &Center, relay: Relay) -> Self {
        let mut site = Site::reserve();
        site.serve(Router::new().route("/", get(Html("<!doctype html>")))).await;
        browser.expect_errors("WebSocket connection");
        browser.open(&site.origin).await;
        let url = format!("http://{}", relay.address);
        let options = json!({ "url": url, "uid": "C1", "token": center.account("C1").await });
        Self { browser, relay, site, files: center.websocket, options }
    }

    async fn start_client(&self) {
        self.browser.run(START_CLIENT, json!([self.files, self.options])).await;
    }

    async fn connect(&self) {
        self.start_client().await;
        self.browser.until(&format!("{CONNECTED} && conversation.isLoaded")).await;
    }

    async fn has(&self, texts: &[&str]) {
        let conversation = "conversation.messages.map(({ text }) => text).join()";
        self.browser.until(&format!("{conversation} === '{}' && !client.unsent.length", texts.join(","))).await;
    }

    async fn closes_as(&self, code: &str) {
        self.browser.until(&format!("client.state === 'closed' && client.error.code === '{code}'")).await;
    }
}

/// A page whose client has not started, and the engineer alice.
async fn scene() -> (Page, Client, Standalone) {
    let (server, browser) = tokio::join!(Standalone::start(), Browser::start());
    let desk = server.desk();
    let relay = Relay::start(&Sandbox::new(), desk.uc1.websocket).await;
    (Page::open(browser, &desk.uc1, relay).await, desk.sc.login("alice").await, server)
}
