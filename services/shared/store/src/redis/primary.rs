//! Which Redis to use: the one in the settings, or the primary that the Sentinels name.

use std::time::Duration;

use redis::sentinel::{Sentinel, SentinelNodeConnectionInfo};
use redis::{ConnectionAddr, ConnectionInfo, RedisResult, TlsMode};

use super::RedisSettings;

const WATCH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Sentinels {
    pub addresses: Vec<ConnectionInfo>,
    /// The name under which they monitor the primary.
    pub name: String,
}

pub struct Primary {
    address: ConnectionInfo,
    sentinel: Option<(Sentinel, String)>,
}

impl Primary {
    pub fn new(settings: &RedisSettings) -> RedisResult<Self> {
        let build = |Sentinels { addresses, name }| Sentinel::build(addresses).map(|sentinel| (sentinel, name));
        Ok(Self { address: settings.address.clone(), sentinel: settings.sentinels.clone().map(build).transpose()? })
    }

    pub async fn find(&mut self) -> RedisResult<ConnectionInfo> {
        let Some((sentinel, name)) = &mut self.sentinel else { return Ok(self.address.clone()) };
        let mut login =
            SentinelNodeConnectionInfo::default().set_redis_connection_info(self.address.redis_settings().clone());
        if let ConnectionAddr::TcpTls { .. } = self.address.addr() {
            login = login.set_tls_mode(TlsMode::Secure);
        }
        Ok(sentinel.async_master_for(name, Some(&login)).await?.get_connection_info().clone())
    }

    /// Ends when another server is the primary. The old one takes writes, and loses them, until it is told.
    pub async fn moved_from(mut self, old: ConnectionAddr) {
        while self.sentinel.is_some() {
            tokio::time::sleep(WATCH_INTERVAL).await;
            if self.find().await.is_ok_and(|primary| *primary.addr() != old) {
                return;
            }
        }
        std::future::pending().await
    }
}
