//! The other tests rely on the browser to report what goes wrong in a page.

use deskwire_e2e::Standalone;
use deskwire_e2e::browser::Browser;

#[tokio::test]
#[should_panic(expected = "Content Security Policy")]
async fn a_violation_of_the_policy_fails_the_test() {
    let (server, browser) = tokio::join!(Standalone::start(), Browser::start());
    browser.open(&format!("http://{}/demo", server.desk().uc1.websocket)).await;
    browser.eval("document.body.setAttribute('style', 'color: red')").await;
}
