//! The two client ports: from an accepted connection to its login frame.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use deskwire_schemas::{ErrorCode, limits};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::session::Session;
use crate::wire::{Connection, ReadError, Socket, upgrade};
use crate::{Gateway, GatewaySettings};

/// Connections that the kernel may hold for us; it lowers this to its own limit.
const BACKLOG: u32 = 16_384;
/// Accepting fails while the process is out of files, and at once again until a connection closes.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Door {
    Tcp,
    WebSocket,
}

pub struct Doors {
    tcp: TcpListener,
    websocket: TcpListener,
}

impl Doors {
    pub fn bind(settings: &GatewaySettings) -> anyhow::Result<Self> {
        let bind = |address: SocketAddr| {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        };
        let listen = |address| bind(address).with_context(|| format!("cannot listen for clients on {address}"));
        Ok(Self { tcp: listen(settings.tcp_address)?, websocket: listen(settings.ws_address)? })
    }

    /// Accepts until it is dropped, which also turns away whoever has yet to send a login.
    pub async fn admit(self, gateway: &Arc<Gateway>, connections: &TaskTracker) {
        let closing = CancellationToken::new();
        let _close_on_drop = closing.drop_guard_ref();
        loop {
            let (door, accepted) = tokio::select! {
                accepted = self.tcp.accept() => (Door::Tcp, accepted),
                accepted = self.websocket.accept() => (Door::WebSocket, accepted),
            };
            match accepted {
                Ok((stream, peer)) => {
                    let visitor = Visitor { gateway: gateway.clone(), door, address: peer.ip().to_canonical() };
                    connections.spawn(visitor.enter(stream, closing.clone(), connections.clone()));
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }
}

struct Visitor {
    gateway: Arc<Gateway>,
    door: Door,
    address: IpAddr,
}

impl Visitor {
    /// The session gets a task of its own, so that an idle one does not keep the memory of its handshakes.
    async fn enter(self, stream: TcpStream, closing: CancellationToken, connections: TaskTracker) {
        let deadline = Instant::now() + limits::LOGIN_TIME;
        let Some(Ok(Some(mut connection))) = closing.run_until_cancelled(timeout_at(deadline, self.open(stream))).await
        else {
            return;
        };
        match closing.run_until_cancelled(timeout_at(deadline, connection.first_frame())).await {
            Some(Ok(Ok(frame))) => match Session::log_in(&self.gateway, connection, frame, self.address).await {
                Ok(session) => return drop(connections.spawn(session.run())),
                Err(refused) => connection = refused,
            },
            Some(Ok(Err(ReadError::Unreadable(error)))) => connection.queue_error(0, error),
            Some(Err(_)) => connection.queue_error(0, ErrorCode::Unauthorized.because("no login within 10 s")),
            Some(Ok(Err(ReadError::Closed))) | None => return,
        }
        connection.close().await;
    }

    /// `None` if the other end is not a client, such as a health check.
    async fn open(&self, stream: TcpStream) -> Option<Connection> {
        stream.set_nodelay(true).ok()?;
        let stream = Box::new(stream);
        match self.door {
            Door::Tcp => Some(Connection::tcp(Socket::new(stream))),
            Door::WebSocket => Some(Connection::websocket(upgrade::accept(stream).await?)),
        }
    }
}
