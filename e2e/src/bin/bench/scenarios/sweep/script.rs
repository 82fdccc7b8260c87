//! What the sweep times, in an order in which each step succeeds. A round belongs to one new `$customer`.
//!
//! `Player` fills in the words with a `$`. A step without a name prepares the next, and is not shown.

use Act::{Backend, Beat, Customer, Engineer, Fetch, LogIn, Receive, Replay, Shell, Store, Visitor};

#[derive(Clone, Copy)]
pub enum Act {
    /// The customer connects and logs in.
    LogIn,
    /// A request of the protocol, as ProtoJSON without the outer braces.
    Customer(&'static str),
    Engineer(&'static str),
    /// The customer takes a message, which sets `$seq`.
    Receive,
    /// The absentee logs in and takes all their messages, but acks none.
    Replay,
    /// A method, a path and perhaps a body, on the admin port.
    Backend(&'static str),
    /// The same on the customers' WebSocket port.
    Visitor(&'static str),
    /// Puts a file of this many bytes to the last link.
    Store(usize),
    /// Gets it from the last link.
    Fetch(usize),
    /// The arguments of a command, from its start to its exit.
    Shell(&'static str),
    /// `deskwire beat`, from its start to its first datagram.
    Beat,
}

pub type Script = &'static [(&'static str, Act)];

const SMALL: usize = 20_000;
const LARGE: usize = 25 * 1024 * 1024;

#[rustfmt::skip]
pub const USUAL: Script = &[
    ("connect and login", LogIn),
    ("ping", Customer(r#""ping": {}"#)),
    ("history, a user's own", Customer(r#""history": {}"#)),
    ("history, by an engineer", Engineer(r#""history": {"uid": "$customer"}"#)),
    ("history, searching one user", Engineer(r#""history": {"uid": "$customer", "search": "$common_word"}"#)),
    ("list_conversations, a user", Customer(r#""list_conversations": {}"#)),
    ("list_conversations, an engineer", Engineer(r#""list_conversations": {}"#)),
    ("list_tickets, an engineer", Engineer(r#""list_tickets": {}"#)),
    ("list_engineers", Customer(r#""list_engineers": {}"#)),
    ("query_presence of 100", Engineer(r#""query_presence": {"uids": $hundred_uids}"#)),
    ("get_user", Engineer(r#""get_user": {"uid": "$customer"}"#)),
    ("GET /healthz", Backend("GET /healthz")),
    ("GET /readyz", Backend("GET /readyz")),
    ("GET /metrics", Backend("GET /metrics")),
    ("GET /openapi.json", Backend("GET /openapi.json")),
    ("GET /v1/engineers", Backend("GET /v1/engineers")),
    ("GET /v1/nodes", Backend("GET /v1/nodes")),
    ("GET /v1/stats", Backend("GET /v1/stats")),
    ("GET /v1/msg-record", Backend("GET /v1/msg-record")),
    ("GET /v1/tickets", Backend("GET /v1/tickets")),
    ("GET /v1/tickets, by state", Backend("GET /v1/tickets?state=TICKET_STATE_ASSIGNED")),
    ("GET /v1/users/{uid}", Backend("GET /v1/users/$customer")),
    ("GET /v1/users/{uid}/history", Backend("GET /v1/users/$customer/history")),
    ("GET /v1/users/{uid}/export", Backend("GET /v1/users/$customer/export")),
    ("POST /v1/presence of 100", Backend(r#"POST /v1/presence {"uids": $hundred_uids}"#)),

    ("set_status, a user", Customer(r#""set_status": {"status": "STATUS_AWAY"}"#)),
    ("set_status, an engineer", Engineer(r#""set_status": {"status": "STATUS_AWAY"}"#)),
    ("", Engineer(r#""set_status": {"status": "STATUS_BUSY"}"#)),
    ("set_push_id", Customer(r#""set_push_id": {"push_id": "phone-of-$customer"}"#)),
    ("signal", Customer(r#""signal": {"to": "agent0", "kind": "typing"}"#)),
    ("send, to a user", Engineer(r#""send": {"to": "$customer", "client_id": "$unique", "text": "$text"}"#)),
    ("history, just after a send", Customer(r#""history": {"limit": 1}"#)),
    ("", Receive),
    ("ack", Customer(r#""ack": {"seq": "$seq"}"#)),
    ("mark_read", Customer(r#""mark_read": {"uid": "agent0"}"#)),
    ("send, to an engineer", Customer(r#""send": {"to": "agent0", "client_id": "$unique", "text": "$text"}"#)),
    ("send, to a deep mailbox", Engineer(r#""send": {"to": "$absentee", "client_id": "$unique", "text": "$text"}"#)),
    ("POST /v1/messages", Backend(r#"POST /v1/messages {"from": "shop", "to": "$customer", "text": "$text"}"#)),

    ("request_help", Customer(r#""request_help": {"topic": "An order"}"#)),
    ("list_tickets, a user", Customer(r#""list_tickets": {}"#)),
    ("send, to a waiting ticket", Customer(r#""send": {"client_id": "$unique", "text": "$text"}"#)),
    ("POST /v1/tickets/{id}/transfer", Backend(r#"POST /v1/tickets/$ticket/transfer {"to": "agent0"}"#)),
    ("send, to an assigned ticket", Customer(r#""send": {"client_id": "$unique", "text": "$text"}"#)),
    ("transfer", Engineer(r#""transfer": {"ticket_id": "$ticket", "to": "agent1", "note": "Yours"}"#)),
    ("close_ticket", Customer(r#""close_ticket": {"ticket_id": "$ticket"}"#)),
    ("rate_ticket", Customer(r#""rate_ticket": {"ticket_id": "$ticket", "stars": 5}"#)),
    ("POST /v1/tickets", Backend(r#"POST /v1/tickets {"uid": "$customer"}"#)),
    ("POST /v1/tickets/{id}/close", Backend("POST /v1/tickets/$ticket/close {}")),

    ("upload", Customer(r#""upload": {"to": "agent0", "name": "screen.png", "size": 20000}"#)),
    ("PUT a file of 20 kB", Store(SMALL)),
    ("send, with an attachment", Customer(r#""send": {"to": "agent0", "attachment": $attachment}"#)),
    ("download", Engineer(r#""download": {"attachment_id": "$file_id"}"#)),
    ("GET /v1/attachments/{id}", Backend("GET /v1/attachments/$file_id")),
    ("GET a file of 20 kB", Fetch(SMALL)),

    ("logout", Customer(r#""logout": {}"#)),
    ("POST /v1/tokens", Backend(r#"POST /v1/tokens {"uid": "$customer"}"#)),
    ("DELETE /v1/tokens/{uid}", Backend("DELETE /v1/tokens/$customer")),
    ("DELETE /v1/users/{uid}", Backend("DELETE /v1/users/$customer")),
];

#[rustfmt::skip]
pub const SLOW: Script = &[
    ("login, to the end of a deep mailbox", Replay),
    ("history, searching all: common word", Engineer(r#""history": {"search": "$common_word"}"#)),
    ("history, searching all: absent word", Engineer(r#""history": {"search": "$absent_word"}"#)),
];

/// Slow or rationed, and the same whatever wire the clients are on.
#[rustfmt::skip]
pub const OFF_THE_WIRE: Script = &[
    ("POST /guest", Visitor("POST /guest")),
    ("GET /v1/users/{uid}/export, deep mailbox", Backend("GET /v1/users/$absentee/export")),
    ("", LogIn),
    ("", Customer(r#""upload": {"to": "agent0", "name": "core.dump", "size": 26214400}"#)),
    ("PUT a file of 25 MiB", Store(LARGE)),
    ("", Customer(r#""download": {"attachment_id": "$file_id"}"#)),
    ("GET a file of 25 MiB", Fetch(LARGE)),
    ("", Customer(r#""logout": {}"#)),

    ("deskwire chat", Shell("chat $customer --token=$token --server=tcp://$tcp_address")),
    ("deskwire token", Shell("token $customer")),
    ("deskwire presence", Shell("presence $customer agent0")),
    ("deskwire nodes", Shell("nodes")),
    ("deskwire msg-record", Shell("msg-record")),
    ("deskwire health", Shell("health $role")),
    ("deskwire config", Shell("config $role")),
    ("deskwire completions", Shell("completions bash")),
    ("deskwire --version", Shell("--version")),
    ("deskwire --cmd=user", Shell("--cmd=user")),
    ("deskwire --cmd=debug", Shell("--cmd=debug")),
    ("deskwire --cmd=ndebug", Shell("--cmd=ndebug")),
    ("deskwire beat", Beat),
];
