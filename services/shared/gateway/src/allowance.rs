//! How often one address may do something.

use std::hash::Hash;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use hashlink::LruCache;
use ipnet::IpNet;

/// Beyond this many keys, those that were charged longest ago are forgotten.
const REMEMBERED: usize = 16_384;

/// One IPv6 subscriber has a whole /64.
pub fn network(address: IpAddr) -> IpNet {
    IpNet::new_assert(address, if address.is_ipv4() { 32 } else { 64 }).trunc()
}

/// `free` times at once, and then one for `each` period. Not a `governor` limiter, which keeps every key, and
/// cannot be asked without being charged.
pub struct Allowance<K> {
    free: u32,
    each: Duration,
    paid_off: LruCache<K, Instant>,
}

impl<K: Eq + Hash> Allowance<K> {
    pub fn new(free: u32, each: Duration) -> Self {
        Self { free, each, paid_off: LruCache::new(REMEMBERED) }
    }

    pub fn wait(&self, key: &K, now: Instant) -> Option<Duration> {
        let debt = self.paid_off.peek(key)?.saturating_duration_since(now);
        debt.checked_sub(self.each * (self.free - 1)).filter(|wait| !wait.is_zero())
    }

    pub fn charge(&mut self, key: K, now: Instant) {
        let paid_off = self.paid_off.peek(&key).map_or(now, |&paid_off| paid_off.max(now));
        self.paid_off.insert(key, paid_off + self.each);
    }
}
