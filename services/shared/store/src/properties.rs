//! What must hold for any reply from the store. The test here and a target in `fuzz/` both check it.

use redis::Value;

use crate::step::{Step, read_reply};
use crate::steps::{account, message, node, outbox, session};

/// No reply makes a node panic, and only one that begins with `ok` is a success. Zero bytes part its values.
pub fn only_ok_is_success(reply: &[u8]) {
    check::<account::QueryPresence>(reply);
    check::<message::Accept>(reply);
    check::<message::Locate>(reply);
    check::<message::ReadMsgRecord>(reply);
    check::<node::Claim>(reply);
    check::<node::ListNodes>(reply);
    check::<node::Renew>(reply);
    check::<node::TakeNotes>(reply);
    check::<session::Login>(reply);
    check::<session::Reconcile>(reply);
    for job in check::<outbox::ClaimJobs>(reply).into_iter().flat_map(|claimed| claimed.jobs) {
        let _ = (job.push(), job.engineer_state(), job.log_entry());
    }
}

fn check<S: Step>(reply: &[u8]) -> Option<S::Output> {
    let values = reply.split(|&byte| byte == 0).map(|value| Value::BulkString(value.into()));
    let output = read_reply::<S>(Value::Array(values.collect())).ok();
    assert!(output.is_none() || reply.starts_with(b"ok"), "{} took it for a success", S::NAME);
    output
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const REPLY: &str = concat!(
        "(ok|ok|ok|refused|ended|fenced|)( (new|repeat|granted|-|[01]|[0-9]{1,21}|[0-9a-f]{16}(:[ue]:n)?|\\PC{0,3})){0,7}",
        "(\\x00[0-9]{14,16}(row 1 |sweep 1 |\\{\\}\n|)\\PC{0,20}){0,3}",
    );

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn only_ok_is_success(reply in REPLY) {
            super::only_ok_is_success(reply.as_bytes());
        }
    }
}
