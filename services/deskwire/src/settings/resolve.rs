//! What the settings mean for one role: the defaults that depend on it, and each library's own settings.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use deskwire_bus::NatsSettings;
use deskwire_gateway::{AttachmentSettings, Files, GatewaySettings, GuestSettings, Origins, Tls, TlsFiles};
use deskwire_heartbeat::Timing;
use deskwire_outbox::{EngineerStates, Events, Pushes, Webhook};
use deskwire_service_center::{DatabaseAddress, Destinations, Policy, RecordSettings};
use deskwire_store::{PushTo, RedisSettings, Rules, Sentinels};
use redis::IntoConnectionInfo;

use super::values::{parse_keepalive, parse_redis_urls};
use super::{Mode, Settings};
use crate::cli::Role;

impl Settings {
    /// What no single key can tell.
    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!(self.nats_user.is_some() || self.nats_password.is_none(), "`nats_password` needs `nats_user`");
        ensure!(
            self.admin_port.is_some() || self.ws_port != Some(NonZeroU16::MAX),
            "`ws_port` 65535 needs `admin_port`"
        );
        ensure!(self.tls_cert_file.is_some() || self.tls_key_file.is_none(), "`tls_key_file` needs `tls_cert_file`");
        ensure!(
            self.heartbeat_lost_ms < self.heartbeat_dead_ms,
            "`heartbeat_lost_ms` must be below `heartbeat_dead_ms`"
        );
        ensure!(
            self.mode == Mode::Support || self.event_webhook_url.is_none(),
            "`event_webhook_url` needs a ServiceCenter, and there is none when `mode` is \"im\""
        );
        Ok(())
    }

    pub fn threads(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let counts = [self.max_conn_thread_count, self.max_task_thread_count, self.max_websocket_thread_count];
        counts.into_iter().flatten().max().map_or(cores, |count| cores.min(count.get().into()))
    }

    pub fn server_id(&self, role: Role) -> String {
        self.server_id.as_deref().map(str::to_owned).unwrap_or_else(|| {
            let name = format!("{role}-{}", sysinfo::System::host_name().unwrap_or_default());
            name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(64).collect()
        })
    }

    pub fn listen_address(&self, role: Role, port: u16) -> SocketAddr {
        let default = if role == Role::Standalone { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        SocketAddr::new(self.listen_ip.unwrap_or(default.into()), port)
    }

    /// The TCP and WebSocket ports. A standalone server has its users on these.
    pub fn client_ports(&self, role: Role) -> (u16, u16) {
        let (tcp, websocket) = if role == Role::ServiceCenter { (12888, 12889) } else { (13888, 13889) };
        (self.boss_listen_port.map_or(tcp, u16::from), self.ws_port.map_or(websocket, u16::from))
    }

    pub fn admin_address(&self, role: Role) -> SocketAddr {
        let default = || match role {
            Role::MessageRouter => 10890,
            Role::Heartbeat => 11890,
            _ => self.client_ports(role).1 + 1,
        };
        SocketAddr::new(self.admin_ip, self.admin_port.map_or_else(default, u16::from))
    }

    pub fn api_key_file(&self) -> PathBuf {
        self.data_dir.join("api-key")
    }

    pub fn user_gateway(&self, role: Role, tls: Option<Tls>) -> anyhow::Result<GatewaySettings> {
        let gateway = self.gateway(role, self.client_ports(role), Duration::from_secs(720), tls)?;
        Ok(GatewaySettings { pages: deskwire_web::for_users(), ..gateway })
    }

    /// Its idle timeout is short, so that no customer is left writing to a laptop that has gone to sleep.
    pub fn engineer_gateway(&self, role: Role, tls: Option<Tls>) -> anyhow::Result<GatewaySettings> {
        let ports = match role {
            Role::Standalone => (self.service_listen_port.get(), self.service_ws_port.get()),
            _ => self.client_ports(role),
        };
        let gateway = self.gateway(role, ports, Duration::from_secs(75), tls)?;
        Ok(GatewaySettings { pages: deskwire_web::for_engineers(), ..gateway })
    }

    fn gateway(
        &self,
        role: Role,
        (tcp, websocket): (u16, u16),
        idle_timeout: Duration,
        tls: Option<Tls>,
    ) -> anyhow::Result<GatewaySettings> {
        Ok(GatewaySettings {
            tcp_address: self.listen_address(role, tcp),
            ws_address: self.listen_address(role, websocket),
            idle_timeout: self.heartbeat_timeout_ms.map_or(idle_timeout, milliseconds),
            send_rate_limit: NonZeroU32::new(self.send_rate_limit),
            drain_timeout: milliseconds(self.drain_timeout_ms),
            tls,
            behind_proxy: self.enable_proxy_protocol,
            trusted_proxies: self.trusted_proxies.0.clone(),
            tcp_keepalive: self.websocket_ka_string.as_deref().and_then(parse_keepalive).flatten(),
            ws_protocol: self.ws_protocol_name.clone(),
            heartbeat_address: self.heartbeat_address(role).unwrap_or_default(),
            attachments: AttachmentSettings {
                files: self.files().context("cannot use `attachment_store`")?,
                largest: self.attachment_bytes,
                quota: self.attachment_quota_bytes,
                retention: self.retention(),
                public_port: self.public_ws_port.map_or(websocket, u16::from),
            },
            guests: GuestSettings {
                are_admitted: self.guest_login.unwrap_or(role == Role::Standalone && self.mode == Mode::Support),
                life: Duration::from_millis(self.guest_ttl_ms.get()),
            },
            origins: Origins(self.allowed_origins.iter().map(|origin| origin.to_string()).collect()),
            pages: Default::default(),
        })
    }

    fn files(&self) -> anyhow::Result<Files> {
        match self.attachment_store.as_deref() {
            Some(url) if url.starts_with("s3://") => Files::in_bucket(url),
            Some(url) if url.contains("://") => bail!("expected a folder or s3://bucket/prefix"),
            Some(folder) => Files::in_folder(folder.as_ref()),
            None => Files::in_folder(&self.data_dir.join("attachments")),
        }
    }

    fn retention(&self) -> Option<Duration> {
        (self.history_retention_days > 0).then(|| Duration::from_hours(24 * u64::from(self.history_retention_days)))
    }

    pub fn policy(&self) -> Policy {
        Policy {
            capacity: self.engineer_capacity.get() as usize,
            grace: Duration::from_millis(self.ticket_grace_ms.into()),
            idle: NonZeroU32::new(self.ticket_idle_ms).map(milliseconds),
        }
    }

    /// A standalone server knows where its own monitor is, unless that listens on every address.
    fn heartbeat_address(&self, role: Role) -> Option<String> {
        let own = self.listen_address(role, self.heartbeat_port.get());
        let own = (role == Role::Standalone && !own.ip().is_unspecified()).then(|| own.to_string());
        self.heartbeat_address.as_deref().map(str::to_owned).or(own)
    }

    pub fn monitor(&self, role: Role) -> deskwire_heartbeat::Settings {
        deskwire_heartbeat::Settings {
            ip: self.listen_address(role, 0).ip(),
            timing: Timing {
                lost_after: milliseconds(self.heartbeat_lost_ms),
                dead_after: milliseconds(self.heartbeat_dead_ms),
            },
            max_unregistered: self.heartbeat_max_sources,
            ..Default::default()
        }
    }

    pub fn tls(&self) -> anyhow::Result<Option<Tls>> {
        let Some(cert) = self.tls_cert_file.clone() else { return Ok(None) };
        let key = self.tls_key_file.clone().unwrap_or_else(|| cert.clone());
        Tls::load(TlsFiles { cert, key, passphrase: self.private_key_string.as_deref().map(str::to_owned) }).map(Some)
    }

    pub fn pushes(&self) -> anyhow::Result<Option<Pushes>> {
        let webhook = self.webhook(self.push_server_url.as_deref())?;
        Ok(webhook.map(|webhook| Pushes { webhook, replaces_offline: self.push_replaces_offline }))
    }

    pub fn records(&self, role: Role) -> anyhow::Result<RecordSettings> {
        ensure!(self.mode != Mode::Im, "there is no ServiceCenter when `mode` is \"im\"");
        let address = match (&self.db_url, &self.db_host, &self.db_name) {
            (Some(url), ..) => url.parse()?,
            (None, Some(host), Some(name)) => DatabaseAddress::mysql(
                host,
                self.db_port.get(),
                self.db_user.as_deref(),
                self.db_password.as_deref(),
                name,
            ),
            (None, None, None) if role == Role::Standalone => {
                DatabaseAddress::sqlite(&self.data_dir.join("records.db"))
            }
            _ => bail!("the history and the engineer log need a database: set `db_url`, or `db_host` and `db_name`"),
        };
        let keepalive = Duration::from_secs(self.db_keepalive_interval.get().into());
        let table = self.db_table_name.to_string();
        Ok(RecordSettings { address, table, keepalive, history: self.history, retention: self.retention() })
    }

    pub fn destinations(&self, role: Role) -> anyhow::Result<Destinations> {
        Ok(Destinations {
            events: self.webhook(self.event_webhook_url.as_deref())?.map(Events::new),
            states: self.webhook(self.public_user_state_push_url.as_deref())?.map(EngineerStates),
            // A standalone server's UserCenter already does them.
            pushes: if role == Role::Standalone { None } else { self.pushes()? },
        })
    }

    fn webhook(&self, url: Option<&str>) -> anyhow::Result<Option<Webhook>> {
        url.map(|url| Webhook::new(url, self.webhook_secret.as_deref())).transpose()
    }

    pub fn rules(&self) -> Rules {
        Rules {
            users_may_talk: self.mode == Mode::Im,
            mailbox_limit: self.mailbox_limit.get(),
            mailbox_bytes: self.mailbox_bytes.get(),
            push_to: match self.push_server_url {
                None => PushTo::None,
                Some(_) if self.force_push => PushTo::All,
                Some(_) => PushTo::Absent,
            },
            announces_engineers: self.public_user_state_push_url.is_some(),
            msg_record: self.msg_record,
            direct_messages: self.direct_messages,
            history: self.history && self.mode == Mode::Support,
            events: self.event_webhook_url.is_some(),
        }
    }

    pub fn nats(&self, role: Role) -> NatsSettings {
        let password = self.nats_password.as_deref().unwrap_or_default();
        NatsSettings {
            url: self.nats_url.to_string(),
            credentials: self.nats_user.clone().map(|user| (user, password.into())),
            client_name: self.server_id(role),
        }
    }

    pub fn redis(&self) -> anyhow::Result<RedisSettings> {
        let mut address = match &self.redis_url {
            Some(url) => (**url).into_connection_info()?,
            None => (&*self.redis_ip, self.redis_port.get()).into_connection_info()?,
        };
        if let (None, Some(password)) = (&self.redis_url, &self.redis_pwd) {
            let login = address.redis_settings().clone().set_password(&**password);
            address = address.set_redis_settings(login);
        }
        let sentinels = self.redis_sentinels.as_deref().map(parse_redis_urls).transpose()?;
        Ok(RedisSettings {
            address,
            sentinels: sentinels.map(|addresses| Sentinels { addresses, name: self.redis_sentinel_name.clone() }),
            replicas: self.redis_replicas,
            connect_timeout: milliseconds(self.redis_timeout),
        })
    }
}

/// Where to connect to something that listens at `address`.
pub fn reachable(address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, address.port()).into(),
        _ => address,
    }
}

pub fn milliseconds(count: NonZeroU32) -> Duration {
    Duration::from_millis(count.get().into())
}
