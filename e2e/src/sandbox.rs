//! The directory and the ports of one test.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, process, thread};

use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::net::TcpSocket;

/// Above Deskwire's default ports, and below those that the system gives to outgoing connections.
const PORTS: Range<u16> = 14_000..20_000;
const BLOCK: u16 = 50;
const LOG_TAIL_LINES: usize = 40;

/// Shared by everything that runs in it, so that it outlives them all.
pub struct Sandbox {
    root: TempDir,
    directories: Mutex<Vec<PathBuf>>,
    ports: Mutex<Ports>,
    pub(crate) core: Option<usize>,
}

impl Sandbox {
    pub fn new() -> Arc<Self> {
        Self::create(None)
    }

    /// Every server started in this sandbox runs on `core` alone. Needs `taskset`.
    pub fn pinned(core: usize) -> Arc<Self> {
        Self::create(Some(core))
    }

    fn create(core: Option<usize>) -> Arc<Self> {
        let root = TempDir::with_prefix("deskwire-e2e-").expect("a temporary directory");
        Arc::new(Self { root, directories: Mutex::default(), ports: Mutex::default(), core })
    }

    /// A loopback port that no other sandbox, in any process, is given while this one lives.
    pub fn port(&self) -> u16 {
        let mut ports = self.ports.lock();
        loop {
            match ports.unused.next() {
                Some(port) if is_free(port) => return port,
                Some(_) => {}
                None => ports.claim_block(),
            }
        }
    }

    /// A new, empty directory. Its file `log` is printed if the test fails.
    pub fn directory(&self, name: &str) -> PathBuf {
        let mut directories = self.directories.lock();
        let directory = self.root.path().join(format!("{}-{name}", directories.len()));
        fs::create_dir(&directory).expect("a directory in the sandbox");
        directories.push(directory.clone());
        directory
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if !thread::panicking() {
            return;
        }
        for directory in self.directories.get_mut() {
            let Ok(log) = fs::read(directory.join("log")) else { continue };
            let log = String::from_utf8_lossy(&log);
            let lines: Vec<_> = log.lines().collect();
            let tail = lines[lines.len().saturating_sub(LOG_TAIL_LINES)..].join("\n");
            eprintln!("---- log of {} ----\n{tail}", directory.display());
        }
    }
}

/// Listening on a block's first port claims the rest of it: a lock that spans processes and ends with its holder.
#[derive(Default)]
struct Ports {
    claims: Vec<TcpListener>,
    unused: Range<u16>,
}

impl Ports {
    fn claim_block(&mut self) {
        static TURN: AtomicUsize = AtomicUsize::new(0);
        let blocks = PORTS.step_by(BLOCK.into());
        // Taking turns lets a block rest before it is used again.
        let turn = (process::id() as usize + TURN.fetch_add(1, Ordering::Relaxed)) % blocks.len();
        let (first, claim) = (blocks.clone().skip(turn).chain(blocks))
            .find_map(|first| Some((first, TcpListener::bind(loopback(first)).ok()?)))
            .expect("a free block of ports");
        self.claims.push(claim);
        self.unused = first + 1..first + BLOCK;
    }
}

/// Never listens: a child being spawned holds a copy of each socket for a moment, and a listening one blocks the port.
fn is_free(port: u16) -> bool {
    let probe = TcpSocket::new_v4().expect("a socket");
    probe.set_reuseaddr(true).and_then(|()| probe.bind(loopback(port))).is_ok()
}

pub fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}
