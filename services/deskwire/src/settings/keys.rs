//! Every setting: its name, type, default and meaning. `docs/settings.md` is made from this file.

use std::net::{IpAddr, Ipv4Addr};
use std::num::{NonZeroU16, NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use super::values::{ApiKey, LogLevel, Mode, Name, NatsUrl, RedisUrl, Secret};

settings! {
    "The node" {
        /// Unique in the region: letters, digits, `-` and `_`, at most 64. By default the role and the host name.
        server_id: Option<Name> = None;
        /// Regions that share a NATS see nothing of each other. Each needs its own Redis and SQL.
        region: Name = Name::known("default");
        /// `support`: users talk to engineers only. `im`: there is no ServiceCenter, and users talk to each other.
        mode: Mode = Mode::Support;
        /// Where a standalone server keeps its data and its API key.
        data_dir: PathBuf = "deskwire-data".into();
        /// How long a node may take to finish its work and exit.
        drain_timeout_ms: NonZeroU32 = NonZeroU32::new(8000).unwrap();
        /// 0 debug, 1 info, 2 warnings and errors.
        console_log_level: LogLevel = LogLevel::Info;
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
        /// One address, or several of one NATS cluster with commas between them.
        nats_url: NatsUrl = NatsUrl::known("nats://127.0.0.1:4222");
        /// Wins over a user in `nats_url`.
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
        /// Milliseconds that one attempt to connect may take.
        redis_timeout: NonZeroU32 = NonZeroU32::new(2000).unwrap();
    }
    "Messages" {
        /// Sends a second for each session, in bursts of twice that; signals have as many again. 0 is no limit.
        send_rate_limit: u32 = 100;
        /// Messages that may wait for one account. Beyond it, senders get `mailbox_full`.
        mailbox_limit: NonZeroU32 = NonZeroU32::new(10_000).unwrap();
        /// The same, in bytes.
        mailbox_bytes: NonZeroU64 = NonZeroU64::new(16 * 1024 * 1024).unwrap();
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
    "direct_messages",
    "engineer_capacity",
    "event_webhook_url",
    "history",
    "history_retention_days",
    "ticket_grace_ms",
    "ticket_idle_ms",
    "heartbeat_port",
    "db_url",
];
