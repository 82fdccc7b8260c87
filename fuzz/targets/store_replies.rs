#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| deskwire_store::properties::only_ok_is_success(bytes));
