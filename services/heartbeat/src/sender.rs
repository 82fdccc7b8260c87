//! The client's side.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use tokio::net::{UdpSocket, lookup_host};
use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::{BEAT_INTERVAL, check_identifier};

/// Extra beats at the start, so that one lost datagram does not leave a new client unknown for a whole interval.
const BURST: u32 = 2;
const LOOKUP_INTERVAL: Duration = Duration::from_secs(30);

pub struct Sender {
    address: String,
    identifier: String,
    interval: Duration,
    socket: UdpSocket,
    target: SocketAddr,
}

/// The MAC address of this machine's first network card, as `0A-1B-2C-3D-4E-5F`, for use as an identifier.
pub fn mac_address() -> io::Result<String> {
    let address = mac_address::get_mac_address().map_err(io::Error::other)?;
    let address =
        address.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "no network card has a MAC address"))?;
    Ok(address.to_string().replace(':', "-"))
}

impl Sender {
    /// `address` is `host:port`. Nothing is sent yet.
    pub async fn connect(address: &str, identifier: &str) -> io::Result<Self> {
        check_identifier(identifier)?;
        // A monitor listens on IPv4 unless it is told otherwise.
        let target = lookup_host(address).await?.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::NotFound)?;
        let socket = match target {
            SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).await?,
            SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)).await?,
        };
        Ok(Self { address: address.into(), identifier: identifier.into(), interval: BEAT_INTERVAL, socket, target })
    }

    /// A second by default, and at least a millisecond.
    pub fn interval(self, interval: Duration) -> Self {
        Self { interval: interval.max(Duration::from_millis(1)), ..self }
    }

    /// Beats until it is dropped, through any network fault, and follows a host name that moves.
    pub async fn run(mut self) {
        for _ in 0..BURST {
            self.beat().await;
            sleep(self.interval / 20).await;
        }
        let mut ticks = interval(self.interval);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            // Beating goes on during the lookup, which may take longer than a monitor waits.
            let moved = async {
                sleep(LOOKUP_INTERVAL).await;
                Self::connect(&self.address, &self.identifier).await
            };
            let beating = async {
                loop {
                    ticks.tick().await;
                    self.beat().await;
                }
            };
            if let Ok(moved) = tokio::select! { moved = moved => moved, never = beating => never } {
                self = moved.interval(self.interval);
            }
        }
    }

    /// One beat. Whether it arrives cannot be known, so there is no error.
    pub async fn beat(&self) {
        let _ = self.socket.send_to(self.identifier.as_bytes(), self.target).await;
    }
}
