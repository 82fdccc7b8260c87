//! The one script that holds every step.

macro_rules! join {
    (lib: [$($lib:literal),* $(,)?], steps: [$($step:literal),* $(,)?] $(,)?) => {
        concat!(
            $(include_str!(concat!("../lua/lib/", $lib, ".lua")),)*
            $("if called.", $step, " then ", include_str!(concat!("../lua/steps/", $step, ".lua")), "end ",)*
            include_str!("../lua/main.lua"),
        )
    };
}

/// A file may use those of `lib` that come before it.
pub const SOURCE: &str = join! {
    lib: [
        "batch", "memory", "leases", "presence", "logins", "accounts", "sessions", "mailbox", "receipts", "msg_record", "outbox",
        "pushes", "engineers", "bodies", "records", "tickets", "attachments", "removal", "calls",
    ],
    steps: [
        "claim", "renew", "release", "ping", "take_notes", "sweep", "list_nodes", "read_stats",
        "login", "reconcile", "close", "set_status", "set_push_id",
        "accept", "ack", "locate", "read_msg_record",
        "query_presence", "issue_token", "revoke", "get_user", "read_profiles", "read_belongings",
        "erase", "erase_receipts", "admit_guest", "expire_guests",
        "request_help", "transfer", "close_ticket", "rate_ticket", "order_ticket", "take_ticket_changes", "mark_read",
        "reserve_attachment", "find_attachment", "advance_attachment", "due_attachments", "erased_attachments",
        "claim_jobs", "settle_jobs",
    ],
};
