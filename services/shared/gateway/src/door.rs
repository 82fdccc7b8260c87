//! The two client ports: from an accepted connection to its login frame.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use deskwire_schemas::{ErrorCode, limits};
use deskwire_store::Role;
use futures_util::FutureExt;
use socket2::SockRef;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::attachments::Transfer;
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

/// On each HTTP request to a client port: the client's own address, never a trusted proxy's.
#[derive(Clone, Copy)]
pub struct ClientAddress(pub IpAddr);

enum Door {
    Tcp,
    /// With what the port serves besides.
    WebSocket(Router),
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

    /// Accepts until it is dropped, which also turns away whoever has yet to send a login or begin a transfer.
    pub async fn admit(self, gateway: &Arc<Gateway>, connections: &TaskTracker) {
        let closing = CancellationToken::new();
        let _close_on_drop = closing.drop_guard_ref();
        let routes = gateway.attachments.routes().merge(gateway.settings.pages.clone()).fallback(upgrade::misdirected);
        let routes = if gateway.role == Role::User { routes.merge(gateway.guest_routes()) } else { routes };
        loop {
            let (door, accepted) = tokio::select! {
                accepted = self.tcp.accept() => (Door::Tcp, accepted),
                accepted = self.websocket.accept() => (Door::WebSocket(routes.clone()), accepted),
            };
            match accepted {
                Ok((stream, peer)) => {
                    let (address, deadline) = (peer.ip().to_canonical(), Instant::now() + limits::LOGIN_TIME);
                    let visitor = Visitor { gateway: gateway.clone(), door, address, deadline };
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
    /// The peer's, until a trusted proxy has named its client.
    address: IpAddr,
    /// For the login.
    deadline: Instant,
}

impl Visitor {
    /// The session gets a task of its own, so that an idle one does not keep the memory of its handshakes.
    async fn enter(mut self, stream: TcpStream, mut place: Place, closing: CancellationToken, tasks: TaskTracker) {
        // The rest of a drain is for the work that follows the last connection.
        let grace = self.gateway.settings.drain_timeout / 2;
        let mut connection = match Transfer::allow(&place, &tasks, grace, Box::pin(self.open(stream))).await {
            Some(Ok(connection)) => connection,
            Some(Err(refused)) => return see_off(refused, place).await,
            None => return,
        };
        match place.turned_out.run_until_cancelled(timeout_at(self.deadline, connection.first_frame())).await {
            Some(Ok(Ok(frame))) => match Seat::take() {
                Some(seat) => {
                    drop(place);
                    match Session::log_in(&self.gateway, connection, frame, self.address).await {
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

    /// Takes off the PROXY header, TLS and the WebSocket upgrade. A refused connection has its error queued; `None`
    /// is one that ends on the way, as a health check does.
    async fn open(&mut self, stream: TcpStream) -> Option<Result<Connection, Connection>> {
        let (stream, preamble) = timeout_at(self.deadline, self.shake_hands(stream)).await.ok()??;
        let (settings, peer) = (&self.gateway.settings, self.address);
        let address = |forwarded_for: Option<&str>| match preamble {
            // A proxy that speaks PROXY passes on whatever `X-Forwarded-For` the client wrote.
            Some(Preamble::Header(claimed)) => proxy::believe(peer, claimed, &settings.trusted_proxies),
            Some(Preamble::Absent) => {
                proxy::believe(peer, forwarded_for.and_then(proxy::last_forwarded), &settings.trusted_proxies)
            }
            None => peer,
        };
        let Door::WebSocket(routes) = &self.door else {
            let mut connection = Connection::tcp(Socket::new(stream));
            if let Some(Preamble::Absent) = preamble {
                let cause = "this port needs a PROXY header; connect through the proxy";
                connection.queue_error(0, ErrorCode::BadRequest.because(cause));
                return Some(Err(connection));
            }
            self.address = address(None);
            return Some(Ok(connection));
        };
        let upgraded = Box::pin(upgrade::accept(stream, settings, routes, address)).await?;
        self.address = upgraded.address;
        if upgraded.is_reused {
            self.deadline = Instant::now() + limits::LOGIN_TIME;
        }
        Some(Ok(Connection::websocket(upgraded.socket)))
    }

    async fn shake_hands(&self, mut stream: TcpStream) -> Option<(Box<dyn Stream>, Option<Preamble>)> {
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
        Some((stream, preamble))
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
