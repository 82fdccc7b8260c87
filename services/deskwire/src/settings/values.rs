//! Types of settings that check themselves as they are read, and hide their secrets as they are shown.

use std::collections::HashSet;
use std::net::IpAddr;
use std::ops::Deref;
use std::time::Duration;

use deskwire_bus::subjects::is_valid_name;
use deskwire_gateway::TcpKeepalive;
use deskwire_service_center::{DatabaseAddress, is_valid_table_name};
use ipnet::IpNet;
use redis::{ConnectionInfo, IntoConnectionInfo, RedisResult};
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

checked_text!(
    Name,
    check: |name| require(is_valid_name(name), "1 to 64 letters, digits, `-` or `_`"),
    show: str::to_owned
);
checked_text!(Secret, check: |_| Ok(()), show: hide);
checked_text!(ApiKey, check: check_api_key, show: hide);
checked_text!(NatsUrl, check: |url| deskwire_bus::check_url(url).map_err(cause), show: hide_passwords);
checked_text!(RedisUrl, check: |url| url.into_connection_info().map(drop).map_err(cause), show: hide_passwords);
checked_text!(RedisUrls, check: |urls| parse_redis_urls(urls).map(drop).map_err(cause), show: hide_passwords);

checked_text!(DatabaseUrl, check: |url| url.parse::<DatabaseAddress>().map(drop).map_err(cause), show: hide_passwords);
checked_text!(HttpUrl, check: check_http_url, show: hide_path);
checked_text!(WebhookSecret, check: deskwire_outbox::check_secret, show: hide);
checked_text!(
    TableName,
    check: |name| require(is_valid_table_name(name), "1 to 48 letters, digits or `_`"),
    show: str::to_owned
);
checked_text!(
    KeepAlive,
    check: |text| require(parse_keepalive(text).is_some(), "such as \"300,6,60\""),
    show: str::to_owned
);

checked_text!(Identifier, check: |id| deskwire_heartbeat::check_identifier(id).map_err(cause), show: str::to_owned);
checked_text!(Origin, check: check_origin, show: str::to_owned);
checked_text!(HostAndPort, check: check_host_and_port, show: str::to_owned);

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct HeartbeatHost {
    pub id: Identifier,
    pub port: std::num::NonZeroU16,
}

impl Name {
    pub fn known(name: &str) -> Self {
        Self(name.into())
    }
}

impl TableName {
    pub fn known(name: &str) -> Self {
        Self(name.into())
    }
}

impl NatsUrl {
    pub fn known(url: &str) -> Self {
        Self(url.into())
    }
}

/// The inner `None` is an idle time of 0, which turns keep-alive off. The bounds are Linux's.
pub fn parse_keepalive(text: &str) -> Option<Option<TcpKeepalive>> {
    let numbers: Option<Vec<u16>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    let seconds = |count: u16| Duration::from_secs(count.into());
    match numbers?[..] {
        [0, _, _] => Some(None),
        [idle @ 1..=32767, probes @ 1..=127, gap @ 1..=32767] => Some(Some(
            TcpKeepalive::new().with_time(seconds(idle)).with_retries(probes.into()).with_interval(seconds(gap)),
        )),
        _ => None,
    }
}

pub fn parse_redis_urls(urls: &str) -> RedisResult<Vec<ConnectionInfo>> {
    urls.split(',').map(|url| url.trim().into_connection_info()).collect()
}

fn check_host_and_port(address: &str) -> Result<(), String> {
    require(
        Url::parse(&format!("udp://{address}")).is_ok_and(|url| url.port().is_some() && url.path().is_empty()),
        "host:port",
    )
}

/// As a browser sends it, or it would never match.
fn check_origin(origin: &str) -> Result<(), String> {
    let is_exact = Url::parse(origin).is_ok_and(|url| url.origin().ascii_serialization() == origin);
    require(
        origin == "*" || is_exact,
        "`*`, or an origin such as \"https://shop.example\", in lower case and with no path",
    )
}

fn check_http_url(url: &str) -> Result<(), String> {
    require(Url::parse(url).is_ok_and(|url| ["http", "https"].contains(&url.scheme())), "an http:// or https:// URL")
}

/// A webhook's path is often its secret.
fn hide_path(url: &str) -> String {
    Url::parse(url).map_or_else(|_| hide(url), |url| format!("{}/{HIDDEN}", url.origin().ascii_serialization()))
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

impl From<LogLevel> for deskwire_telemetry::Level {
    fn from(level: LogLevel) -> Self {
        [Self::DEBUG, Self::INFO, Self::WARN][level as usize]
    }
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "u8")]
pub struct Percent(pub u8);

impl TryFrom<u8> for Percent {
    type Error = String;

    fn try_from(percent: u8) -> Result<Self, String> {
        require(percent <= 100, "0 to 100").map(|()| Self(percent))
    }
}

/// A list, or text with commas. A bare address is a network of one.
#[derive(Clone, Serialize)]
pub struct Networks(pub Vec<IpNet>);

impl Networks {
    pub fn loopback() -> Self {
        Self(["127.0.0.0/8", "::1/128"].map(|network| network.parse().expect("a network")).into())
    }
}

impl<'de> Deserialize<'de> for Networks {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entries: Vec<String> = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text.split(',').map(|entry| entry.trim().into()).collect(),
            list => serde_json::from_value(list).map_err(D::Error::custom)?,
        };
        let network = |entry: &String| {
            let parsed = entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from));
            parsed.map_err(|_| D::Error::custom(format!("{entry:?} is not a network such as \"10.0.0.0/8\"")))
        };
        entries.iter().map(network).collect::<Result<_, _>>().map(Self)
    }
}
