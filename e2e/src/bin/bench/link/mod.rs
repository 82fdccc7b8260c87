//! A logged-in connection that sends, receives, confirms and acks, whichever server is at its other end.

mod deskwire;
mod mqtt;
mod nats;
mod xmpp;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use bytes::BytesMut;
use deskwire_e2e::{Connection, Wire};
use deskwire_schemas::v1::TicketState;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio_rustls::TlsConnector;

const READ_ROOM: usize = 2048;

#[derive(Clone)]
pub struct Account {
    pub uid: String,
    pub token: String,
    pub push_id: Option<String>,
}

#[derive(Clone)]
pub enum Protocol {
    Deskwire,
    DeskwireTls(TlsConnector),
    DeskwireWebSocket,
    Xmpp,
    Mqtt,
    Nats,
}

#[derive(Clone)]
pub struct Door {
    pub address: SocketAddr,
    pub protocol: Protocol,
}

#[derive(Debug)]
pub enum Event {
    LoggedIn,
    /// The server is too busy, and asks the client to come back after this long.
    Deferred(Duration),
    /// The server has taken this many more of the connection's messages.
    Confirmed(u64),
    /// A message's text. The link acks it as its protocol has it.
    Delivered(String),
    /// News of a ticket.
    Ticket(TicketState),
    /// Something that concerned only the protocol.
    Nothing,
}

/// A protocol on a byte stream, without the I/O. What it writes goes to the end of `output`.
trait Dialect: Send {
    fn log_in(&mut self, account: &Account, output: &mut Vec<u8>) -> anyhow::Result<()>;

    fn send(&mut self, to: &str, text: String, output: &mut Vec<u8>) -> anyhow::Result<()>;

    /// Takes the first frame from `input`, if all of it is there.
    fn take(&mut self, input: &mut BytesMut, output: &mut Vec<u8>) -> anyhow::Result<Option<Event>>;
}

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

/// Writes nothing until `flush`, so that one write answers all that arrived together.
pub struct Link(Carrier);

enum Carrier {
    Stream { socket: Box<dyn Socket>, dialect: Box<dyn Dialect>, input: BytesMut, output: Vec<u8> },
    WebSocket(deskwire::WebSocket),
}

impl Door {
    pub async fn log_in(&self, account: &Account) -> anyhow::Result<Link> {
        loop {
            let mut link = self.connect().await?;
            match &mut link.0 {
                Carrier::Stream { dialect, output, .. } => dialect.log_in(account, output)?,
                Carrier::WebSocket(websocket) => websocket.log_in(account),
            }
            match link.next().await.with_context(|| format!("{} could not log in", account.uid))? {
                Event::LoggedIn => return Ok(link),
                Event::Deferred(delay) => tokio::time::sleep(delay).await,
                other => bail!("{other:?} came before the login's answer"),
            }
        }
    }

    async fn connect(&self) -> anyhow::Result<Link> {
        let socket = dial(self.address).await?;
        let (socket, dialect): (Box<dyn Socket>, Box<dyn Dialect>) = match &self.protocol {
            Protocol::Deskwire => (Box::new(socket), Box::<deskwire::Session>::default()),
            Protocol::DeskwireTls(connector) => {
                let secure = connector.connect("localhost".try_into()?, socket).await?;
                (Box::new(secure), Box::<deskwire::Session>::default())
            }
            Protocol::DeskwireWebSocket => {
                let connection = Connection::over(socket, Wire::WebSocketJson).await;
                return Ok(Link(Carrier::WebSocket(deskwire::WebSocket::new(connection))));
            }
            Protocol::Xmpp => (Box::new(socket), Box::<xmpp::Xmpp>::default()),
            Protocol::Mqtt => (Box::new(socket), Box::<mqtt::Mqtt>::default()),
            Protocol::Nats => (Box::new(socket), Box::<nats::Nats>::default()),
        };
        Ok(Link(Carrier::Stream { socket, dialect, input: BytesMut::new(), output: Vec::new() }))
    }
}

/// Takes turns among loopback addresses, because the search for a free port slows down as one address fills up.
async fn dial(address: SocketAddr) -> anyhow::Result<TcpStream> {
    static TURN: AtomicU8 = AtomicU8::new(0);
    let source = Ipv4Addr::new(127, std::process::id() as u8, TURN.fetch_add(1, Relaxed), 1);
    let socket = TcpSocket::new_v4()?;
    socket.set_nodelay(true)?;
    // Leaves no TIME_WAIT to slow down the next scenario.
    socket.set_zero_linger()?;
    socket.bind((source, 0).into())?;
    Ok(socket.connect(address).await?)
}

impl Link {
    pub fn send(&mut self, to: &str, text: String) -> anyhow::Result<()> {
        match &mut self.0 {
            Carrier::Stream { dialect, output, .. } => dialect.send(to, text, output)?,
            Carrier::WebSocket(websocket) => websocket.send(to, text),
        }
        Ok(())
    }

    /// An event that needs no waiting.
    pub fn ready(&mut self) -> anyhow::Result<Option<Event>> {
        match &mut self.0 {
            Carrier::Stream { dialect, input, output, .. } => loop {
                match dialect.take(input, output)? {
                    Some(Event::Nothing) => {}
                    event => return Ok(event),
                }
            },
            Carrier::WebSocket(websocket) => websocket.ready(),
        }
    }

    /// Waits until `ready` may have more. Safe to cancel.
    pub async fn fill(&mut self) -> anyhow::Result<()> {
        match &mut self.0 {
            Carrier::Stream { socket, input, .. } => {
                input.reserve(READ_ROOM.max(input.len()));
                ensure!(socket.read_buf(input).await? > 0, "the server closed a connection");
                Ok(())
            }
            Carrier::WebSocket(websocket) => websocket.fill().await,
        }
    }

    pub async fn flush(&mut self) -> anyhow::Result<()> {
        match &mut self.0 {
            Carrier::Stream { socket, output, .. } => {
                socket.write_all(output).await?;
                output.clear();
                Ok(socket.flush().await?)
            }
            Carrier::WebSocket(websocket) => websocket.flush().await,
        }
    }

    /// Flushes before it waits.
    pub async fn next(&mut self) -> anyhow::Result<Event> {
        loop {
            if let Some(event) = self.ready()? {
                return Ok(event);
            }
            self.flush().await?;
            self.fill().await?;
        }
    }
}
