//! Watches a host that beats for two seconds and then stops: `cargo run -p deskwire-heartbeat --example watch`.

use std::net::Ipv4Addr;
use std::time::Duration;

use deskwire_heartbeat::{EventKind, Monitor, Sender, Settings};

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let mut monitor = Monitor::new(Settings { ip: Ipv4Addr::LOCALHOST.into(), ..Settings::default() });
    let port = monitor.hosts().add("printer", 0)?;

    let sender = Sender::connect(&format!("127.0.0.1:{port}"), "printer").await?;
    tokio::spawn(tokio::time::timeout(Duration::from_secs(2), sender.run()));

    loop {
        let (source, event) = monitor.next().await;
        println!("{source}: {}, {:.2?} after its previous beat", event.kind.as_str(), event.since_previous);
        if event.kind == EventKind::Dead {
            return Ok(());
        }
    }
}
