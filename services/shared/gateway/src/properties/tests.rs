use std::net::SocketAddr;

use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::{Ack, Empty, Login, QueryPresence, Send};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use prost::Message as _;
use proxy_header::{ProxiedAddress, ProxyHeader};
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::tungstenite::{Message, WebSocket};

use super::*;

fn frames() -> impl Strategy<Value = Vec<ClientFrame>> {
    let request = prop_oneof![
        (".*", ".*").prop_map(|(uid, token)| Request::Login(Login { uid, token, ..Login::default() })),
        (".*", vec(any::<u8>(), 0..2000)).prop_map(|(text, data)| Request::Send(Send {
            text,
            data: data.into(),
            ..Send::default()
        })),
        any::<u64>().prop_map(|seq| Request::Ack(Ack { seq })),
        vec(".*", 0..4).prop_map(|uids| Request::QueryPresence(QueryPresence { uids })),
        Just(Request::Ping(Empty {})),
    ];
    vec((any::<u32>(), proptest::option::of(request)).prop_map(|(id, request)| ClientFrame { id, request }), 1..6)
}

fn on_tcp(frames: &[ClientFrame]) -> Vec<u8> {
    let framed =
        |frame: &ClientFrame| [(frame.encoded_len() as u32).to_be_bytes().into(), frame.encode_to_vec()].concat();
    frames.iter().flat_map(framed).collect()
}

/// Frames with an even id go as JSON, and a ping follows each.
fn on_websocket(frames: &[ClientFrame]) -> Vec<u8> {
    let mut client = WebSocket::from_raw_socket(io::Cursor::new(Vec::new()), Role::Client, None);
    for frame in frames {
        let json = || Message::text(serde_json::to_string(frame).unwrap());
        client.send(if frame.id % 2 == 0 { json() } else { Message::binary(frame.encode_to_vec()) }).unwrap();
        client.send(Message::Ping(Bytes::new())).unwrap();
    }
    client.get_ref().get_ref().clone()
}

fn damaged(mut bytes: Vec<u8>, damage: &[(Index, u8)]) -> Vec<u8> {
    damage.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
    bytes
}

#[test]
fn a_v1_header_over_its_limit_is_refused_also_when_it_comes_whole() {
    let header = |length: usize| format!("{:1$}\r\n", "PROXY UNKNOWN", length - 2).into_bytes();
    assert_eq!(proxy::parse(&header(107)), Parsed::Whole { length: 107, address: None });
    assert_eq!(proxy::parse(&header(108)), Parsed::NoHeader);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn frames_are_read_as_they_were_written(frames in frames(), packet_size in 1..3000usize) {
        let expected = (frames.clone(), None);
        assert_eq!(read(Connection::tcp, &on_tcp(&frames), packet_size), expected);
        assert_eq!(read(Connection::websocket, &on_websocket(&frames), packet_size), expected);
    }

    #[test]
    fn damaged_frames_are_read_alike_in_any_packets(frames in frames(), damage in vec(any::<(Index, u8)>(), 1..4)) {
        frames_do_not_depend_on_packets(&damaged(on_tcp(&frames), &damage));
    }

    #[test]
    fn a_proxy_header_is_read_to_its_end_and_no_further(
        (ip, port, is_v2) in any::<(IpAddr, u16, bool)>(),
        payload in vec(any::<u8>(), 0..20),
        damage in vec(any::<(Index, u8)>(), 1..3),
    ) {
        let (client, mut stream) = (SocketAddr::new(ip, port), Vec::new());
        let header = ProxyHeader::with_address(ProxiedAddress::stream(client, client));
        if is_v2 { header.encode_v2(&mut stream) } else { header.encode_v1(&mut stream) }.unwrap();
        let length = stream.len();
        stream.extend(payload);
        assert_eq!(proxy::parse(&stream), Parsed::Whole { length, address: Some(ip) });
        a_proxy_header_ends_in_one_place(&stream);
        a_proxy_header_ends_in_one_place(&damaged(stream, &damage));
    }

    #[test]
    fn only_the_proxy_names_the_client(claim in r#"([0-9.:, "\[\]]|10\.0\.0\.1|::1|\PC){0,12}"#) {
        a_client_cannot_choose_its_address(claim.as_bytes());
    }
}
