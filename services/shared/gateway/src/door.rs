//! The two client ports: from an accepted connection to its login frame.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use deskwire_schemas::{ErrorCode, limits};
use futures_util::FutureExt;
use socket2::SockRef;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::lobby::{self, Place, Seat};
use crate::proxy::{self, Preamble};
use crate::session::{Session, busy};
use crate::wire::{Connection, ReadError, Socket, Stream, upgrade};
use crate::{Gateway, GatewaySettings};

/// Connections that the kernel may hold for us; it lowers this to its own limit.
const BACKLOG: u32 = 16_384;
/// Accepting fails while the process is out of files, and at once again until a connection closes.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// Without this the kernel would hold megabytes for each client that has stopped reading.
#[cfg(target_os = "linux")]
const UNSENT_IN_KERNEL: u32 = 128 * 1024;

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
                    let visitor =
                        Visitor { gateway: gateway.clone(), door, peer: peer.ip().to_canonical(), claimed: None };
                    let place = Place::take(&closing);
                    connections.spawn(visitor.enter(stream, place, closing.clone(), connections.clone()));
                    lobby::way_is_clear().await;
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
    peer: IpAddr,
    /// The client's address, according to the peer.
    claimed: Option<IpAddr>,
}

impl Visitor {
    /// The session gets a task of its own, so that an idle one does not keep the memory of its handshakes.
    async fn enter(mut self, stream: TcpStream, mut place: Place, closing: CancellationToken, tasks: TaskTracker) {
        let deadline = Instant::now() + limits::LOGIN_TIME;
        let opened = place.turned_out.run_until_cancelled(timeout_at(deadline, self.open(stream))).await;
        let mut connection = match opened.and_then(Result::ok).flatten() {
            Some(Ok(connection)) => connection,
            Some(Err(refused)) => return see_off(refused, place).await,
            None => return,
        };
        match place.turned_out.run_until_cancelled(timeout_at(deadline, connection.first_frame())).await {
            Some(Ok(Ok(frame))) => match Seat::take() {
                Some(seat) => {
                    drop(place);
                    match Session::log_in(&self.gateway, connection, frame, self.address()).await {
                        Ok(session) => return drop(tasks.spawn(session.run().map(|()| drop(seat)))),
                        Err(refused) => (connection, place) = (refused, Place::take(&closing)),
                    }
                }
                None => {
                    connection.queue_error(frame.id, busy("this node has as many connections as it may open files"))
                }
            },
            Some(Ok(Err(ReadError::Unreadable(error)))) => connection.queue_error(0, error),
            Some(Err(_)) => connection.queue_error(0, ErrorCode::Unauthorized.because("no login within 10 s")),
            None if !closing.is_cancelled() => {
                connection.queue_error(0, busy("too many connections have yet to log in"))
            }
            Some(Ok(Err(ReadError::Closed))) | None => return,
        }
        see_off(connection, place).await;
    }

    fn address(&self) -> IpAddr {
        let settings = &self.gateway.settings;
        proxy::believe(self.peer, self.claimed.filter(|_| settings.behind_proxy), &settings.trusted_proxies)
    }

    /// Takes off the PROXY header, TLS and the WebSocket upgrade. A refused connection has its error queued; `None`
    /// is one that ends on the way, as a health check does.
    async fn open(&mut self, mut stream: TcpStream) -> Option<Result<Connection, Connection>> {
        let settings = &self.gateway.settings;
        stream.set_nodelay(true).ok()?;
        #[cfg(target_os = "linux")]
        SockRef::from(&stream).set_tcp_notsent_lowat(UNSENT_IN_KERNEL).ok()?;
        if let Some(keepalive) = &settings.tcp_keepalive {
            SockRef::from(&stream).set_tcp_keepalive(keepalive).ok()?;
        }
        let preamble = if settings.behind_proxy { Some(proxy::read_preamble(&mut stream).await?) } else { None };
        let stream: Box<dyn Stream> = match &settings.tls {
            Some(tls) => Box::new(Box::pin(tls.acceptor().accept(stream)).await.ok()?),
            None => Box::new(stream),
        };
        let (mut connection, forwarded_for) = match self.door {
            Door::Tcp => (Connection::tcp(Socket::new(stream)), None),
            Door::WebSocket => {
                let (socket, forwarded_for) =
                    Box::pin(upgrade::accept(stream, settings.ws_protocol.as_deref())).await?;
                (Connection::websocket(socket), forwarded_for)
            }
        };
        self.claimed = match preamble {
            // A proxy that speaks PROXY passes on whatever `X-Forwarded-For` the client wrote.
            Some(Preamble::Header(address)) => address,
            Some(Preamble::Absent) if self.door == Door::Tcp => {
                connection.queue_error(
                    0,
                    ErrorCode::BadRequest.because("this port needs a PROXY header; connect through the proxy"),
                );
                return Some(Err(connection));
            }
            _ => forwarded_for.as_deref().and_then(proxy::last_forwarded),
        };
        Some(Ok(connection))
    }
}

/// One that is turned out gets what a single write can tell it.
async fn see_off(connection: Connection, place: Place) {
    tokio::select! {
        biased;
        () = connection.close() => {}
        () = place.turned_out.cancelled() => {}
    }
}
