//! Shares out the process's file descriptors, so that clients can never take those that the store and the bus need.
//!
//! A connection waits in the lobby until its login has come, and then needs a seat. A full lobby loses whoever has
//! waited longest, so connections that say nothing cannot keep out one that logs in at once. One that carries an
//! attachment leaves the lobby for a berth.

use std::collections::HashSet;
use std::sync::LazyLock;

use hashlink::LinkedHashMap;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

/// Bounds their memory, however many files the process may open.
const MOST_VISITORS: usize = 16_384;
/// Those turned out hold a file until their task has run, and these come out of the ones kept for the node.
const MOST_LEAVING: usize = 8;
/// The client's socket, and the attachment or a socket to its bucket.
const FILES_OF_A_BERTH: usize = 2;

static ONE_HAS_LEFT: Notify = Notify::const_new();

/// One for the process, like its limit on files.
static LOBBY: LazyLock<Mutex<Lobby>> = LazyLock::new(|| {
    let files = rlimit::Resource::NOFILE.get_soft().map_or(usize::MAX, |files| files as usize);
    let connections = files.saturating_sub((files / 16).clamp(48, 512));
    let seats = connections.saturating_sub((files / 32).clamp(8, 512));
    Mutex::new(Lobby { connections, seats, ..Lobby::default() })
});

#[derive(Default)]
struct Lobby {
    /// The limit on the files of visitors, seats and berths together.
    connections: usize,
    seats: usize,
    /// The files of seats and berths.
    taken: usize,
    berths: usize,
    visitors: LinkedHashMap<u64, CancellationToken>,
    /// Turned out, and not yet closed.
    leaving: HashSet<u64>,
    last_number: u64,
}

/// A visitor's place. Dropping it leaves the lobby.
pub struct Place {
    pub number: u64,
    /// The connection must be closed at once, unless it has a berth.
    pub turned_out: CancellationToken,
}

/// Dropping it frees the seat.
pub struct Seat(());

/// Dropping it frees the berth.
pub struct Berth(());

/// Waits until another connection may be accepted.
pub async fn way_is_clear() {
    loop {
        let one_has_left = ONE_HAS_LEFT.notified();
        if LOBBY.lock().leaving.len() < MOST_LEAVING {
            return;
        }
        one_has_left.await;
    }
}

impl Lobby {
    fn make_room_for_a_file(&mut self) {
        let is_full = self.visitors.len() >= MOST_VISITORS.min(self.connections - self.taken);
        if is_full && let Some((number, longest_waiting)) = self.visitors.pop_front() {
            longest_waiting.cancel();
            self.leaving.insert(number);
        }
    }
}

impl Place {
    pub fn take(closing: &CancellationToken) -> Self {
        let mut lobby = LOBBY.lock();
        lobby.make_room_for_a_file();
        lobby.last_number += 1;
        let (number, turned_out) = (lobby.last_number, closing.child_token());
        lobby.visitors.insert(number, turned_out.clone());
        Self { number, turned_out }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let Lobby { visitors, leaving, .. } = &mut *LOBBY.lock();
        if visitors.remove(&self.number).is_none() && leaving.remove(&self.number) {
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
        (lobby.taken < lobby.seats).then(|| {
            lobby.taken += 1;
            Self(())
        })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        LOBBY.lock().taken -= 1;
    }
}

impl Berth {
    /// For the visitor with this number. Berths take at most half of all files, and half of those that seats leave.
    pub fn take(number: u64) -> Option<Self> {
        let mut lobby = LOBBY.lock();
        let has_room = (lobby.berths + 1) * FILES_OF_A_BERTH <= lobby.connections / 2
            && lobby.taken + FILES_OF_A_BERTH <= lobby.seats.midpoint(lobby.connections);
        (has_room && lobby.visitors.remove(&number).is_some()).then(|| {
            for _ in 0..FILES_OF_A_BERTH {
                lobby.make_room_for_a_file();
                lobby.taken += 1;
            }
            lobby.berths += 1;
            Self(())
        })
    }
}

impl Drop for Berth {
    fn drop(&mut self) {
        let mut lobby = LOBBY.lock();
        lobby.taken -= FILES_OF_A_BERTH;
        lobby.berths -= 1;
    }
}
