//! Frames on a socket, in each of the protocol's three forms. Shares no code with the SDK or the server.

use std::io;
use std::net::SocketAddr;

use bytes::Bytes;
use deskwire_schemas::v1::{ClientFrame, ServerFrame};
use futures_util::{SinkExt, StreamExt};
use prost::Message as _;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};
use tokio_util::codec::{Framed, LengthDelimitedCodec};

use crate::in_time;

/// Small, so that one process can hold many thousands of connections.
const READ_BUFFER: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Tcp,
    WebSocketProtobuf,
    WebSocketJson,
}

impl Wire {
    pub const ALL: [Self; 3] = [Self::Tcp, Self::WebSocketProtobuf, Self::WebSocketJson];

    /// The frame without its length or WebSocket header.
    pub fn encode(self, frame: &ClientFrame) -> Bytes {
        match self {
            Self::Tcp | Self::WebSocketProtobuf => frame.encode_to_vec().into(),
            Self::WebSocketJson => serde_json::to_vec(frame).expect("a frame that JSON can express").into(),
        }
    }
}

/// Reads only when asked to, so a connection that is left alone is a stalled reader and answers no ping.
pub struct Connection {
    wire: Wire,
    transport: Transport,
    /// WebSocket pings read, and answered, so far.
    pub pings: usize,
}

enum Transport {
    Tcp(Framed<TcpStream, LengthDelimitedCodec>),
    WebSocket(Box<WebSocketStream<TcpStream>>),
}

impl Connection {
    pub async fn open(address: SocketAddr, wire: Wire) -> Self {
        let socket = TcpStream::connect(address).await.unwrap_or_else(|error| panic!("{address}: {error}"));
        Self::over(socket, wire).await
    }

    /// Starts on a socket that the caller has tuned or written a preamble to.
    pub async fn over(socket: TcpStream, wire: Wire) -> Self {
        socket.set_nodelay(true).expect("TCP_NODELAY");
        let transport = if wire == Wire::Tcp {
            Transport::Tcp(Framed::with_capacity(socket, LengthDelimitedCodec::new(), READ_BUFFER))
        } else {
            let url = format!("ws://{}/", socket.peer_addr().expect("a connected socket"));
            let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER);
            let handshake = in_time("the WebSocket handshake", client_async_with_config(url, socket, Some(config)));
            Transport::WebSocket(Box::new(handshake.await.expect("a WebSocket").0))
        };
        Self { wire, transport, pings: 0 }
    }

    /// Buffers a frame until `flush`.
    pub async fn feed(&mut self, frame: &ClientFrame) -> io::Result<()> {
        self.feed_payload(self.wire.encode(frame)).await
    }

    /// Buffers a well-formed frame with any content.
    pub async fn feed_payload(&mut self, payload: Bytes) -> io::Result<()> {
        match &mut self.transport {
            Transport::Tcp(framed) => framed.feed(payload).await,
            Transport::WebSocket(websocket) => {
                let message = match self.wire {
                    Wire::WebSocketJson => Message::Text(payload.try_into().expect("UTF-8 in a text message")),
                    _ => Message::Binary(payload),
                };
                websocket.feed(message).await.map_err(io::Error::other)
            }
        }
    }

    pub async fn flush(&mut self) -> io::Result<()> {
        match &mut self.transport {
            Transport::Tcp(framed) => SinkExt::<Bytes>::flush(framed).await,
            Transport::WebSocket(websocket) => websocket.flush().await.map_err(io::Error::other),
        }
    }

    /// The socket under the framing, for writing what no client would.
    pub fn socket(&mut self) -> &mut TcpStream {
        match &mut self.transport {
            Transport::Tcp(framed) => framed.get_mut(),
            Transport::WebSocket(websocket) => websocket.get_mut(),
        }
    }

    /// The next frame, or `None` once the connection has ended. Has no time limit, and is safe to cancel.
    pub async fn read(&mut self) -> Option<ServerFrame> {
        let payload = self.read_payload().await?;
        Some(match self.wire {
            Wire::Tcp | Wire::WebSocketProtobuf => ServerFrame::decode(payload).expect("a protobuf ServerFrame"),
            Wire::WebSocketJson => serde_json::from_slice(&payload).expect("a JSON ServerFrame"),
        })
    }

    /// `read`, undecoded. Panics if the server answers in the other WebSocket form.
    pub async fn read_payload(&mut self) -> Option<Bytes> {
        match &mut self.transport {
            Transport::Tcp(framed) => Some(framed.next().await?.ok()?.freeze()),
            Transport::WebSocket(websocket) => loop {
                match (websocket.next().await?.ok()?, self.wire) {
                    (Message::Text(text), Wire::WebSocketJson) => return Some(text.into()),
                    (Message::Binary(bytes), Wire::WebSocketProtobuf) => return Some(bytes),
                    (Message::Ping(_), _) => self.pings += 1,
                    (Message::Close(_), _) => return None,
                    (message, wire) => panic!("{message:?} on a {wire:?} connection"),
                }
            },
        }
    }
}
