//! The HTTP request that opens a WebSocket.

use std::convert::Infallible;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::{Socket, Stream};

/// Bounds a request's head, cookies included.
const HEAD_BYTES: usize = 32 * 1024;

/// Answers HTTP requests until one is an upgrade. The caller sets the time limit.
pub async fn accept(stream: Box<dyn Stream>) -> Option<Socket> {
    let upgrade = Mutex::new(None);
    let service = service_fn(|request| {
        let response = respond(&request);
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            *upgrade.lock() = Some(hyper::upgrade::on(request));
        }
        std::future::ready(Ok::<_, Infallible>(response))
    });
    let mut builder = http1::Builder::new();
    builder.max_buf_size(HEAD_BYTES).serve_connection(TokioIo::new(stream), service).with_upgrades().await.ok()?;
    let parts = upgrade.into_inner()?.await.ok()?.downcast::<TokioIo<Box<dyn Stream>>>().ok()?;
    Some(Socket::with_unread(parts.io.into_inner(), &parts.read_buf))
}

fn respond(request: &Request<Incoming>) -> Response<String> {
    if request.uri().path() != "/" {
        return refusal(StatusCode::NOT_FOUND, "This port serves a WebSocket at /.\n".into());
    }
    create_response_with_body(request, String::new)
        .unwrap_or_else(|error| refusal(StatusCode::BAD_REQUEST, format!("This port serves a WebSocket. {error}\n")))
}

fn refusal(status: StatusCode, text: String) -> Response<String> {
    let response =
        Response::builder().status(status).header("content-type", "text/plain").header("connection", "close");
    response.body(text).expect("the headers are valid")
}
