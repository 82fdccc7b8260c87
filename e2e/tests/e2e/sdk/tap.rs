//! A proxy between the SDK and a server, which records frames and can lose or alter them.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use deskwire_client::Options;
use deskwire_e2e::{Center, Relay, Sandbox};
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{ClientFrame, Login, Send, ServerFrame};
use futures_util::{SinkExt, TryStreamExt};
use parking_lot::Mutex;
use prost::Message;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::codec::{Framed, LengthDelimitedCodec};
use tokio_util::task::AbortOnDropHandle;

pub enum Fate {
    Pass,
    Lose,
    /// Loses the frame and closes the connection.
    Cut,
}

type Rule<T> = Option<Box<dyn FnMut(&mut T) -> Fate + std::marker::Send>>;

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    on_request: Rule<Request>,
    on_answer: Rule<Body>,
}

pub struct Tap {
    /// Where the client connects, for taking the whole link down.
    pub relay: Relay,
    center: Center,
    state: Arc<Mutex<State>>,
    _accepting: AbortOnDropHandle<()>,
}

impl Tap {
    pub async fn before(center: &Center) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let relay = Relay::start(&Sandbox::new(), listener.local_addr().unwrap()).await;
        let state = Arc::<Mutex<State>>::default();
        let (server, shared) = (center.tcp, state.clone());
        let accepting = tokio::spawn(async move {
            loop {
                tokio::spawn(carry(listener.accept().await.unwrap().0, server, shared.clone()));
            }
        });
        Self { relay, center: center.clone(), state, _accepting: AbortOnDropHandle::new(accepting) }
    }

    pub async fn options(&self, uid: &str) -> Options {
        super::options(&self.center, self.relay.address, uid).await
    }

    /// Decides about each frame from the client, in place of any earlier rule.
    pub fn on_request(&self, rule: impl FnMut(&mut Request) -> Fate + std::marker::Send + 'static) {
        self.state.lock().on_request = Some(Box::new(rule));
    }

    /// Decides about each frame from the server, in place of any earlier rule.
    pub fn on_answer(&self, rule: impl FnMut(&mut Body) -> Fate + std::marker::Send + 'static) {
        self.state.lock().on_answer = Some(Box::new(rule));
    }

    /// Puts `body` in the place of the server's next frame.
    pub fn replace_next_answer(&self, body: Body) {
        let mut replacement = Some(body);
        self.on_answer(move |body| {
            if let Some(replacement) = replacement.take() {
                *body = replacement;
            }
            Fate::Pass
        });
    }

    /// Closes the connection, and lets the next one through.
    pub fn interrupt(&self) {
        self.relay.restore();
    }

    pub fn logins(&self) -> Vec<Login> {
        self.recorded(|request| if let Request::Login(login) = request { Some(login.clone()) } else { None })
    }

    pub fn sends(&self) -> Vec<Send> {
        self.recorded(|request| if let Request::Send(send) = request { Some(send.clone()) } else { None })
    }

    /// What `pick` takes from all that the client wrote, lost frames included.
    pub fn recorded<T>(&self, pick: impl Fn(&Request) -> Option<T>) -> Vec<T> {
        self.state.lock().requests.iter().filter_map(pick).collect()
    }
}

async fn carry(client: TcpStream, server: SocketAddr, state: Arc<Mutex<State>>) -> io::Result<()> {
    let framed =
        |socket: TcpStream| socket.set_nodelay(true).map(|()| Framed::new(socket, LengthDelimitedCodec::new()));
    let (mut client, mut server) = (framed(client)?, framed(TcpStream::connect(server).await?)?);
    loop {
        let (fate, frame, destination) = tokio::select! {
            frame = client.try_next() => {
                let mut frame = ClientFrame::decode(frame?.ok_or(io::ErrorKind::UnexpectedEof)?)?;
                let mut state = state.lock();
                state.requests.extend(frame.request.clone());
                (judge(&mut state.on_request, &mut frame.request), frame.encode_to_vec(), &mut server)
            }
            frame = server.try_next() => {
                let mut frame = ServerFrame::decode(frame?.ok_or(io::ErrorKind::UnexpectedEof)?)?;
                (judge(&mut state.lock().on_answer, &mut frame.body), frame.encode_to_vec(), &mut client)
            }
        };
        match fate {
            Fate::Pass => destination.send(bytes::Bytes::from(frame)).await?,
            Fate::Lose => {}
            Fate::Cut => return Ok(()),
        }
    }
}

fn judge<T>(rule: &mut Rule<T>, content: &mut Option<T>) -> Fate {
    rule.as_mut().zip(content.as_mut()).map_or(Fate::Pass, |(rule, content)| rule(content))
}
