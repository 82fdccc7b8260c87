//! Deskwire's protocol: each send has a `client_id` and gets a receipt, and each delivery is acked.

use std::time::Duration;

use anyhow::{Context, bail};
use bytes::{Buf, BufMut, BytesMut};
use deskwire_e2e::Connection;
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Ack, ClientFrame, Login, Platform, Send, ServerFrame};
use futures_util::FutureExt;
use prost::Message as _;

use super::{Account, Dialect, Event};

const LENGTH_BYTES: usize = 4;

/// As a `Dialect`, it is protobuf behind a length.
#[derive(Default)]
pub struct Session {
    last_id: u32,
}

impl Session {
    fn request(&mut self, request: Request) -> ClientFrame {
        self.last_id += 1;
        ClientFrame { id: self.last_id, request: Some(request) }
    }

    fn login(&mut self, account: &Account) -> ClientFrame {
        let Account { uid, token, push_id } = account.clone();
        let platform = if push_id.is_some() { Platform::Android } else { Platform::Web }.into();
        self.request(Request::Login(Login {
            uid,
            token,
            platform,
            push_id: push_id.unwrap_or_default(),
            ..Login::default()
        }))
    }

    fn message(&mut self, to: &str, text: String) -> ClientFrame {
        self.request(Request::Send(Send {
            to: to.into(),
            client_id: self.last_id.to_string(),
            text,
            ..Send::default()
        }))
    }
}

/// What a frame means, and the ack that it calls for.
fn understand(frame: ServerFrame) -> anyhow::Result<(Event, Option<ClientFrame>)> {
    Ok(match frame.body {
        Some(Body::Message(message)) => {
            let ack = ClientFrame { id: 0, request: Some(Request::Ack(Ack { seq: message.seq })) };
            (Event::Delivered(message.text), Some(ack))
        }
        Some(Body::Receipt(_)) => (Event::Confirmed(1), None),
        Some(Body::Ticket(ticket)) => (Event::Ticket(ticket.state()), None),
        Some(Body::Welcome(_)) => (Event::LoggedIn, None),
        Some(Body::Error(error)) if error.kind() == Some(ErrorCode::Unavailable) => {
            (Event::Deferred(Duration::from_millis(error.retry_after_ms.into())), None)
        }
        other => bail!("the server sent {other:?}"),
    })
}

fn write(frame: &ClientFrame, output: &mut Vec<u8>) -> anyhow::Result<()> {
    output.put_u32(frame.encoded_len().try_into()?);
    Ok(frame.encode(output)?)
}

impl Dialect for Session {
    fn log_in(&mut self, account: &Account, output: &mut Vec<u8>) -> anyhow::Result<()> {
        write(&self.login(account), output)
    }

    fn send(&mut self, to: &str, text: String, output: &mut Vec<u8>) -> anyhow::Result<()> {
        write(&self.message(to, text), output)
    }

    fn take(&mut self, input: &mut BytesMut, output: &mut Vec<u8>) -> anyhow::Result<Option<Event>> {
        let Some(&length) = input.first_chunk() else { return Ok(None) };
        let end = LENGTH_BYTES + u32::from_be_bytes(length) as usize;
        let Some(payload) = input.get(LENGTH_BYTES..end) else { return Ok(None) };
        let (event, ack) = understand(ServerFrame::decode(payload)?)?;
        input.advance(end);
        if let Some(ack) = ack {
            write(&ack, output)?;
        }
        Ok(Some(event))
    }
}

/// The same session as JSON on a WebSocket.
pub struct WebSocket {
    connection: Connection,
    session: Session,
    arrived: Option<Box<ServerFrame>>,
    output: Vec<ClientFrame>,
}

impl WebSocket {
    pub fn new(connection: Connection) -> Self {
        Self { connection, session: Session::default(), arrived: None, output: Vec::new() }
    }

    pub fn log_in(&mut self, account: &Account) {
        self.output.push(self.session.login(account));
    }

    pub fn send(&mut self, to: &str, text: String) {
        self.output.push(self.session.message(to, text));
    }

    pub fn ready(&mut self) -> anyhow::Result<Option<Event>> {
        if self.arrived.is_none() {
            self.fill().now_or_never().transpose()?;
        }
        let Some(frame) = self.arrived.take() else { return Ok(None) };
        let (event, ack) = understand(*frame)?;
        self.output.extend(ack);
        Ok(Some(event))
    }

    pub async fn fill(&mut self) -> anyhow::Result<()> {
        self.arrived = Some(self.connection.read().await.context("the server closed a connection")?.into());
        Ok(())
    }

    pub async fn flush(&mut self) -> anyhow::Result<()> {
        for frame in self.output.drain(..) {
            self.connection.feed(&frame).await?;
        }
        Ok(self.connection.flush().await?)
    }
}
