//! A stream with buffers that exist only while they hold something, so that an idle connection has none.

use std::io;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::task::coop::has_budget_remaining;

/// Read on the stack, and copied out only as far as it was filled.
const READ_SIZE: usize = 32 * 1024;

/// TCP, with or without TLS.
pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

pub struct Socket {
    stream: Box<dyn Stream>,
    unread: BytesMut,
    outgoing: Vec<u8>,
    /// How much of `outgoing` has been written.
    written: usize,
    /// TLS may hold back what was written, until a flush.
    unflushed: bool,
    /// The last write had to wait for the other end.
    blocked: bool,
    /// Counts whatever shows that the other end is there: bytes from it, and room that it made for ours.
    pub signs_of_life: u16,
    /// All the bytes read through `AsyncRead`, modulo 2^32.
    pub consumed: u32,
}

impl Socket {
    pub fn new(stream: Box<dyn Stream>) -> Self {
        Self::with_unread(stream, &[])
    }

    pub fn with_unread(stream: Box<dyn Stream>, unread: &[u8]) -> Self {
        Self {
            stream,
            unread: unread.into(),
            outgoing: Vec::new(),
            written: 0,
            unflushed: false,
            blocked: false,
            signs_of_life: 0,
            consumed: 0,
        }
    }

    pub fn unread(&self) -> &[u8] {
        &self.unread
    }

    /// Adds to `unread`. The end of the stream is an error.
    pub fn poll_fill(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.unread.is_empty() {
            self.unread = BytesMut::new();
        }
        let mut space = [MaybeUninit::uninit(); READ_SIZE];
        let mut read = ReadBuf::uninit(&mut space);
        ready!(Pin::new(&mut self.stream).poll_read(cx, &mut read))?;
        self.unread.extend_from_slice(read.filled());
        self.signs_of_life = self.signs_of_life.wrapping_add(1);
        Poll::Ready(if read.filled().is_empty() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) })
    }

    pub fn take(&mut self, skip: usize, length: usize) -> Bytes {
        self.unread.advance(skip);
        self.unread.split_to(length).freeze()
    }

    /// Whatever is appended goes out with the next `poll_send`, in one write.
    pub fn outgoing(&mut self) -> &mut Vec<u8> {
        &mut self.outgoing
    }

    pub fn backlog(&self) -> usize {
        self.outgoing.len() - self.written
    }

    pub fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.backlog() > 0 {
            // A slow reader may never empty the buffer, so what it has had is let go now and then.
            if self.written > self.backlog() {
                self.outgoing.drain(..std::mem::take(&mut self.written));
            }
            let write = Pin::new(&mut self.stream).poll_write(cx, &self.outgoing[self.written..]);
            // A task that has used up its turn is told to wait too.
            let was_blocked = std::mem::replace(&mut self.blocked, write.is_pending() && has_budget_remaining());
            self.signs_of_life = self.signs_of_life.wrapping_add(u16::from(was_blocked && write.is_ready()));
            match ready!(write)? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => (self.written, self.unflushed) = (self.written + count, true),
            }
        }
        if self.unflushed {
            (self.outgoing, self.written) = (Vec::new(), 0);
            ready!(Pin::new(&mut self.stream).poll_flush(cx))?;
            self.unflushed = false;
        }
        Poll::Ready(Ok(()))
    }

    /// Reads on until the client hangs up: closing with input unread would reset the connection, and the client
    /// could lose our last frames.
    pub async fn close(mut self) -> io::Result<()> {
        self.shutdown().await?;
        loop {
            std::future::poll_fn(|cx| self.poll_fill(cx)).await?;
            self.unread.clear();
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.unread.is_empty() {
            ready!(self.poll_fill(cx))?;
        }
        let count = self.unread.len().min(buf.remaining());
        buf.put_slice(&self.unread[..count]);
        self.unread.advance(count);
        self.consumed = self.consumed.wrapping_add(count as u32);
        Poll::Ready(Ok(()))
    }
}

/// A write never waits. The session bounds the backlog.
impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
        self.outgoing.extend_from_slice(buf);
        Poll::Ready(Ok(buf.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_send(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_send(cx))?;
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
