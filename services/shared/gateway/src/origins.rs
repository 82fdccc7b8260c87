//! Which sites' pages may use a WebSocket port.

use hyper::HeaderMap;
use hyper::header::{HOST, ORIGIN};

/// Such as `https://shop.example`, or `*`.
#[derive(Clone, Default)]
pub struct Origins(pub Vec<String>);

impl Origins {
    /// The port's own pages are always allowed, and so is a program that is not a browser.
    pub fn allow(&self, request: &HeaderMap) -> bool {
        let Some(origin) = request.get(ORIGIN).map(|origin| origin.to_str().unwrap_or_default()) else { return true };
        let is_own = origin.split_once("://").zip(request.get(HOST)).is_some_and(|((_, host), own)| own == host);
        is_own || self.0.iter().any(|allowed| allowed == "*" || allowed == origin)
    }

    /// A login needs a token, which no browser sends by itself, so without a list any page may try one.
    pub fn allow_websocket(&self, request: &HeaderMap) -> bool {
        self.0.is_empty() || self.allow(request)
    }
}
