//! The HTTP request that opens a WebSocket.

use std::convert::Infallible;

use hyper::body::Incoming;
use hyper::header::SEC_WEBSOCKET_PROTOCOL;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::{Socket, Stream};

/// Bounds a request's head, cookies included.
const HEAD_BYTES: usize = 32 * 1024;

/// Answers HTTP requests until one is an upgrade, and gives its last `X-Forwarded-For`. The caller sets the time limit.
pub async fn accept(stream: Box<dyn Stream>, protocol: Option<&str>) -> Option<(Socket, Option<String>)> {
    let accepted = Mutex::new(None);
    let service = service_fn(|request| {
        let response = respond(&request, protocol);
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let forwarded_for = request.headers().get_all("x-forwarded-for").iter().next_back();
            let forwarded_for = forwarded_for.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
            *accepted.lock() = Some((hyper::upgrade::on(request), forwarded_for));
        }
        std::future::ready(Ok::<_, Infallible>(response))
    });
    let mut builder = http1::Builder::new();
    builder.max_buf_size(HEAD_BYTES).serve_connection(TokioIo::new(stream), service).with_upgrades().await.ok()?;
    let (upgrade, forwarded_for) = accepted.into_inner()?;
    let parts = upgrade.await.ok()?.downcast::<TokioIo<Box<dyn Stream>>>().ok()?;
    Some((Socket::with_unread(parts.io.into_inner(), &parts.read_buf), forwarded_for))
}

fn respond(request: &Request<Incoming>, protocol: Option<&str>) -> Response<String> {
    if request.uri().path() != "/" {
        return refusal(StatusCode::NOT_FOUND, "This port serves a WebSocket at /.\n".into());
    }
    let mut response = match create_response_with_body(request, String::new) {
        Ok(response) => response,
        Err(error) => return refusal(StatusCode::BAD_REQUEST, format!("This port serves a WebSocket. {error}\n")),
    };
    let offers = request.headers().get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|value| value.to_str().ok());
    let agreed = offers.flat_map(|offers| offers.split(',')).map(str::trim).find(|&offer| Some(offer) == protocol);
    response.headers_mut().extend(agreed.and_then(|name| Some((SEC_WEBSOCKET_PROTOCOL, name.parse().ok()?))));
    response
}

fn refusal(status: StatusCode, text: String) -> Response<String> {
    let response =
        Response::builder().status(status).header("content-type", "text/plain").header("connection", "close");
    response.body(text).expect("the headers are valid")
}
