//! A TCP link that a test can break.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use memchr::memmem;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, sink};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{oneshot, watch};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use crate::Sandbox;
use crate::sandbox::loopback;

const CHUNK_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Up,
    Cut,
    Swallowed,
}

/// What befalls the bytes on a link that is up.
#[derive(Default)]
struct Hazards {
    delay: Mutex<Duration>,
    trap: Mutex<Option<Trap>>,
}

struct Trap {
    request_part: Vec<u8>,
    lost_reply: oneshot::Sender<Vec<u8>>,
}

/// Runs on the test's runtime. Dropping it closes every connection.
pub struct Relay {
    pub address: SocketAddr,
    link: watch::Sender<Link>,
    hazards: Arc<Hazards>,
    _accepting: AbortOnDropHandle<()>,
    _sandbox: Arc<Sandbox>,
}

impl Relay {
    pub async fn start(sandbox: &Arc<Sandbox>, target: SocketAddr) -> Self {
        Self::balancing(sandbox, vec![target]).await
    }

    /// Gives connections to the targets in turn, and passes over those that do not listen.
    pub async fn balancing(sandbox: &Arc<Sandbox>, mut targets: Vec<SocketAddr>) -> Self {
        let address = loopback(sandbox.port());
        let listener = TcpListener::bind(address).await.expect("the relay's port");
        let (link, watched) = watch::channel(Link::Up);
        let hazards = Arc::<Hazards>::default();
        let shared = hazards.clone();
        let accepting = tokio::spawn(async move {
            loop {
                let (near, _) = listener.accept().await.expect("a connection to the relay");
                tokio::spawn(carry(near, targets.clone(), watched.clone(), shared.clone()));
                targets.rotate_left(1);
            }
        });
        Self { address, link, hazards, _accepting: AbortOnDropHandle::new(accepting), _sandbox: sandbox.clone() }
    }

    /// Closes every connection, and each new one at once.
    pub fn cut(&self) {
        self.link.send_replace(Link::Cut);
    }

    /// Keeps connections open and discards what either end writes, like a dead route.
    pub fn swallow(&self) {
        self.link.send_replace(Link::Swallowed);
    }

    /// Carries new connections again. The old ones are closed, since they have lost bytes.
    pub fn restore(&self) {
        self.link.send_replace(Link::Up);
    }

    /// Holds bytes back for at least this long in each direction, and loses none. Zero ends it.
    pub fn delay(&self, delay: Duration) {
        *self.hazards.delay.lock() = delay;
    }

    /// Lets the next request that contains `request_part` through, and closes its connection in place of the reply.
    /// Gives that reply. Dropping the future calls it off.
    pub async fn lose_reply_to(&self, request_part: &[u8]) -> Vec<u8> {
        loop {
            let (lost_reply, lost) = oneshot::channel();
            *self.hazards.trap.lock() = Some(Trap { request_part: request_part.into(), lost_reply });
            // The connection may end for another reason before the reply comes.
            if let Ok(reply) = lost.await {
                return reply;
            }
        }
    }
}

async fn carry(
    mut near: TcpStream,
    targets: Vec<SocketAddr>,
    mut link: watch::Receiver<Link>,
    hazards: Arc<Hazards>,
) -> io::Result<()> {
    let mut far = TcpStream::connect(&targets[..]).await?;
    near.set_nodelay(true)?;
    far.set_nodelay(true)?;
    if *link.borrow_and_update() == Link::Up {
        tokio::select! {
            biased;
            _ = link.changed() => {}
            carried = hazards.carry(&mut near, &mut far) => return carried,
        }
    }
    // Neither end learns that the other has closed.
    let discard = async |mut socket: TcpStream| copy(&mut socket, &mut sink()).await;
    tokio::select! {
        _ = link.wait_for(|&link| link != Link::Swallowed) => {}
        _ = async { tokio::join!(discard(near), discard(far)) } => {}
    }
    Ok(())
}

impl Hazards {
    async fn carry(&self, near: &mut TcpStream, far: &mut TcpStream) -> io::Result<()> {
        let ((from_near, to_near), (from_far, to_far)) = (near.split(), far.split());
        let sprung = Mutex::new(None);
        let requests = self.pump(from_near, to_far, |request| {
            if let Some(trap) = self.trap.lock().take_if(|trap| memmem::find(request, &trap.request_part).is_some()) {
                *sprung.lock() = Some(trap);
            }
            true
        });
        let replies = self.pump(from_far, to_near, |reply| {
            sprung.lock().take().is_none_or(|trap| trap.lost_reply.send(reply.into()).is_err())
        });
        tokio::try_join!(requests, replies).map(drop)
    }

    /// Fails at the first chunk that may not pass.
    async fn pump(
        &self,
        mut from: ReadHalf<'_>,
        mut to: WriteHalf<'_>,
        may_pass: impl Fn(&[u8]) -> bool,
    ) -> io::Result<()> {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        while from.read_buf(&mut chunk).await? > 0 {
            if !may_pass(&chunk) {
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            let delay = *self.delay.lock();
            if !delay.is_zero() {
                sleep(delay).await;
            }
            to.write_all(&chunk).await?;
            chunk.clear();
        }
        to.shutdown().await
    }
}
