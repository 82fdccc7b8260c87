//! What the settings mean for one role: the defaults that depend on it, and each library's own settings.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use deskwire_bus::NatsSettings;
use deskwire_gateway::GatewaySettings;
use deskwire_store::{RedisSettings, Rules};
use redis::IntoConnectionInfo;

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
        Ok(())
    }

    pub fn server_id(&self, role: Role) -> String {
        self.server_id.as_deref().map(str::to_owned).unwrap_or_else(|| {
            let name = format!("{role}-{}", gethostname::gethostname().to_string_lossy());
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
            _ => self.client_ports(role).1 + 1,
        };
        SocketAddr::new(self.admin_ip, self.admin_port.map_or_else(default, u16::from))
    }

    pub fn api_key_file(&self) -> PathBuf {
        self.data_dir.join("api-key")
    }

    pub fn user_gateway(&self, role: Role) -> GatewaySettings {
        self.gateway(role, self.client_ports(role), Duration::from_secs(720))
    }

    /// Its idle timeout is short, so that no customer is left writing to a laptop that has gone to sleep.
    pub fn engineer_gateway(&self, role: Role) -> GatewaySettings {
        let ports = match role {
            Role::Standalone => (self.service_listen_port.get(), self.service_ws_port.get()),
            _ => self.client_ports(role),
        };
        self.gateway(role, ports, Duration::from_secs(75))
    }

    fn gateway(&self, role: Role, (tcp, websocket): (u16, u16), idle_timeout: Duration) -> GatewaySettings {
        GatewaySettings {
            tcp_address: self.listen_address(role, tcp),
            ws_address: self.listen_address(role, websocket),
            idle_timeout: self.heartbeat_timeout_ms.map_or(idle_timeout, milliseconds),
            send_rate_limit: NonZeroU32::new(self.send_rate_limit),
            drain_timeout: milliseconds(self.drain_timeout_ms),
        }
    }

    pub fn rules(&self) -> Rules {
        Rules {
            users_may_talk: self.mode == Mode::Im,
            mailbox_limit: self.mailbox_limit.get(),
            mailbox_bytes: self.mailbox_bytes.get(),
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
        Ok(RedisSettings { address, connect_timeout: milliseconds(self.redis_timeout) })
    }
}

fn milliseconds(count: NonZeroU32) -> Duration {
    Duration::from_millis(count.get().into())
}
