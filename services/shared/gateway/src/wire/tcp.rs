//! On TCP a frame is a 4-byte big-endian length and the protobuf.

use std::task::{Context, Poll, ready};

use super::{Incoming, ReadError, Socket, decode_protobuf, too_large};

const HEADER: usize = 4;

/// Memory follows the bytes that have come, never the length that was claimed.
pub fn poll_frame(socket: &mut Socket, cx: &mut Context<'_>, limit: usize) -> Poll<Result<Incoming, ReadError>> {
    loop {
        if let Some((&header, payload)) = socket.unread().split_first_chunk::<HEADER>() {
            let length = u32::from_be_bytes(header) as usize;
            if length > limit {
                return Poll::Ready(Err(too_large(limit)));
            } else if length <= payload.len() {
                return Poll::Ready(decode_protobuf(socket.take(HEADER, length)));
            }
        }
        ready!(socket.poll_fill(cx)).map_err(|_| ReadError::Closed)?;
    }
}

pub fn queue(socket: &mut Socket, length: usize, encode: impl FnOnce(&mut Vec<u8>)) {
    let out = socket.outgoing();
    out.reserve(HEADER + length);
    out.extend_from_slice(&(length as u32).to_be_bytes());
    encode(out);
}
