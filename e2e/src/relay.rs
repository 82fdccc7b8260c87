//! A TCP link that a test can break.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use tokio::io::{copy, copy_bidirectional, sink};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::Sandbox;
use crate::sandbox::loopback;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Up,
    Cut,
    Swallowed,
}

/// Runs on the test's runtime. Dropping it closes every connection.
pub struct Relay {
    pub address: SocketAddr,
    link: watch::Sender<Link>,
    _accepting: AbortOnDropHandle<()>,
    _sandbox: Arc<Sandbox>,
}

impl Relay {
    pub async fn start(sandbox: &Arc<Sandbox>, target: SocketAddr) -> Self {
        let address = loopback(sandbox.port());
        let listener = TcpListener::bind(address).await.expect("the relay's port");
        let (link, watched) = watch::channel(Link::Up);
        let accepting = tokio::spawn(async move {
            loop {
                let (near, _) = listener.accept().await.expect("a connection to the relay");
                tokio::spawn(carry(near, target, watched.clone()));
            }
        });
        Self { address, link, _accepting: AbortOnDropHandle::new(accepting), _sandbox: sandbox.clone() }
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
}

async fn carry(mut near: TcpStream, target: SocketAddr, mut link: watch::Receiver<Link>) -> io::Result<()> {
    let mut far = TcpStream::connect(target).await?;
    near.set_nodelay(true)?;
    far.set_nodelay(true)?;
    if *link.borrow_and_update() == Link::Up {
        tokio::select! {
            biased;
            _ = link.changed() => {}
            copied = copy_bidirectional(&mut near, &mut far) => return copied.map(drop),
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
