//! The console, as an engineer uses it. Most customers are clients of the harness.

mod conversations;
mod outages;
mod sessions;
mod tickets;

use deskwire_e2e::browser::{Browser, named};
use deskwire_e2e::{Client, Desk, Standalone};
use serde_json::{Value, json};

const BUBBLES: &str = ".bubble p";
const OPEN_NAMES: &str = ".open .name";

/// The target for a customer's row in the list.
fn row(uid: &str) -> String {
    format!(".thread[data-uid={uid}]")
}

fn address(desk: &Desk) -> String {
    format!("http://{}/", desk.sc.websocket)
}

async fn engineer_token(desk: &Desk, uid: &str, name: &str) -> String {
    desk.admin.issue_token(json!({ "uid": uid, "engineer": true, "profile": { "name": name } })).await
}

async fn sign_in(browser: &Browser, desk: &Desk, uid: &str, token: &str) {
    browser.open(&format!("{}#uid={uid}&token={token}", address(desk))).await;
    browser.sees(".sidebar .hint", "No conversations yet").await;
}

async fn set_status(browser: &Browser, status: &str) {
    browser.type_in(&named("Status"), status).await;
    browser.sees(&format!(".status-picker[data-status=STATUS_{}]", status.to_uppercase()), "").await;
}

/// The engineer alice, at her console.
struct Shift {
    browser: Browser,
    desk: Desk,
    token: String,
    server: Standalone,
}

impl Shift {
    async fn start(settings: Value) -> Self {
        let (server, browser) = tokio::join!(Standalone::start_with(settings), Browser::start());
        let desk = server.desk();
        let token = engineer_token(&desk, "alice", "Alice Moreau").await;
        sign_in(&browser, &desk, "alice", &token).await;
        Self { browser, desk, token, server }
    }

    /// A customer who has written to their ticket.
    async fn customer(&self, uid: &str, name: &str, text: &str) -> Client {
        let profile = json!({ "name": name, "email": format!("{uid}@example.com") });
        let token = self.desk.admin.issue_token(json!({ "uid": uid, "profile": profile })).await;
        let mut customer = self.desk.uc1.login(uid).token(&token).await;
        customer.send("", text).await.unwrap();
        customer
    }
}
