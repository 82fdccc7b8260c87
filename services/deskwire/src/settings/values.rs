//! Types of settings that check themselves as they are read, and hide their secrets as they are shown.

use std::collections::HashSet;
use std::ops::Deref;

use deskwire_bus::subjects::is_valid_name;
use redis::IntoConnectionInfo;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use url::Url;

const HIDDEN: &str = "(hidden)";

/// Declares a string that must pass `check`, and is shown as `show` has it.
macro_rules! checked_text {
    ($name:ident, check: $check:expr, show: $show:expr) => {
        #[derive(Clone)]
        pub struct $name(String);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                // The usual error would quote a value of the wrong type, which may be a secret.
                let text =
                    String::deserialize(deserializer).map_err(|_| D::Error::custom("expected text in quotes"))?;
                let check: fn(&str) -> Result<(), String> = $check;
                check(&text).map(|()| Self(text)).map_err(D::Error::custom)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let show: fn(&str) -> String = $show;
                serializer.serialize_str(&show(&self.0))
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }
    };
}

checked_text!(Name, check: |name| require(is_valid_name(name), "1 to 64 letters, digits, `-` or `_`"), show: str::to_owned);
checked_text!(Secret, check: |_| Ok(()), show: hide);
checked_text!(ApiKey, check: check_api_key, show: hide);
checked_text!(NatsUrl, check: |url| deskwire_bus::check_url(url).map_err(cause), show: hide_passwords);
checked_text!(RedisUrl, check: |url| url.into_connection_info().map(drop).map_err(cause), show: hide_passwords);

impl Name {
    pub fn known(name: &str) -> Self {
        Self(name.into())
    }
}

impl NatsUrl {
    pub fn known(url: &str) -> Self {
        Self(url.into())
    }
}

fn require(holds: bool, expected: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("expected {expected}")) }
}

fn cause(error: impl ToString) -> String {
    error.to_string()
}

fn check_api_key(key: &str) -> Result<(), String> {
    let is_strong = key.len() >= 24 && key.bytes().collect::<HashSet<_>>().len() >= 8;
    require(is_strong, "a key of at least 24 characters, 8 of them different; `openssl rand -hex 24` makes one")?;
    require(key.bytes().all(|byte| byte.is_ascii_graphic()), "printable ASCII with no space, as it goes in a header")
}

fn hide(_: &str) -> String {
    HIDDEN.into()
}

/// Also hides a query, and a user with no password, since either may be a token.
fn hide_passwords(urls: &str) -> String {
    let hide_one = |text: &str| match Url::parse(text.trim()) {
        Ok(mut url) if url.has_host() && (text.contains('@') || url.query().is_some()) => {
            let _ = match url.password() {
                Some(_) => url.set_password(Some("hidden")),
                None => url.set_username(if url.username().is_empty() { "" } else { "hidden" }),
            };
            url.set_query(url.query().map(|_| "hidden"));
            url.into()
        }
        _ if text.contains(['@', '?']) => hide(text),
        _ => text.to_owned(),
    };
    let has_comma_in_secret = urls.split(',').skip(1).any(|part| !part.contains("://")) && urls.contains(['@', '?']);
    if has_comma_in_secret { hide(urls) } else { urls.split(',').map(hide_one).collect::<Vec<_>>().join(",") }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Support,
    Im,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "u8", into = "u8")]
pub enum LogLevel {
    Debug = 0,
    Info = 1,
    Warn = 2,
}

impl TryFrom<u8> for LogLevel {
    type Error = &'static str;

    fn try_from(level: u8) -> Result<Self, Self::Error> {
        [Self::Debug, Self::Info, Self::Warn].get(usize::from(level)).copied().ok_or("expected 0, 1 or 2")
    }
}

impl From<LogLevel> for u8 {
    fn from(level: LogLevel) -> Self {
        level as u8
    }
}
