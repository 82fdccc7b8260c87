#![no_main]

use deskwire_gateway::properties::{a_client_cannot_choose_its_address, a_proxy_header_ends_in_one_place};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    a_client_cannot_choose_its_address(bytes);
    for signature in [&b""[..], b"PROXY ", b"PROXY TCP4 192.0.2.1 192.0.2.2 ", b"\r\n\r\n\0\r\nQUIT\n"] {
        a_proxy_header_ends_in_one_place(&[signature, bytes].concat());
    }
});
