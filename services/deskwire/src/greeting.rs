//! What a standalone server prints once it is ready: where it listens, and how to try it.

use std::io::Write;
use std::net::SocketAddr;

use deskwire_admin::Admin;
use deskwire_gateway::GatewaySettings;

use crate::cli::Role;
use crate::settings::{Settings, reachable};

/// `sign_in` is the fragment of the console's link.
pub fn print(admin: &Admin, settings: &Settings, sign_in: Option<String>) {
    let users = admin.gateways[0].settings();
    let engineers = admin.gateways.get(1).map(|gateway| gateway.settings());
    let greeting = Greeting { settings, users, engineers, sign_in };
    // A closed standard output is no reason to stop serving.
    let _ = std::io::stdout().write_all((greeting.addresses() + &greeting.ways_to_try()).as_bytes());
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
