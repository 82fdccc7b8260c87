#![no_main]

/// A binary cannot be a dependency, so the part of it that reads settings is compiled here.
#[allow(dead_code)]
#[path = "../../services/deskwire/src/settings"]
mod settings {
    #[macro_use]
    mod declare;
    mod keys;
    mod load;
    pub mod properties;
    mod values;

    /// The real one compares keys that have been read, and needs the rest of the binary.
    impl keys::Settings {
        fn check(&self) -> anyhow::Result<()> {
            Ok(())
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    settings::properties::a_file_is_read_or_refused(bytes);
    if let Some((&key_number, text)) = bytes.split_first() {
        settings::properties::a_variable_means_what_the_file_does(key_number, &String::from_utf8_lossy(text));
    }
});
