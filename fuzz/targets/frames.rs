#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| deskwire_gateway::properties::frames_do_not_depend_on_packets(bytes));
