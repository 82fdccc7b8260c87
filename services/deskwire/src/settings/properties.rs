//! What must hold for any settings. The tests here and a target in `fuzz/` both check these.

use serde_json::{Value, json};

use super::keys::Settings;
use super::load::Loaded;

/// Any file is read or refused with a cause, and a comment at its end changes nothing.
pub fn a_file_is_read_or_refused(file: &[u8]) {
    match read(file) {
        Ok(settings) if str::from_utf8(file).is_ok() => {
            assert_eq!(read(&[file, b"\n// the end"].concat()).ok(), Some(settings));
        }
        Ok(_) => {}
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

/// Text that a file accepts for a key means the same in that key's variable, and a refusal names the key.
pub fn a_variable_means_what_the_file_does(key_number: u8, text: &str) {
    let key = Settings::KEYS[usize::from(key_number) % Settings::KEYS.len()].name;
    match read(json!({ key: text }).to_string().as_bytes()) {
        Ok(from_file) => {
            let mut loaded = Loaded::default();
            loaded.read_variable(&format!("DESKWIRE_{}", key.to_uppercase()), text).unwrap();
            assert_eq!(json!(loaded.settings), from_file);
        }
        Err(error) => assert!(format!("{error:#}").contains(key), "{error:#}"),
    }
}

fn read(file: &[u8]) -> anyhow::Result<Value> {
    let mut loaded = Loaded::default();
    loaded.read_file(file)?;
    Ok(json!(loaded.settings))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const FILE: &str = concat!(
        r#"\{?(("(ws_port|mode|trusted_proxies|heartbeat_hosts|\PC{0,3})": ?)"#,
        r#"(-?[0-9]{1,22}(e[0-9]{1,3})?|"im"|"\PC{0,4}"|\[\]|\[\{\}\]|null|true),?(/\*\PC?\*/|//\PC?\n)?){0,3}\}?"#,
    );
    const VALUE: &str =
        r"-?[0-9]{0,11}|true|null|[0-9,./: ]{0,12}|(redis|nats|http|mysql|sqlite)://[a-c0-9:@,/?%\[\]]{0,12}|\PC{0,30}";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_file_is_read_or_refused(file in FILE) {
            super::a_file_is_read_or_refused(file.as_bytes());
        }

        #[test]
        fn a_variable_means_what_the_file_does(key_number: u8, text in VALUE) {
            super::a_variable_means_what_the_file_does(key_number, &text);
        }
    }
}
