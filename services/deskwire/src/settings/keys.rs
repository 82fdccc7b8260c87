//! Every setting: its name, type, default and meaning. `docs/settings.md` is made from this file.

use std::net::{IpAddr, Ipv4Addr};
use std::num::{NonZeroU16, NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use super::values::{
    ApiKey, DatabaseUrl, HeartbeatHost, HostAndPort, HttpUrl, KeepAlive, LogLevel, Mode, Name, NatsUrl, Networks,
    Origin, Percent, RedisUrl, RedisUrls, Secret, TableName, WebhookSecret,
};

settings! {
    "The node" {
        /// Unique in the region: letters, digits, `-` and `_`, at most 64. By default the role and the host name.
        server_id: Option<Name> = None;
        /// Regions that share a NATS see nothing of each other. Each needs its own Redis and SQL.
        region: Name = Name::known("default");
        /// `support`: users talk to engineers only. `im`: there is no ServiceCenter, and users talk to each other.
        mode: Mode = Mode::Support;
        /// Where a standalone server keeps its data and its API key, and by default any center its attachments.
        data_dir: PathBuf = "deskwire-data".into();
        /// How long a node may take to finish its work and exit.
        drain_timeout_ms: NonZeroU32 = NonZeroU32::new(8000).unwrap();
        /// 0 debug, 1 info, 2 warnings and errors.
        console_log_level: LogLevel = LogLevel::Info;
        /// The node runs as many threads as the largest of these, and at most one a core, which is the default.
        max_conn_thread_count: Option<NonZeroU16> = None;
        max_task_thread_count: Option<NonZeroU16> = None;
        max_websocket_thread_count: Option<NonZeroU16> = None;
        /// With more than this percentage of the host's or container's memory in use, the node returns its free memory at once. 0 is off.
        memory_monitor_release_threshold: Percent = Percent(60);
        /// How often to look at that.
        memory_monitor_io_interval_ms: NonZeroU32 = NonZeroU32::new(720_000).unwrap();
    }
    "Client ports" {
        /// By default `0.0.0.0`, and `127.0.0.1` for a standalone server.
        listen_ip: Option<IpAddr> = None;
        /// The TCP port. By default 13888, and 12888 on a ServiceCenter.
        boss_listen_port: Option<NonZeroU16> = None;
        /// The WebSocket port. By default 13889, and 12889 on a ServiceCenter.
        ws_port: Option<NonZeroU16> = None;
        /// The engineers' TCP port of a standalone server.
        service_listen_port: NonZeroU16 = NonZeroU16::new(12888).unwrap();
        /// The engineers' WebSocket port of a standalone server.
        service_ws_port: NonZeroU16 = NonZeroU16::new(12889).unwrap();
        /// A connection silent for this long is closed. By default 720000 for users and 75000 for engineers.
        heartbeat_timeout_ms: Option<NonZeroU32> = None;
        /// TCP keep-alive for all clients, as `"300,6,60"`: seconds idle, probes, seconds between probes.
        websocket_ka_string: Option<KeepAlive> = None;
        /// A WebSocket subprotocol to agree to. Clients need not offer it.
        ws_protocol_name: Option<String> = None;
        /// Take each client's address from a PROXY header, or on the WebSocket port from that or `X-Forwarded-For`.
        enable_proxy_protocol: bool = false;
        /// The networks whose word on a client's address is believed.
        trusted_proxies: Networks = Networks::loopback();
        /// A certificate and its chain, as PEM. With it, both client ports speak only TLS.
        tls_cert_file: Option<PathBuf> = None;
        /// Its private key, as PEM. By default it is in `tls_cert_file`.
        tls_key_file: Option<PathBuf> = None;
        /// The passphrase of that key.
        private_key_string: Option<Secret> = None;
    }
    "Browsers" {
        /// The sites whose pages may ask for a guest and open a WebSocket, as `["https://shop.example"]` or `["*"]`. With none, any page may log in with a token, and only Deskwire's own get a guest.
        allowed_origins: Vec<Origin> = Vec::new();
        /// Give visitors an account of their own, with no backend. By default on for a standalone server in `support` mode, and otherwise off.
        guest_login: Option<bool> = None;
        /// A guest who has not logged in for this long is removed. Their history stays.
        guest_ttl_ms: NonZeroU64 = NonZeroU64::new(30 * 24 * 3600 * 1000).unwrap();
        /// A standalone server that listens on loopback, without `enable_proxy_protocol`, makes the engineer `demo` at each start, and prints a link that signs in as it for a day.
        demo_engineer: bool = true;
    }
    "Admin port" {
        /// The address of `/healthz`, `/readyz`, `/metrics` and `/v1`.
        admin_ip: IpAddr = Ipv4Addr::LOCALHOST.into();
        /// By default `ws_port` + 1; 10890 on the router and 11890 on the heartbeat monitor.
        admin_port: Option<NonZeroU16> = None;
        /// At least 24 characters, 8 of them different. Without it there is no `/v1`; a standalone server makes one.
        api_key: Option<ApiKey> = None;
    }
    "NATS" {
        /// One address, or several of one NATS cluster with commas between them. It may have a percent-encoded `user:password@` or `token@`. `tls://` demands TLS.
        nats_url: NatsUrl = NatsUrl::known("nats://127.0.0.1:4222");
        /// Wins over a user or a token in `nats_url`.
        nats_user: Option<String> = None;
        /// The password of `nats_user`.
        nats_password: Option<Secret> = None;
    }
    "Redis" {
        /// Such as `redis://user:password@host:6379/0`. Wins over `redis_ip`, `redis_port` and `redis_pwd`.
        redis_url: Option<RedisUrl> = None;
        /// An address or a host name.
        redis_ip: String = "127.0.0.1".into();
        /// Redis's port.
        redis_port: NonZeroU16 = NonZeroU16::new(6379).unwrap();
        /// Redis's password.
        redis_pwd: Option<Secret> = None;
        /// Sentinels to ask for the primary, as `redis://host:26379` with commas between them. The keys above then give only the primary's password, database and use of TLS.
        redis_sentinels: Option<RedisUrls> = None;
        /// The name under which the Sentinels monitor it.
        redis_sentinel_name: String = "mymaster".into();
        /// A receipt, like every other reply, waits until this many replicas have the write. With fewer, requests get `unavailable`.
        redis_replicas: u8 = 0;
        /// Milliseconds that one attempt to connect may take.
        redis_timeout: NonZeroU32 = NonZeroU32::new(2000).unwrap();
    }
    "SQL, for the ServiceCenter" {
        /// `mysql://user:password@host/database` or `sqlite://file`. Wins over the five keys below. A standalone server needs neither. Its query sets up TLS.
        db_url: Option<DatabaseUrl> = None;
        /// A MySQL or MariaDB server.
        db_host: Option<String> = None;
        /// Its port.
        db_port: NonZeroU16 = NonZeroU16::new(3306).unwrap();
        /// Needs to create tables and to read and write them. By default `root`.
        db_user: Option<String> = None;
        /// The password of `db_user`.
        db_password: Option<Secret> = None;
        /// The database, which must exist.
        db_name: Option<String> = None;
        /// The table of the engineer log: letters, digits and `_`, at most 48.
        db_table_name: TableName = TableName::known("engineer_log");
        /// Seconds between pings that keep the connection open.
        db_keepalive_interval: NonZeroU32 = NonZeroU32::new(600).unwrap();
    }
    "Webhooks" {
        /// Gets each message once for each of the recipient's devices that has a push id.
        push_server_url: Option<HttpUrl> = None;
        /// Push to connected devices too.
        force_push: bool = true;
        /// Do not keep a message once its push has succeeded, unless the recipient has had a session since the send.
        push_replaces_offline: bool = false;
        /// Gets each change of an engineer's status.
        public_user_state_push_url: Option<HttpUrl> = None;
        /// Gets each message and each change of a ticket.
        event_webhook_url: Option<HttpUrl> = None;
        /// Signs posts as Standard Webhooks: `whsec_` and the base64 of at least 24 bytes.
        webhook_secret: Option<WebhookSecret> = None;
    }
    "UDP heartbeats" {
        /// Where the monitor listens, on `listen_ip`.
        heartbeat_port: NonZeroU16 = NonZeroU16::new(deskwire_heartbeat::DEFAULT_PORT).unwrap();
        /// Hosts to expect, as `[{"id": "printer", "port": 43211}]`. A port that has any ignores other hosts.
        heartbeat_hosts: Vec<HeartbeatHost> = Vec::new();
        /// The monitor's `host:port` as clients reach it. Without it they use port 43210 of the host that they connected to.
        heartbeat_address: Option<HostAndPort> = None;
        /// Silence after which the monitor reports a source lost.
        heartbeat_lost_ms: NonZeroU32 = NonZeroU32::new(3000).unwrap();
        /// Silence after which it reports it dead.
        heartbeat_dead_ms: NonZeroU32 = NonZeroU32::new(5000).unwrap();
        /// Sessions and unregistered hosts that the monitor follows. Beyond it, a newcomer is refused.
        heartbeat_max_sources: usize = 250_000;
    }
    "Messages" {
        /// Sends a second for each session, in bursts of twice that; signals have as many again. 0 lifts this and the limit on other requests.
        send_rate_limit: u32 = 100;
        /// Messages that may wait for one account. Beyond it, senders get `mailbox_full`.
        mailbox_limit: NonZeroU32 = NonZeroU32::new(10_000).unwrap();
        /// The same, in bytes.
        mailbox_bytes: NonZeroU64 = NonZeroU64::new(16 * 1024 * 1024).unwrap();
        /// Note forwards and pushes in the store, for `deskwire msg-record`.
        msg_record: bool = false;
    }
    "Support desk" {
        /// Open tickets at which an engineer is assigned no more.
        engineer_capacity: NonZeroU32 = NonZeroU32::new(5).unwrap();
        /// An engineer who is offline for this long loses their tickets to the head of the queue.
        ticket_grace_ms: u32 = 60_000;
        /// An assigned ticket with no message for this long is closed. 0 is never.
        ticket_idle_ms: u32 = 1_800_000;
        /// Users may write to an engineer by name, and not only to their ticket.
        direct_messages: bool = true;
        /// Keep every message in SQL.
        history: bool = true;
        /// Messages, attachments and closed tickets older than this are deleted. 0 is never.
        history_retention_days: u16 = 0;
    }
    "Attachments" {
        /// A folder that all centers share, or `s3://bucket/prefix` with the usual `AWS_*` variables. By default `attachments` in `data_dir`.
        attachment_store: Option<String> = None;
        /// The largest file, in bytes. 0 turns attachments off.
        attachment_bytes: u64 = 25 * 1024 * 1024;
        /// The most that the files of one user's conversation may add up to, in bytes.
        attachment_quota_bytes: u64 = 500 * 1024 * 1024;
        /// The WebSocket port as clients reach it, if a proxy changes it. Those on TCP fetch their files there.
        public_ws_port: Option<NonZeroU16> = None;
    }
}

/// Accepted so that one file serves every release and CooCare too. Those that are set are named once in the log.
pub const WITHOUT_EFFECT: &[&str] = &[
    "message_router_server",
    "rpc_timeout_ms",
    "service_center_server",
    "service_center_server_port",
    "timing_wheel_granularity",
    "user_buckets",
    "ws_options",
];
