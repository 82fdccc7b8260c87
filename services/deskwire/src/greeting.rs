//! What a standalone server prints once it is ready: where it listens, and how to try it.

use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use deskwire_admin::Admin;
use deskwire_gateway::GatewaySettings;
use deskwire_schemas::DeviceClass;
use deskwire_store::steps::account::IssueToken;
use sha2::{Digest, Sha256};

use crate::cli::Role;
use crate::commands::api::reachable;
use crate::settings::Settings;

const DEMO_UID: &str = "demo";
const DEMO_TOKEN_MS: u64 = 24 * 3600 * 1000;

pub async fn greet_when_ready(admin: Admin, settings: Settings) {
    while !admin.is_ready() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let users = admin.gateways[0].settings();
    let engineers = admin.gateways.get(1).map(|gateway| gateway.settings());
    let sign_in = if engineers.is_some() { demo_sign_in(&admin, &settings).await } else { None };
    let greeting = Greeting { settings: &settings, users, engineers, sign_in };
    // A closed standard output is no reason to stop serving.
    let _ = std::io::stdout().write_all((greeting.addresses() + &greeting.ways_to_try()).as_bytes());
}

/// The fragment that signs the console in. The token is the same at each start, so an open console survives a restart.
async fn demo_sign_in(admin: &Admin, settings: &Settings) -> Option<String> {
    let is_private = settings.listen_address(Role::Standalone, 0).ip().is_loopback() && !settings.enable_proxy_protocol;
    let key = admin.api_key.as_ref().filter(|_| settings.demo_engineer && is_private)?;
    let token = hex::encode(&Sha256::digest(format!("{DEMO_UID} {key}"))[..16]);
    let step = IssueToken {
        uid: DEMO_UID,
        role: deskwire_store::Role::Engineer,
        classes: &[DeviceClass::Desktop],
        token: &token,
        ttl_ms: DEMO_TOKEN_MS,
        profile: &Default::default(),
        queues: &[],
    };
    admin.gateways[0].store().run(&step).await.ok().map(|()| format!("#uid={DEMO_UID}&token={token}"))
}

struct Greeting<'a> {
    settings: &'a Settings,
    users: &'a GatewaySettings,
    /// There are none in `im` mode.
    engineers: Option<&'a GatewaySettings>,
    sign_in: Option<String>,
}

impl Greeting<'_> {
    fn addresses(&self) -> String {
        let (settings, [tcp, ws, _]) = (self.settings, self.schemes());
        let ports = |center: &GatewaySettings| format!("{tcp}://{}  {ws}://{}", center.tcp_address, center.ws_address);
        let mut text = format!("\nDeskwire is running, with its data in {}.\n\n", settings.data_dir.display());
        text += &format!("  users      {}\n", ports(self.users));
        text.extend(self.engineers.map(|engineers| format!("  engineers  {}\n", ports(engineers))));
        text += &format!(
            "  heartbeats udp://{}\n",
            settings.listen_address(Role::Standalone, settings.heartbeat_port.get())
        );
        text += &format!("  HTTP API   http://{}", settings.admin_address(Role::Standalone));
        if settings.api_key.is_none() {
            text += &format!("  (its key is in {})", settings.api_key_file().display());
        }
        text + "\n\n"
    }

    fn ways_to_try(&self) -> String {
        let (program, [tcp, _, http]) = (std::env::args().next().unwrap_or_default(), self.schemes());
        let chat = |uid: &str, flags: &str, more: &str, address: SocketAddr| {
            let server = format!("--server {tcp}://{}", reachable(address));
            format!("  {program} chat {uid}{flags}{more} {server} --token \"$({program} token {uid}{flags})\"\n")
        };
        let users = self.users.tcp_address;
        let Some(engineers) = self.engineers else {
            let (alice, bob) = (chat("alice", "", " --to bob", users), chat("bob", "", " --to alice", users));
            return format!(
                "To try it, run each of these in a terminal of its own, in this directory:\n\n{alice}{bob}\n"
            );
        };
        let mut text = "To try it, open these two links:\n\n".to_owned();
        text += &format!("  as a customer   {http}://{}/demo\n", reachable(self.users.ws_address));
        let sign_in = self.sign_in.as_deref().unwrap_or_default();
        text += &format!("  as an engineer  {http}://{}/{sign_in}\n\n", reachable(engineers.ws_address));
        text += "Or run each of these in a terminal of its own, in this directory:\n\n";
        text + &chat("alice", " --engineer", "", engineers.tcp_address) + &chat("bob", "", "", users) + "\n"
    }

    fn schemes(&self) -> [&'static str; 3] {
        if self.users.tls.is_some() { ["tls", "wss", "https"] } else { ["tcp", "ws", "http"] }
    }
}
