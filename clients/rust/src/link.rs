//! One connection, carrying frames both ways at once.

use std::collections::VecDeque;
use std::future::{self, poll_fn};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use deskwire_schemas::limits;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::{Ack, ClientFrame, ServerFrame};
use futures_util::{Sink, SinkExt, Stream, StreamExt, TryStreamExt};
use prost::Message as _;
use prost::bytes::{Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_util::codec::LengthDelimitedCodec;
use url::Url;

use crate::Error;

/// Carries whole encoded frames.
trait Transport: Stream<Item = io::Result<Bytes>> + Sink<Bytes, Error = io::Error> + Send {}
impl<T: Stream<Item = io::Result<Bytes>> + Sink<Bytes, Error = io::Error> + Send> Transport for T {}

pub(crate) struct Link {
    transport: Pin<Box<dyn Transport>>,
    /// Bounded by the requests outstanding: acks merge, and no ping joins a link that is backed up.
    unwritten: VecDeque<ClientFrame>,
    write_failed: bool,
}

impl Link {
    pub fn length_prefixed(socket: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let frames = LengthDelimitedCodec::builder().max_frame_length(limits::FRAME).new_framed(socket);
        Self::over(frames.map_ok(BytesMut::freeze))
    }

    pub async fn websocket(
        url: &Url,
        socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<Self> {
        let config = WebSocketConfig::default()
            .read_buffer_size(8 * 1024)
            .max_frame_size(Some(limits::FRAME))
            .max_message_size(Some(limits::FRAME));
        let handshake = tokio_tungstenite::client_async_with_config(url.as_str(), socket, Some(config));
        let (messages, _) = handshake.await.map_err(io::Error::other)?;
        let frames = messages
            .try_filter_map(|message| future::ready(Ok(message.is_binary().then(|| message.into_data()))))
            .map_err(io::Error::other)
            .sink_map_err(io::Error::other)
            .with(|frame| future::ready(Ok(Message::Binary(frame))));
        Ok(Self::over(frames))
    }

    fn over(transport: impl Transport + 'static) -> Self {
        Self { transport: Box::pin(transport), unwritten: VecDeque::new(), write_failed: false }
    }

    /// The frame is written while [`Self::receive`] is awaited.
    pub fn queue(&mut self, id: u32, request: Request) {
        self.unwritten.push_back(ClientFrame { id, request: Some(request) });
    }

    pub fn queue_ack(&mut self, seq: u64) {
        self.unwritten.pop_back_if(|last| last.id == 0 && matches!(last.request, Some(Request::Ack(_))));
        self.queue(0, Request::Ack(Ack { seq }));
    }

    /// A request still waits to be written, and will draw an answer as a ping would.
    pub fn is_backed_up(&self) -> bool {
        self.unwritten.iter().any(|frame| frame.id != 0)
    }

    /// Writes what is queued and reads one frame, neither waiting for the other. Safe to cancel.
    pub async fn receive(&mut self) -> Result<ServerFrame, Error> {
        let frame = poll_fn(|context| {
            // After a failed write, reading goes on: the server's goodbye may still be there, and must be obeyed.
            self.write_failed = self.write_failed || matches!(self.poll_write(context), Poll::Ready(Err(_)));
            self.transport.poll_next_unpin(context)
        });
        let closed = || Err(io::Error::new(io::ErrorKind::UnexpectedEof, "closed by the other end"));
        let frame = frame.await.unwrap_or_else(closed).map_err(Error::link_lost)?;
        // Decoding from a slice copies, so that a message kept by the application does not pin the read buffer.
        ServerFrame::decode(&frame[..]).map_err(|cause| Error::link_lost(cause.into()))
    }

    pub async fn close(&mut self) -> io::Result<()> {
        self.transport.close().await
    }

    fn poll_write(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while let Some(frame) = self.unwritten.front() {
            ready!(self.transport.poll_ready_unpin(context))?;
            self.transport.start_send_unpin(frame.encode_to_vec().into())?;
            self.unwritten.pop_front();
        }
        self.transport.poll_flush_unpin(context)
    }
}
