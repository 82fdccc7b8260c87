//! The identifiers that clients' sessions beat with.
//!
//! Whoever knows one can keep its session looking alive, so only the client and the monitor ever see it. Everyone
//! else knows the session by a hash.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

const SECRET_PREFIX: &str = "deskwire-session:";
const NAME_PREFIX: &str = "session-";

pub fn secret_from(random: u128) -> String {
    format!("{SECRET_PREFIX}{random:032x}")
}

pub fn is_secret(identifier: &str) -> bool {
    identifier.starts_with(SECRET_PREFIX)
}

/// What events call a session. The number is the session's id, so its node needs no table to find it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SessionName(pub u64);

impl SessionName {
    /// `None` for the identifier of a host.
    pub fn of(identifier: &str) -> Option<Self> {
        let hash = is_secret(identifier).then(|| Sha256::digest(identifier))?;
        hash.first_chunk().map(|&start| Self(u64::from_be_bytes(start)))
    }
}

impl fmt::Display for SessionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{NAME_PREFIX}{:016x}", self.0)
    }
}

impl FromStr for SessionName {
    type Err = std::num::ParseIntError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(name.strip_prefix(NAME_PREFIX).unwrap_or_default(), 16).map(Self)
    }
}
