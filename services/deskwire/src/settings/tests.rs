use serde_json::{Value, json};

use super::keys::WITHOUT_EFFECT;
use super::{Loaded, Settings};

const SAMPLE: &str = "{\n  // 服务器\n  \"server_id\": \"uc1\",\n  \"ws_port\": 4000\n}\n";

fn read(file: impl AsRef<[u8]>) -> Result<Value, String> {
    let mut loaded = Loaded::default();
    loaded.read_file(file.as_ref()).map_err(|error| format!("{error:#}"))?;
    Ok(json!(loaded.settings))
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16 = format!("\u{feff}{SAMPLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 6] = [
        format!("\u{feff}{SAMPLE}").into(),
        SAMPLE.replace('\n', "\r\n").into(),
        SAMPLE.replace("4000", "4000,").into(),
        SAMPLE.replace("4000", "\"4000\"").into(),
        encoding_rs::GBK.encode(SAMPLE).0.into(),
        utf16,
    ];
    for variant in variants {
        let settings = read(variant).unwrap();
        assert_eq!((&settings["server_id"], &settings["ws_port"]), (&json!("uc1"), &json!(4000)));
    }
}

#[test]
fn a_fault_is_named_with_its_key_and_line() {
    let faults = [
        ("{\n\"nats_uri\": 1}", "line 2: unknown setting `nats_uri`; did you mean `nats_url`?"),
        (r#"{"ws_port": 70000}"#, "bad value for `ws_port`"),
        (r#"{"ws_port": 1, "ws_port": 2}"#, "`ws_port` is set twice"),
        (r#"{"ws_port": 1 "mode": "im"}"#, "line 1"),
        (r#"{"server_id": "a.b"}"#, "bad value for `server_id`"),
        (r#"{"api_key": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}"#, "bad value for `api_key`"),
        (r#"{"db_table_name": "a`b"}"#, "bad value for `db_table_name`"),
        (r#"{"db_url": "postgres://host/db"}"#, "bad value for `db_url`"),
        (r#"{"push_server_url": "example.org/push"}"#, "bad value for `push_server_url`"),
        (r#"{"webhook_secret": "whsec_c2hvcnQ="}"#, "bad value for `webhook_secret`"),
        (r#"{"trusted_proxies": ["10.0.0.0/33"]}"#, "bad value for `trusted_proxies`"),
        (r#"{"websocket_ka_string": "300,6"}"#, "bad value for `websocket_ka_string`"),
        ("[]", "expected one JSON object"),
    ];
    for (file, expected) in faults {
        let error = read(file).unwrap_err();
        assert!(error.contains(expected), "{file}: {error}");
    }
}

#[test]
fn the_environment_spells_any_value_and_keeps_text_as_text() {
    let mut loaded = Loaded::default();
    let variables = [
        ("DESKWIRE_FORCE_PUSH", "false"),
        ("DESKWIRE_REDIS_PWD", "0123"),
        ("DESKWIRE_DB_USER", "null"),
        ("DESKWIRE_TRUSTED_PROXIES", "10.0.0.0/8, 192.0.2.1"),
        ("DESKWIRE_PORT", "tcp://10.0.0.1:13888"),
        ("DESKWIRE_TOKEN", "for the chat command"),
    ];
    for (name, text) in variables {
        loaded.read_variable(name, text).unwrap();
    }
    let settings = &loaded.settings;
    assert_eq!((settings.force_push, settings.redis_pwd.as_deref()), (false, Some("0123")));
    assert_eq!(settings.db_user.as_deref(), Some("null"));
    assert_eq!(json!(settings.trusted_proxies), json!(["10.0.0.0/8", "192.0.2.1/32"]));
    assert!(format!("{:#}", loaded.read_variable("DESKWIRE_WS_PROT", "1").unwrap_err()).contains("DESKWIRE_WS_PROT"));
}

#[test]
fn an_empty_variable_leaves_the_value_of_the_file() {
    let mut loaded = Loaded::default();
    loaded.read_file(br#"{"tls_cert_file": "cert.pem", "mailbox_limit": 7}"#).unwrap();
    loaded.read_variable("DESKWIRE_TLS_CERT_FILE", "").unwrap();
    loaded.read_variable("DESKWIRE_MAILBOX_LIMIT", "").unwrap();
    assert_eq!(
        (loaded.settings.tls_cert_file.take(), loaded.settings.mailbox_limit.get()),
        (Some("cert.pem".into()), 7)
    );
    assert!(loaded.read_variable("DESKWIRE_MAILBOX_LIMT", "").is_err());
}

#[test]
fn a_variable_may_name_the_file_that_holds_the_value() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "two words \n").unwrap();
    let path = file.path().to_str().unwrap();
    let mut loaded = Loaded::default();
    loaded.read_variable("DESKWIRE_REDIS_PWD_FILE", path).unwrap();
    loaded.read_variable("DESKWIRE_TLS_CERT_FILE", path).unwrap();
    assert_eq!(loaded.settings.redis_pwd.as_deref(), Some("two words "));
    assert_eq!(loaded.settings.tls_cert_file.as_deref(), Some(file.path()));

    let error = format!("{:#}", loaded.read_variable("DESKWIRE_API_KEY_FILE", "absent").unwrap_err());
    assert!(error.contains("DESKWIRE_API_KEY_FILE: cannot read absent"), "{error}");
}

#[test]
fn no_secret_is_shown_or_quoted_in_an_error() {
    let secrets = json!({
        "api_key": "s3cret-0123456789abcdefghijk",
        "redis_pwd": "s3cret",
        "redis_url": "redis://:s3cret@host/0",
        "nats_url": "nats://user:s3cret@one:4222,nats://s3cret@two:4222",
        "nats_password": "s3cret",
        "db_url": "mysql://user:a,s3cret@host/db",
        "db_password": "s3cret",
        "private_key_string": "s3cret",
        "push_server_url": "https://user:s3cret@host/s3cret?key=s3cret",
        "webhook_secret": "whsec_s3crets3crets3crets3crets3crets3",
    });
    assert!(!read(secrets.to_string()).unwrap().to_string().contains("s3cret"));
    for key in secrets.as_object().unwrap().keys() {
        for bad in [json!(["s3cret"]), json!("x://s3cret:s3cret@[")] {
            assert!(
                !read(json!({ key: bad }).to_string())
                    .map_or_else(|error| error, |shown| shown.to_string())
                    .contains("s3cret"),
                "{key}"
            );
        }
    }
}

/// `UPDATE_DOCS=1 cargo test` writes the tables again.
#[test]
fn the_reference_lists_every_key_as_it_is_declared() {
    let defaults = json!(Settings::default());
    let mut tables = String::new();
    for section in Settings::KEYS.chunk_by(|a, b| a.section == b.section) {
        tables += &format!("## {}\n\n| Key | Default | Meaning |\n| --- | --- | --- |\n", section[0].section);
        for row in section.chunk_by(|_, next| next.meaning.is_empty()) {
            let (key, names) = (&row[0], Vec::from_iter(row.iter().map(|key| key.name)).join("`, `"));
            let default = Some(&defaults[key.name]).filter(|value| !value.is_null()).map(|value| format!("`{value}`"));
            tables += &format!("| `{names}` | {} |{} |\n", default.unwrap_or_default(), key.meaning);
        }
        tables += "\n";
    }
    tables += "## Keys without effect\n\nThese are accepted, and named once in the log if set: `";
    tables += &(WITHOUT_EFFECT.join("`, `") + "`.\n");

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
    let page = std::fs::read_to_string(path).unwrap();
    let expected = page[..page.find("## The node").unwrap()].to_owned() + &tables;
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &expected).unwrap();
    } else {
        assert!(page == expected, "docs/settings.md is out of date; run `UPDATE_DOCS=1 cargo test`");
    }
}
