//! NATS with JetStream: the stream stores and confirms `send.UID`, and republishes it as `deliver.UID`. Nobody acks.

use std::io::Write;

use anyhow::{Context, bail, ensure};
use bytes::{Buf, BytesMut};
use memchr::memchr;

use super::{Account, Dialect, Event};

const LINE_END: usize = "\r\n".len();

#[derive(Default)]
pub struct Nats {
    uid: String,
}

impl Dialect for Nats {
    fn log_in(&mut self, Account { uid, .. }: &Account, output: &mut Vec<u8>) -> anyhow::Result<()> {
        self.uid.clone_from(uid);
        let connect = r#"CONNECT {"verbose":false,"headers":false}"#;
        Ok(write!(output, "{connect}\r\nSUB deliver.{uid} 1\r\nSUB confirm.{uid} 2\r\nPING\r\n")?)
    }

    fn send(&mut self, to: &str, text: String, output: &mut Vec<u8>) -> anyhow::Result<()> {
        Ok(write!(output, "PUB send.{to} confirm.{} {}\r\n{text}\r\n", self.uid, text.len())?)
    }

    fn take(&mut self, input: &mut BytesMut, output: &mut Vec<u8>) -> anyhow::Result<Option<Event>> {
        let Some(mut end) = memchr(b'\n', input).map(|at| at + 1) else { return Ok(None) };
        let line = str::from_utf8(&input[..end])?;
        let mut words = line.split_ascii_whitespace();
        let event = match words.next() {
            Some("MSG") => {
                let length: usize = words.next_back().context("a MSG with no length")?.parse()?;
                let Some(payload) = input.get(end..end + length + LINE_END) else { return Ok(None) };
                end += payload.len();
                let text = str::from_utf8(&payload[..length])?;
                if line.starts_with("MSG deliver.") {
                    Event::Delivered(text.into())
                } else {
                    ensure!(!text.contains("\"error\""), "JetStream answered {text}");
                    Event::Confirmed(1)
                }
            }
            Some("PING") => {
                output.extend(b"PONG\r\n");
                Event::Nothing
            }
            Some("PONG") => Event::LoggedIn,
            Some("INFO") => Event::Nothing,
            _ => bail!("the server sent {line}"),
        };
        input.advance(end);
        Ok(Some(event))
    }
}
