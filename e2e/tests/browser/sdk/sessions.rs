//! Reconnecting, and staying away.

use deskwire_e2e::browser::Browser;
use deskwire_e2e::{Cluster, Relay};
use deskwire_schemas::v1::Status;
use serde_json::json;

use super::{CONNECTED, Page, scene};

#[tokio::test]
async fn a_link_that_died_in_sleep_is_replaced_with_the_same_status_and_roster_watch() {
    let (mut page, mut alice, _server) = scene().await;
    page.options["replyTimeoutMs"] = 2000.into();
    page.connect().await;
    page.browser.eval("client.setStatus('STATUS_BUSY').then(() => client.watchEngineers())").await;
    page.browser.eval("void client.on('roster', (roster) => (window.roster = roster))").await;

    // Waking shows only as a jump of the clock. The next ordinary ping is further off than the test waits.
    page.relay.swallow();
    page.browser.run("const now = Date.now; Date.now = () => now() + 3_600_000;", json!([])).await;
    page.browser.until("client.state === 'reconnecting'").await;
    page.relay.restore();
    page.browser.until(&format!("{CONNECTED} && window.roster?.[0].uid === 'alice'")).await;
    assert_eq!(alice.status_of("C1").await, Status::Busy);
}

#[tokio::test]
async fn a_refused_token_is_replaced_once_and_a_revoked_client_stays_away() {
    let (mut page, _alice, server) = scene().await;
    let token = std::mem::replace(&mut page.options["token"], "stale".into());
    page.browser.eval("window.freshToken = 'also wrong'").await;
    page.start_client().await;
    page.closes_as("unauthorized").await;
    assert_eq!(page.browser.eval("refreshes").await, 1);

    page.browser.run("freshToken = args[0]; await client.connect();", json!([token])).await;
    server.desk().admin.delete("/v1/tokens/C1").await;
    page.closes_as("revoked").await;
    assert_eq!(page.browser.eval("client.getUser().catch(({ code }) => code)").await, "revoked");
}

#[tokio::test]
async fn a_client_outlives_a_kick_by_its_own_late_login_but_not_by_another_device() {
    let (cluster, browser) = tokio::join!(Cluster::start(), Browser::start());
    let center = cluster.uc1.center();
    let page = Page::open(browser, &center, Relay::start(&cluster.infra.sandbox, center.websocket).await).await;
    page.connect().await;

    // What a node that was held up does with a login that the client has given up on.
    let instance = page.browser.eval("client.shelf.get('instance')").await;
    let mut late = cluster.uc2.login("C1").instance(instance.as_str().unwrap()).resume().await;
    assert_eq!(late.goodbye().await.reason, "kicked");
    page.browser.until(CONNECTED).await;

    let mut laptop = cluster.uc2.login("C1").instance("laptop").await;
    page.closes_as("kicked").await;
    laptop.set_status(Status::Away).await;
}

#[tokio::test]
async fn an_address_that_the_browser_will_not_open_closes_the_client() {
    let (mut page, _alice, _server) = scene().await;
    page.options["url"] = format!("http://{}/#fragment", page.relay.address).into();
    page.start_client().await;
    page.closes_as("bad_request").await;
}
