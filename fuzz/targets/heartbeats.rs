#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| deskwire_heartbeat::properties::each_datagram_is_a_beat_or_a_drop(bytes));
