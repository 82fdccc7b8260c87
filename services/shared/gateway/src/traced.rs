//! Finds the trace of a stored message, without decoding the many that have none.

use bytes::Bytes;
use deskwire_schemas::v1::Message;
use prost::Message as _;

/// The key and the length of `Message.traceparent`, which has the highest number and so is encoded last.
const TRACEPARENT_HEAD: [u8; 3] = [0xfa, 0x07, 55];

/// The message, if it is traced.
pub fn message(stored: &Bytes) -> Option<Message> {
    let tail = stored.last_chunk::<{ TRACEPARENT_HEAD.len() + 55 }>()?;
    let message = tail.starts_with(&TRACEPARENT_HEAD).then(|| Message::decode(stored.clone()).ok())??;
    (!message.traceparent.is_empty()).then_some(message)
}

#[test]
fn only_a_traceparent_of_the_server_marks_a_message() {
    let traceparent = format!("00-{}-{}-01", "a".repeat(32), "b".repeat(16));
    let traced = Message { text: "hi".into(), sent_at: 1, traceparent, ..Default::default() };
    let encoded = Bytes::from(traced.encode_to_vec());
    assert_eq!(message(&encoded), Some(traced));
    assert_eq!(message(&Message { data: encoded, ..Default::default() }.encode_to_vec().into()), None);
}
