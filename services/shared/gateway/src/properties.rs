//! What must hold for any bytes that a client sends. The tests and the targets in `fuzz/` both check these.

#[cfg(test)]
mod tests;

use std::io;
use std::net::IpAddr;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use deskwire_schemas::v1::ClientFrame;
use tokio::io::{AsyncRead, ReadBuf};

use crate::proxy::{self, Parsed};
use crate::wire::{Connection, ReadError, Socket};

/// The frames read, and then the code of the error that the client is told, if any.
type Reading = (Vec<ClientFrame>, Option<String>);

/// However the network cuts a stream, the same is read from it, on TCP and on a WebSocket.
pub fn frames_do_not_depend_on_packets(stream: &[u8]) {
    for open in [Connection::tcp, Connection::websocket] {
        let at_once = read(open, stream, usize::MAX);
        for packet_size in [1, 7, 600] {
            assert_eq!(read(open, stream, packet_size), at_once, "in packets of {packet_size}");
        }
    }
}

/// `read_preamble` takes bytes for as long as the header is unfinished, so it must be that up to its very end.
pub fn a_proxy_header_ends_in_one_place(stream: &[u8]) {
    let whole @ Parsed::Whole { length, .. } = proxy::parse(stream) else { return };
    assert_eq!(proxy::parse(&stream[..length]), whole);
    for cut in 1..length {
        assert_eq!(proxy::parse(&stream[..cut]), Parsed::Unfinished, "after {cut} bytes");
    }
}

/// Nothing that a client puts in `X-Forwarded-For` changes the address that the proxy adds.
pub fn a_client_cannot_choose_its_address(claim: &[u8]) {
    let (claim, real) = (String::from_utf8_lossy(claim), IpAddr::from([192, 0, 2, 7]));
    assert_eq!(proxy::last_forwarded(&format!("{claim}, {real}")), Some(real));
    assert_eq!(proxy::believe(real, proxy::last_forwarded(&claim), &[]), real);
}

fn read(open: fn(Socket) -> Connection, stream: &[u8], packet_size: usize) -> Reading {
    let packets = Packets { rest: Bytes::copy_from_slice(stream), size: packet_size, is_between: false };
    let mut connection = open(Socket::new(Box::new(tokio::io::join(packets, tokio::io::sink()))));
    let (cx, mut frames) = (&mut Context::from_waker(Waker::noop()), Vec::new());
    loop {
        match connection.poll_frame(cx) {
            Poll::Ready(Ok(incoming)) => frames.extend(incoming.map(|(frame, _)| frame)),
            Poll::Ready(Err(ReadError::Closed)) => return (frames, None),
            Poll::Ready(Err(ReadError::Unreadable(error))) => return (frames, Some(error.code)),
            Poll::Pending => {}
        }
        // A WebSocket may shed its buffers here, which must lose nothing.
        let _ = connection.poll_flush(cx);
    }
}

/// Makes its reader wait before each packet.
struct Packets {
    rest: Bytes,
    size: usize,
    is_between: bool,
}

impl AsyncRead for Packets {
    fn poll_read(mut self: Pin<&mut Self>, _: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.is_between = !self.is_between;
        if self.is_between {
            return Poll::Pending;
        }
        let count = self.size.min(self.rest.len()).min(buf.remaining());
        buf.put_slice(&self.rest.split_to(count));
        Poll::Ready(Ok(()))
    }
}
