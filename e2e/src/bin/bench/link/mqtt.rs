//! MQTT 3.1.1 at QoS 1 both ways, with a topic for each account.

use anyhow::{Context, bail};
use bytes::{Buf, BufMut, BytesMut};
use prost::encoding::{decode_varint, encode_varint};

use super::{Account, Dialect, Event};

const CONNECT: u8 = 0x10;
const CONNACK: u8 = 0x20;
const PUBLISH_QOS_1: u8 = 0x32;
const PUBACK: u8 = 0x40;
const SUBSCRIBE: u8 = 0x82;
const SUBACK: u8 = 0x90;
/// The protocol's name and level, a clean session, and a keep-alive of 720 s.
const CONNECT_HEADER: &[u8] = b"\x00\x04MQTT\x04\x02\x02\xd0";
const QOS_1: u8 = 1;

#[derive(Default)]
pub struct Mqtt {
    last_id: u16,
}

impl Mqtt {
    fn next_id(&mut self) -> [u8; 2] {
        self.last_id = self.last_id % u16::MAX + 1;
        self.last_id.to_be_bytes()
    }
}

impl Dialect for Mqtt {
    fn log_in(&mut self, account: &Account, output: &mut Vec<u8>) -> anyhow::Result<()> {
        let (length, uid) = (length_of(&account.uid)?, account.uid.as_bytes());
        write(CONNECT, &[CONNECT_HEADER, &length, uid], output);
        write(SUBSCRIBE, &[&self.next_id(), &length, uid, &[QOS_1]], output);
        Ok(())
    }

    fn send(&mut self, to: &str, text: String, output: &mut Vec<u8>) -> anyhow::Result<()> {
        write(PUBLISH_QOS_1, &[&length_of(to)?, to.as_bytes(), &self.next_id(), text.as_bytes()], output);
        Ok(())
    }

    fn take(&mut self, input: &mut BytesMut, output: &mut Vec<u8>) -> anyhow::Result<Option<Event>> {
        let Some((&kind, mut rest)) = input.split_first() else { return Ok(None) };
        // MQTT's lengths are protobuf's varints.
        let Ok(length) = decode_varint(&mut rest) else { return Ok(None) };
        let Some((body, after)) = rest.split_at_checked(length.try_into()?) else { return Ok(None) };
        let event = match (kind, body) {
            (PUBLISH_QOS_1, [high, low, rest @ ..]) => {
                let behind_topic = rest.get(u16::from_be_bytes([*high, *low]).into()..);
                let (id, text) = behind_topic.and_then(<[u8]>::split_first_chunk::<2>).context("a short PUBLISH")?;
                write(PUBACK, &[id], output);
                Event::Delivered(str::from_utf8(text)?.into())
            }
            (PUBACK, _) => Event::Confirmed(1),
            (CONNACK, [_, 0]) => Event::Nothing,
            (SUBACK, [_, _, QOS_1]) => Event::LoggedIn,
            _ => bail!("the server sent the packet {kind:#x}: {body:?}"),
        };
        input.advance(input.len() - after.len());
        Ok(Some(event))
    }
}

fn length_of(text: &str) -> anyhow::Result<[u8; 2]> {
    Ok(u16::try_from(text.len())?.to_be_bytes())
}

fn write(kind: u8, parts: &[&[u8]], output: &mut Vec<u8>) {
    output.put_u8(kind);
    encode_varint(parts.iter().map(|part| part.len() as u64).sum(), output);
    for part in parts {
        output.put_slice(part);
    }
}
