//! The one script that holds every step.

macro_rules! join {
    ($($file:literal),* $(,)?) => {
        concat!($(include_str!(concat!("../lua/", $file, ".lua"))),*)
    };
}

/// A file may use the files before it.
pub const SOURCE: &str = join![
    "lib/batch",
    "lib/leases",
    "lib/presence",
    "lib/logins",
    "lib/accounts",
    "lib/sessions",
    "lib/mailbox",
    "lib/receipts",
    "lib/msg_record",
    "lib/outbox",
    "lib/pushes",
    "lib/engineers",
    "steps/claim",
    "steps/renew",
    "steps/release",
    "steps/ping",
    "steps/take_notes",
    "steps/login",
    "steps/reconcile",
    "steps/close",
    "steps/accept",
    "steps/ack",
    "steps/locate",
    "steps/set_status",
    "steps/set_push_id",
    "steps/query_presence",
    "steps/issue_token",
    "steps/revoke",
    "steps/sweep",
    "steps/claim_jobs",
    "steps/settle_jobs",
    "steps/list_nodes",
    "steps/read_msg_record",
    "main",
];
