//! The deployment under load: the smallest cluster in which every message is stored and crosses nodes.

use deskwire_e2e::{Infra, Node, Role, Sandbox};
use serde_json::json;

pub const USER_CENTER_ID: &str = "uc";

pub struct Servers {
    pub user_center: Node,
    pub service_center: Node,
    pub infra: Infra,
}

impl Servers {
    pub async fn start(core: usize) -> Self {
        let infra = Infra::start_in(Sandbox::pinned(core)).await;
        let settings = json!({ "send_rate_limit": 0 });
        let service_center = infra.node(Role::ServiceCenter, "sc", settings.clone()).started().await;
        let user_center = infra.node(Role::UserCenter, USER_CENTER_ID, settings).started().await;
        Self { user_center, service_center, infra }
    }

    /// The name and process id of everything on the servers' core.
    pub fn processes(&self) -> Vec<(&'static str, u32)> {
        vec![
            ("UserCenter", self.user_center.pid()),
            ("ServiceCenter", self.service_center.pid()),
            ("Redis", self.infra.redis_server.pid()),
            ("NATS", self.infra.nats_server.pid()),
        ]
    }
}
