//! Guest login, and which sites' pages may use it.

use deskwire_e2e::{Admin, Center, Cluster, Desk, Standalone, eventually, on_cluster_and_standalone};
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Error, GetUser, Guest};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::json;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

const SHOP: &str = "https://shop.example";

fn post_guest(center: &Center) -> RequestBuilder {
    Admin::new(center.websocket).request(Method::POST, "/guest")
}

async fn answer(request: RequestBuilder) -> Result<Guest, (StatusCode, Error)> {
    let response = request.send().await.unwrap();
    assert_eq!(response.headers()["access-control-allow-origin"], "*");
    match response.status() {
        StatusCode::OK => Ok(response.json().await.unwrap()),
        status => Err((status, response.json().await.unwrap())),
    }
}

async fn admits_guest_from(center: &Center, origin: &str) -> bool {
    let guest = answer(post_guest(center).header("origin", origin)).await;
    guest.inspect_err(|(status, _)| assert_eq!(*status, StatusCode::FORBIDDEN)).is_ok()
}

async fn admits_websocket_from(center: &Center, origin: &str) -> bool {
    let mut request = format!("ws://{}", center.websocket).into_client_request().unwrap();
    request.headers_mut().insert("origin", origin.parse().unwrap());
    let socket = tokio::net::TcpStream::connect(center.websocket).await.unwrap();
    tokio_tungstenite::client_async(request, socket).await.is_ok()
}

async fn a_guest_is_a_new_user_who_cannot_choose_a_uid(desk: Desk) {
    let mut alice = desk.sc.login("alice").await;
    let naming = post_guest(&desk.uc1).header("uid", "alice").json(&json!({ "uid": "alice", "engineer": true }));
    let (Guest { uid, token }, other) = (answer(naming).await.unwrap(), answer(post_guest(&desk.uc1)).await.unwrap());
    assert!(uid.starts_with("guest-") && uid != other.uid, "{uid}");

    assert_eq!(desk.uc2.login(&other.uid).token(&token).attempt().await.err().unwrap().code, "unauthorized");
    assert_eq!(desk.sc.login(&uid).token(&token).attempt().await.err().unwrap().code, "forbidden");
    desk.uc2.login(&uid).token(&token).await.send("", "Hello").await.unwrap();
    assert_eq!(alice.receive().await.from, uid);
    assert!(!post_guest(&desk.sc).send().await.unwrap().status().is_success());
}

on_cluster_and_standalone!(settings: { "guest_login": true }, a_guest_is_a_new_user_who_cannot_choose_a_uid);

async fn a_guest_expires_unless_connected(desk: Desk) {
    let staying = answer(post_guest(&desk.uc1)).await.unwrap();
    let mut session = desk.uc1.login(&staying.uid).token(&staying.token).await;
    let leaving = answer(post_guest(&desk.uc1)).await.unwrap();

    let mut alice = desk.sc.login("alice").await;
    let mut is_guest = async |uid: &str| {
        let user = alice.ask(Request::GetUser(GetUser { uid: uid.into() })).await;
        matches!(user, Ok(Body::User(user)) if user.profile.contains_key("guest"))
    };
    eventually("the later guest expires", async || !is_guest(&leaving.uid).await).await;
    assert!(is_guest(&staying.uid).await);
    let refusal = desk.uc1.login(&leaving.uid).token(&leaving.token).attempt().await.err().unwrap();
    assert_eq!(refusal.code, "unauthorized");
    session.send("", "Still here").await.unwrap();
}

on_cluster_and_standalone!(settings: { "guest_login": true, "guest_ttl_ms": 3000 }, a_guest_expires_unless_connected);

#[tokio::test]
async fn a_cluster_admits_no_guests_unless_told_to() {
    let cluster = Cluster::start().await;
    let (status, refusal) = answer(post_guest(&cluster.uc1.center())).await.unwrap_err();
    assert_eq!(status, StatusCode::FORBIDDEN);
    assert!(refusal.message.contains("guest_login"), "{refusal}");
}

#[tokio::test]
async fn one_address_gets_twenty_guests_at_once() {
    let server = Standalone::start_with(json!({ "enable_proxy_protocol": true })).await;
    let from = |address: &str| answer(post_guest(&server.node.center()).header("x-forwarded-for", address));
    for host in 1..=20 {
        from(&format!("2001:db8::{host}")).await.unwrap();
    }
    let (status, refusal) = from("2001:db8::21").await.unwrap_err();
    assert_eq!(status, StatusCode::TOO_MANY_REQUESTS);
    assert!((1..=30_000).contains(&refusal.retry_after_ms), "{refusal:?}");
    from("2001:db8:0:1::1").await.unwrap();
}

#[tokio::test]
async fn allowed_origins_decide_which_pages_get_a_guest_and_a_websocket() {
    for (allowed, origin, guest, websocket) in [
        (json!([]), SHOP, false, true),
        (json!([SHOP]), SHOP, true, true),
        (json!([SHOP]), "http://shop.example", false, false),
        (json!([SHOP]), "https://shop.example.org", false, false),
        (json!([SHOP]), "null", false, false),
        (json!(["*"]), SHOP, true, true),
    ] {
        let server = Standalone::start_with(json!({ "allowed_origins": allowed })).await;
        let (center, case) = (server.node.center(), format!("{origin} with {allowed}"));
        assert_eq!(admits_guest_from(&center, origin).await, guest, "{case}");
        assert_eq!(admits_websocket_from(&center, origin).await, websocket, "{case}");
        let own = format!("http://{}", center.websocket);
        assert!(admits_guest_from(&center, &own).await && admits_websocket_from(&center, &own).await, "{case}");
    }
}
