//! Frames on a connection: protobuf behind a length on TCP, and protobuf or JSON in WebSocket messages.

mod socket;
mod tcp;
pub mod upgrade;
mod websocket;

use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{ClientFrame, Error, Message, ServerFrame};
use deskwire_schemas::{ErrorCode, limits};
use deskwire_telemetry::metrics::{Label, METRICS};
use prost::Message as _;
use prost::encoding::{WireType, encode_key, encode_varint};

pub use socket::{Socket, Stream};
use websocket::WebSocket;

/// How long the last frames may take to leave, and the client to hang up.
const CLOSE_TIME: Duration = Duration::from_secs(2);
/// The field of `ServerFrame` that holds a message.
const MESSAGE_FIELD: u32 = 8;

#[derive(Debug)]
pub enum ReadError {
    Closed,
    /// The client is told, and then the connection is closed.
    Unreadable(Error),
}

/// A frame and its size. `None` is traffic that needs no answer from us, such as a pong.
pub type Incoming = Option<(ClientFrame, usize)>;

pub enum Connection {
    Tcp(Socket),
    WebSocket(WebSocket),
}

impl Connection {
    pub fn tcp(socket: Socket) -> Self {
        Self::Tcp(socket)
    }

    pub fn websocket(socket: Socket) -> Self {
        Self::WebSocket(WebSocket::new(socket))
    }

    /// Reads the frame that should be the login. A WebSocket answers in its form from then on.
    pub async fn first_frame(&mut self) -> Result<ClientFrame, ReadError> {
        loop {
            if let Some((frame, _)) = poll_fn(|cx| self.poll_within(cx, limits::LOGIN_FRAME)).await? {
                return Ok(frame);
            }
            poll_fn(|cx| self.poll_flush(cx)).await.map_err(|_| ReadError::Closed)?;
        }
    }

    pub fn poll_frame(&mut self, cx: &mut Context<'_>) -> Poll<Result<Incoming, ReadError>> {
        self.poll_within(cx, limits::FRAME)
    }

    fn poll_within(&mut self, cx: &mut Context<'_>, limit: usize) -> Poll<Result<Incoming, ReadError>> {
        match self {
            Self::Tcp(socket) => tcp::poll_frame(socket, cx, limit),
            Self::WebSocket(websocket) => websocket.poll_frame(cx, limit),
        }
    }

    pub fn queue(&mut self, id: u32, body: Body) {
        let frame = ServerFrame { id, body: Some(body) };
        match self {
            Self::WebSocket(websocket) if websocket.speaks_json() => websocket.queue_json(&frame),
            _ => self.queue_protobuf(frame.encoded_len(), |out| frame.encode_raw(out)),
        }
    }

    pub fn queue_error(&mut self, id: u32, error: Error) {
        METRICS.refusals.add(1, &[Label::new("code", error.code.clone())]);
        self.queue(id, Body::Error(error));
    }

    /// Queues a message as the store holds it. Protobuf merges what follows into what came before, so the stored
    /// bytes go out as they are.
    pub fn queue_message(&mut self, stored: Bytes, seq: u64, offline: bool) {
        let mut message = Message { seq, offline, ..Default::default() };
        if matches!(self, Self::WebSocket(websocket) if websocket.speaks_json()) {
            return match message.merge(stored) {
                Ok(()) => self.queue(0, Body::Message(message)),
                Err(error) => tracing::error!(%error, seq, "a mailbox holds an entry that is not a message"),
            };
        }
        let length = stored.len() + message.encoded_len();
        self.queue_protobuf(1 + prost::length_delimiter_len(length) + length, |out| {
            encode_key(MESSAGE_FIELD, WireType::LengthDelimited, out);
            encode_varint(length as u64, out);
            out.extend_from_slice(&stored);
            message.encode_raw(out);
        });
    }

    fn queue_protobuf(&mut self, length: usize, encode: impl FnOnce(&mut Vec<u8>)) {
        match self {
            Self::Tcp(socket) => tcp::queue(socket, length, encode),
            Self::WebSocket(websocket) => websocket.queue_binary(length, encode),
        }
    }

    /// Whether the transport has a ping that clients answer by themselves.
    pub fn can_ping(&self) -> bool {
        matches!(self, Self::WebSocket(_))
    }

    pub fn queue_ping(&mut self) {
        if let Self::WebSocket(websocket) = self {
            websocket.queue_ping();
        }
    }

    /// Bytes queued and not yet written.
    pub fn backlog(&self) -> usize {
        self.socket().backlog()
    }

    /// Changes whenever the client shows that it is there, also in the middle of a long frame either way.
    pub fn signs_of_life(&self) -> u16 {
        self.socket().signs_of_life
    }

    fn socket(&self) -> &Socket {
        match self {
            Self::Tcp(socket) => socket,
            Self::WebSocket(websocket) => websocket.socket(),
        }
    }

    pub fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match self {
            Self::Tcp(socket) => socket.poll_send(cx),
            Self::WebSocket(websocket) => websocket.poll_flush(cx),
        }
    }

    pub async fn close(self) {
        let socket = match self {
            Self::Tcp(socket) => socket,
            Self::WebSocket(websocket) => websocket.into_closing(),
        };
        let _ = tokio::time::timeout(CLOSE_TIME, socket.close()).await;
    }
}

fn decode_protobuf(payload: Bytes) -> Result<Incoming, ReadError> {
    let size = payload.len();
    Ok(Some((ClientFrame::decode(payload).map_err(unreadable)?, size)))
}

/// The cause is cut short, because it may quote the frame.
fn unreadable(cause: impl std::fmt::Display) -> ReadError {
    ReadError::Unreadable(ErrorCode::BadRequest.because(format!("cannot read the frame: {:.300}", cause.to_string())))
}

fn too_large(limit: usize) -> ReadError {
    ReadError::Unreadable(ErrorCode::TooLarge.because(format!("the frame is over the limit of {limit} bytes")))
}
