//! Shares out the process's file descriptors, so that clients can never take those that the store and the bus need.
//!
//! A connection waits in the lobby until its login has come, and then needs a seat. A full lobby loses whoever has
//! waited longest, so connections that say nothing cannot keep out one that logs in at once.

use std::sync::LazyLock;

use hashlink::LinkedHashMap;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

/// Bounds their memory, however many files the process may open.
const MOST_VISITORS: usize = 16_384;
/// Those turned out hold a file until their task has run, and these come out of the ones kept for the node.
const MOST_LEAVING: usize = 8;

static ONE_HAS_LEFT: Notify = Notify::const_new();

/// One for the process, like its limit on files.
static LOBBY: LazyLock<Mutex<Lobby>> = LazyLock::new(|| {
    let files = rlimit::Resource::NOFILE.get_soft().map_or(usize::MAX, |files| files as usize);
    let connections = files.saturating_sub((files / 16).clamp(48, 512));
    let seats = connections.saturating_sub((files / 32).clamp(8, 512));
    Mutex::new(Lobby { connections, seats, seated: 0, visitors: LinkedHashMap::new(), leaving: 0, last_number: 0 })
});

struct Lobby {
    /// The limit on visitors and seats together.
    connections: usize,
    seats: usize,
    seated: usize,
    visitors: LinkedHashMap<u64, CancellationToken>,
    /// Turned out, and not yet closed.
    leaving: usize,
    last_number: u64,
}

/// A visitor's place. Dropping it leaves the lobby.
pub struct Place {
    number: u64,
    /// The connection must be closed at once.
    pub turned_out: CancellationToken,
}

/// Dropping it frees the seat.
pub struct Seat(());

/// Waits until another connection may be accepted.
pub async fn way_is_clear() {
    loop {
        let one_has_left = ONE_HAS_LEFT.notified();
        if LOBBY.lock().leaving < MOST_LEAVING {
            return;
        }
        one_has_left.await;
    }
}

impl Place {
    pub fn take(closing: &CancellationToken) -> Self {
        let mut lobby = LOBBY.lock();
        let is_full = lobby.visitors.len() >= MOST_VISITORS.min(lobby.connections - lobby.seated);
        if is_full && let Some((_, longest_waiting)) = lobby.visitors.pop_front() {
            longest_waiting.cancel();
            lobby.leaving += 1;
        }
        lobby.last_number += 1;
        let (number, turned_out) = (lobby.last_number, closing.child_token());
        lobby.visitors.insert(number, turned_out.clone());
        Self { number, turned_out }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let Lobby { visitors, leaving, .. } = &mut *LOBBY.lock();
        if visitors.remove(&self.number).is_none() {
            *leaving -= 1;
            ONE_HAS_LEFT.notify_waiters();
        }
        if visitors.is_empty() && visitors.capacity() > 1024 {
            visitors.shrink_to_fit();
        }
    }
}

impl Seat {
    pub fn take() -> Option<Self> {
        let mut lobby = LOBBY.lock();
        (lobby.seated < lobby.seats).then(|| {
            lobby.seated += 1;
            Self(())
        })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        LOBBY.lock().seated -= 1;
    }
}
