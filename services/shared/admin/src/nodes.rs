//! The nodes of the region: the centers by their leases, and the router by its announcements.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deskwire_bus::{Bus, subjects};
use deskwire_liveness::Timing;
use deskwire_schemas::v1::{Node, NodeRole, Nodes, PeerState};
use deskwire_store::Role;
use deskwire_store::steps::node::Center;
use futures_util::StreamExt;
use parking_lot::Mutex;

/// The router announces every 5 s.
const ROUTER_SILENCE: Duration = Duration::from_secs(7);

/// The router that was last heard, and when.
#[derive(Clone, Default)]
pub struct RouterWatch(Arc<Mutex<Option<(String, Instant)>>>);

impl RouterWatch {
    pub async fn listen(self, bus: Bus) {
        let mut announcements = bus.subscribe(&subjects::peers()).await;
        while let Some(announcement) = announcements.next().await {
            *self.0.lock() = Some((announcement.router, Instant::now()));
        }
    }

    pub fn nodes(&self, centers: Vec<Center>) -> Nodes {
        let center = |Center { server_id, role, since_renewal, sessions }| Node {
            server_id,
            role: if role == Role::User { NodeRole::UserCenter } else { NodeRole::ServiceCenter }.into(),
            state: if since_renewal < Timing::default().lost_after { PeerState::Up } else { PeerState::Lost }.into(),
            connections: sessions,
        };
        let router =
            self.0.lock().clone().filter(|(_, heard)| heard.elapsed() < ROUTER_SILENCE).map(|(server_id, _)| Node {
                server_id,
                role: NodeRole::MessageRouter.into(),
                state: PeerState::Up.into(),
                connections: 0,
            });
        let mut nodes: Vec<_> = centers.into_iter().map(center).chain(router).collect();
        nodes.sort_by(|a, b| (a.role, &a.server_id).cmp(&(b.role, &b.server_id)));
        Nodes { nodes }
    }
}
