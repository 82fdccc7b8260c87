//! XMPP with the acks of XEP-0198: the client asks for one after each send, and gives one whenever it is asked.
//!
//! Reads only as much XML as ejabberd writes here, since a real parser would make the generator the limit.

use std::io::Write;

use anyhow::{Context, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Buf, BytesMut};
use memchr::{memchr, memchr_iter};

use super::{Account, Dialect, Event};

const OPEN: &str = "<stream:stream to='localhost' version='1.0' xmlns='jabber:client' \
                    xmlns:stream='http://etherx.jabber.org/streams'>";
const BIND: &str =
    "<iq type='set' id='bind'><bind xmlns='urn:ietf:params:xml:ns:xmpp-bind'><resource>r</resource></bind></iq>";
const ACKS: &str = "xmlns='urn:xmpp:sm:3'";

#[derive(Default)]
pub struct Xmpp {
    /// Until they are sent.
    credentials: Option<String>,
    confirmed: u64,
    received: u64,
}

impl Dialect for Xmpp {
    fn log_in(&mut self, account: &Account, output: &mut Vec<u8>) -> anyhow::Result<()> {
        self.credentials = Some(BASE64_STANDARD.encode(format!("\0{}\0{}", account.uid, account.token)));
        Ok(write!(output, "{OPEN}")?)
    }

    fn send(&mut self, to: &str, text: String, output: &mut Vec<u8>) -> anyhow::Result<()> {
        Ok(write!(output, "<message to='{to}@localhost/r' type='chat'><body>{text}</body></message><r {ACKS}/>")?)
    }

    fn take(&mut self, input: &mut BytesMut, output: &mut Vec<u8>) -> anyhow::Result<Option<Event>> {
        let Some((name, end)) = first_element(input) else { return Ok(None) };
        let element = str::from_utf8(&input[..end])?;
        let mut event = Event::Nothing;
        match name {
            b"message" if !element.contains("type='error'") => {
                self.received += 1;
                event = Event::Delivered(between(element, "<body>", '<')?.into());
            }
            b"r" => write!(output, "<a {ACKS} h='{}'/>", self.received)?,
            b"a" => {
                let handled: u64 = between(element, " h='", '\'')?.parse()?;
                event = Event::Confirmed(handled - std::mem::replace(&mut self.confirmed, handled));
            }
            b"?xml" | b"stream:stream" => {}
            b"stream:features" => match self.credentials.take() {
                Some(plain) => {
                    write!(output, "<auth xmlns='urn:ietf:params:xml:ns:xmpp-sasl' mechanism='PLAIN'>{plain}</auth>")?;
                }
                None => write!(output, "{BIND}")?,
            },
            b"success" => write!(output, "{OPEN}")?,
            b"iq" => write!(output, "<enable {ACKS}/>")?,
            b"enabled" => event = Event::LoggedIn,
            _ => bail!("the server sent {element}"),
        }
        input.advance(end);
        Ok(Some(event))
    }
}

/// The name and the length of the first child of the stream, or of one of the tags that open it.
fn first_element(input: &[u8]) -> Option<(&[u8], usize)> {
    let tag = &input[..memchr(b'>', input)?];
    let name = tag.get(1..)?.split(|byte| b" /".contains(byte)).next()?;
    if tag.ends_with(b"/") || matches!(name, b"?xml" | b"stream:stream") {
        return Some((name, tag.len() + 1));
    }
    let closes = |&at: &usize| input[..at].strip_suffix(name).is_some_and(|before| before.ends_with(b"</"));
    Some((name, memchr_iter(b'>', input).find(closes)? + 1))
}

fn between<'a>(element: &'a str, start: &str, end: char) -> anyhow::Result<&'a str> {
    let inside = element.split_once(start).and_then(|(_, rest)| rest.split_once(end));
    Ok(inside.with_context(|| format!("no {start} in {element}"))?.0)
}
