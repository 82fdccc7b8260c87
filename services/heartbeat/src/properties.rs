//! What must hold for any datagrams. The test here and a target in `fuzz/` both check it.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::time::Instant;

use crate::{Dropped, EventKind, Hosts, Settings, check_identifier};

const CAP: usize = 3;

/// Each datagram gives one event or counts as one drop, and the first sources are never displaced. Newlines part them.
pub fn each_datagram_is_a_beat_or_a_drop(datagrams: &[u8]) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().expect("a runtime");
    let _in_runtime = runtime.enter();
    let hosts = Hosts::new(Settings { ip: Ipv4Addr::LOCALHOST.into(), max_unregistered: CAP, ..Settings::default() });
    let (port, now) = (hosts.listen(0).expect("a port"), Instant::now());
    let (mut known, mut drops) = (HashSet::new(), 0);
    for datagram in datagrams.split(|&byte| byte == b'\n') {
        let identifier = str::from_utf8(datagram).ok().filter(|identifier| check_identifier(identifier).is_ok());
        let admitted = identifier.filter(|identifier| known.len() < CAP || known.contains(identifier));
        let expected = admitted.map(|id| (id, if known.insert(id) { EventKind::Acquired } else { EventKind::Beat }));
        drops += u64::from(expected.is_none());

        assert_eq!(hosts.0.lock().handle(port, datagram, now).map(|(id, event)| (id, event.kind)), expected);
        let Dropped { empty, oversized, not_utf8, unregistered, over_cap } = hosts.dropped();
        assert_eq!((hosts.count(), empty + oversized + not_utf8 + unregistered + over_cap), (known.len(), drops));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::string::bytes_regex;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_datagram_is_a_beat_or_a_drop(datagrams in bytes_regex("(([a-e]|é|x{1023,1025}|(?-u:\\xff)|)\n){0,20}").unwrap()) {
            super::each_datagram_is_a_beat_or_a_drop(&datagrams);
        }
    }
}
