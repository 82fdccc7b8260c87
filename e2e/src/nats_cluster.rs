//! Three NATS servers with routes to each other.

use std::sync::Arc;

use crate::sandbox::loopback;
use crate::{Process, Sandbox, binary};

pub struct NatsCluster {
    pub servers: [Process; 3],
    /// All three addresses, as `nats_url` takes them.
    pub url: String,
}

impl NatsCluster {
    /// Does not wait for them, since nodes retry.
    pub fn spawn(sandbox: &Arc<Sandbox>) -> Self {
        let [clients, routes] = [(); 2].map(|()| [(); 3].map(|()| sandbox.port()));
        let url = |port| format!("nats://{}", loopback(port));
        let servers = std::array::from_fn(|number| {
            let mut server = Process::new(sandbox, "nats", &binary::server("nats-server"));
            server.command.args(["--addr", "127.0.0.1", "--port", &clients[number].to_string()]);
            server.command.args(["--cluster_name", "e2e", "--cluster", &url(routes[number])]);
            server.command.args(["--routes", &routes.map(url).join(",")]);
            // Or nodes would find the other servers even without the setting.
            server.command.arg("--no_advertise");
            server.spawn();
            server
        });
        Self { servers, url: clients.map(url).join(",") }
    }
}
