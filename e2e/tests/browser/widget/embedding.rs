//! The widget on a customer's site.

use axum::http::HeaderMap;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_CREDENTIALS, ACCESS_CONTROL_ALLOW_ORIGIN, CONTENT_SECURITY_POLICY, CONTENT_TYPE, COOKIE,
};
use axum::response::Html;
use axum::routing::get;
use axum::{Json, Router};
use deskwire_e2e::browser::{Browser, Site, named};
use deskwire_e2e::{Cluster, Desk, Standalone};
use serde_json::{Value, json};

use super::{BUBBLES, demo, next_ticket, open_chat};

const UNRULY_STYLES: &str = "* { color: red !important; letter-spacing: 9px !important } button { display: none }";

/// A page that allows nothing but what docs/browser.md says that the widget needs.
fn shop(desk: &Desk, attributes: &str) -> Router {
    let server = desk.uc1.websocket;
    let policy = format!(
        "default-src 'none'; style-src 'self'; require-trusted-types-for 'script'; \
         script-src http://{server}; connect-src 'self' http://{server} ws://{server}; img-src http://{server}"
    );
    let page = format!(
        "<!doctype html><link rel=stylesheet href=/shop.css><script src=http://{server}/widget.js {attributes}></script>"
    );
    Router::new()
        .route("/", get(async || ([(CONTENT_SECURITY_POLICY, policy)], Html(page))))
        .route("/shop.css", get(async || ([(CONTENT_TYPE, "text/css")], UNRULY_STYLES)))
}

#[tokio::test]
async fn a_guest_chats_from_an_allowed_site_whose_styles_and_policy_are_its_own() {
    let mut site = Site::reserve();
    let settings = json!({ "allowed_origins": [site.origin] });
    let (server, browser) = tokio::join!(Standalone::start_with(settings), Browser::start());
    let mut alice = server.desk().sc.login("alice").await;
    site.serve(shop(&server.desk(), "data-queue=billing data-title=Acme")).await;

    browser.open(&site.origin).await;
    open_chat(&browser).await;
    browser.sees_all("h2", &["Acme"]).await;
    browser.say("Hello").await;
    assert_eq!(next_ticket(&mut alice).await.queue, "billing");
    assert_eq!(alice.receive().await.text, "Hello");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "A log").unwrap();
    browser.choose_file(file.path()).await;
    assert_eq!(alice.receive().await.attachment.unwrap().size, 5);
    assert_eq!(browser.eval("getComputedStyle(all('h3')[0]).letterSpacing").await, "normal");

    browser.expect_errors("403 (Forbidden)");
    browser.open(&site.origin.replace("shop", "other")).await;
    browser.click(&named("Chat with us")).await;
    browser.sees(".banner", "Chat isn’t available").await;
    browser.screenshots("widget-unavailable").await;
}

#[tokio::test]
async fn a_site_vouches_for_its_customer_in_the_tag_or_at_an_address() {
    let (cluster, browser) = tokio::join!(Cluster::start(), Browser::start());
    let desk = cluster.desk();
    let (mut alice, token) = (desk.sc.login("alice").await, desk.uc1.account("C42").await);
    let identity = json!({ "uid": "C42", "token": token });
    let pages = shop(&desk, &format!("data-uid=C42 data-token={token}"))
        .nest("/account", shop(&desk, "data-identity-url=/identity"))
        .route("/identity", get(async || Json(identity)));
    let mut site = Site::reserve();
    site.serve(pages).await;

    alice.send("C42", "Need a hand?").await.unwrap();
    browser.open(&site.origin).await;
    browser.sees_all(".badge", &["1"]).await;
    browser.open(&format!("{}/account", site.origin)).await;
    open_chat(&browser).await;
    browser.say("Yes").await;
    assert_eq!(alice.receive().await.from, "C42");
    browser.sees_all(BUBBLES, &["Need a hand?", "Yes"]).await;
}

#[tokio::test]
async fn an_identity_address_on_another_host_gets_the_cookies_if_it_allows_them() {
    let mut site = Site::reserve();
    let settings = json!({ "allowed_origins": [site.origin] });
    let (server, browser) = tokio::join!(Standalone::start_with(settings), Browser::start());
    let desk = server.desk();
    let mut alice = desk.sc.login("alice").await;
    let [member, other] = ["C1", "C2"].map(async |uid| json!({ "uid": uid, "token": desk.uc1.account(uid).await }));
    let (member, other) = tokio::join!(member, other);
    let (origin, api) = (site.origin.clone(), site.origin.replace("shop", "api.shop"));
    let page = |path: &str| {
        let tag =
            format!("<script src=http://{}/widget.js data-identity-url={api}{path}></script>", desk.uc1.websocket);
        get(Html(format!("<!doctype html><script>document.cookie = 'member=1; domain=shop.test'</script>{tag}")))
    };
    let by_cookie = async |request: HeaderMap| {
        let allowed = [(ACCESS_CONTROL_ALLOW_ORIGIN, origin), (ACCESS_CONTROL_ALLOW_CREDENTIALS, "true".into())];
        (allowed, Json(request.contains_key(COOKIE).then_some(member)))
    };
    let pages = Router::new()
        .route("/C1", page("/by-cookie"))
        .route("/C2", page("/by-address"))
        .route("/by-cookie", get(by_cookie))
        .route("/by-address", get(async || ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], Json(other))));
    site.serve(pages).await;

    browser.expect_errors("/by-address");
    for uid in ["C1", "C2"] {
        browser.open(&format!("{}/{uid}", site.origin)).await;
        open_chat(&browser).await;
        browser.say("Hello").await;
        assert_eq!(alice.receive().await.from, uid);
        browser.click(&named("Minimize chat")).await;
    }
}

#[tokio::test]
async fn all_that_the_widget_loads_is_under_30_kib() {
    let (server, browser) = tokio::join!(Standalone::start(), Browser::start());
    browser.open(&demo(&server.desk())).await;
    open_chat(&browser).await;
    let loaded = "performance.getEntriesByType('resource').filter(({ name }) => !name.includes('/demo/'))";
    let sizes =
        format!("Object.fromEntries({loaded}.map((file) => [new URL(file.name).pathname, file.encodedBodySize]))");
    let Value::Object(sizes) = browser.eval(&sizes).await else { panic!("sizes by path") };

    assert!(sizes["/sdk/client.js"] != 0 && sizes["/widget/widget.css"] != 0, "{sizes:?}");
    let total: u64 = sizes.values().filter_map(Value::as_u64).sum();
    println!("the widget loads {total} bytes");
    assert!(total < 30 * 1024, "{total} bytes: {sizes:?}");
}
