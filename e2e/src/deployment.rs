//! The two ways to run Deskwire, and the view of them that lets one test serve both.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::sandbox::loopback;
use crate::{Accounts, Admin, Center, Infra, Node, Role, Sandbox};

/// What clients and backends see of a deployment. On standalone, `uc1` and `uc2` are the same center.
#[derive(Clone)]
pub struct Desk {
    pub uc1: Center,
    pub uc2: Center,
    pub sc: Center,
    pub admin: Admin,
    /// The admin port of each process that has clients.
    pub admins: Vec<Admin>,
}

impl Desk {
    /// `Admin::metric`, over all the centers.
    pub async fn metric(&self, name: &str, values: &[&str]) -> f64 {
        join_all(self.admins.iter().map(|admin| admin.metric(name, values))).await.into_iter().sum()
    }
}

/// A router, a ServiceCenter and two UserCenters. Each node's `server_id` is the name of its field.
pub struct Cluster {
    pub uc1: Node,
    pub uc2: Node,
    /// Not started in `im` mode.
    pub sc: Node,
    pub router: Node,
    pub infra: Infra,
    settings: Value,
}

impl Cluster {
    pub async fn start() -> Self {
        Self::start_with(json!({})).await
    }

    pub async fn start_with(settings: Value) -> Self {
        let mut cluster = Self::on(Infra::start().await, settings);
        cluster.launch().await;
        cluster
    }

    /// Prepares the nodes, which can be changed one by one before `launch`. Each gets `settings`.
    pub fn on(infra: Infra, settings: Value) -> Self {
        Self {
            router: infra.node(Role::MessageRouter, "router", settings.clone()),
            sc: infra.node(Role::ServiceCenter, "sc", settings.clone()),
            uc1: infra.node(Role::UserCenter, "uc1", settings.clone()),
            uc2: infra.node(Role::UserCenter, "uc2", settings.clone()),
            infra,
            settings,
        }
    }

    /// Starts the nodes, and waits until all are ready and the router has announced both UserCenters.
    pub async fn launch(&mut self) {
        let region = self.settings["region"].as_str().unwrap_or("default");
        let mut announcements = self.infra.bus().await.listen(&format!("deskwire.{region}.peers")).await;
        if self.settings["mode"] == "im" {
            self.router.start().await;
        } else {
            tokio::join!(self.router.start(), self.sc.start());
        }
        tokio::join!(self.uc1.start(), self.uc2.start());
        announcements.peers_up(&["uc1", "uc2"]).await;
    }

    pub fn desk(&self) -> Desk {
        let service_center = (self.settings["mode"] != "im").then_some(&self.sc);
        let admins = [&self.uc1, &self.uc2].into_iter().chain(service_center).map(Node::admin).collect();
        Desk { uc1: self.uc1.center(), uc2: self.uc2.center(), sc: self.sc.center(), admin: self.uc1.admin(), admins }
    }
}

/// Every role in one process, with the `server_id` `solo`, and no NATS or Redis anywhere.
pub struct Standalone {
    pub node: Node,
}

impl Standalone {
    pub async fn start() -> Self {
        Self::start_with(json!({})).await
    }

    pub async fn start_with(settings: Value) -> Self {
        let mut standalone = Self::on(&Sandbox::new(), settings);
        standalone.node.start().await;
        standalone
    }

    /// Prepares the node without starting it.
    pub fn on(sandbox: &Arc<Sandbox>, settings: Value) -> Self {
        let admin_port = sandbox.port();
        let accounts = Accounts::by_api(Admin::new(loopback(admin_port)));
        let mut node = Node::new(sandbox, Role::Standalone, "solo", accounts);
        node.configure(json!({ "admin_port": admin_port }));
        node.configure(settings);
        Self { node }
    }

    pub fn desk(&self) -> Desk {
        let sc = self.node.center_at("service_listen_port", "service_ws_port", true);
        Desk {
            uc1: self.node.center(),
            uc2: self.node.center(),
            sc,
            admin: self.node.admin(),
            admins: vec![self.node.admin()],
        }
    }
}

/// Turns `async fn name(desk: Desk, hook: Hook)` into the tests `name::cluster` and `name::standalone`.
/// The setting that is to hold the hook's URL comes first, and then any others.
#[macro_export]
macro_rules! with_hook_on_cluster_and_standalone {
    ($url_setting:literal, settings: $settings:tt, $($name:ident),+ $(,)?) => {$(
        mod $name {
            async fn prepare() -> (serde_json::Value, $crate::Hook) {
                let (mut settings, hook) = (serde_json::json!($settings), $crate::Hook::start().await);
                settings[$url_setting] = hook.url.clone().into();
                (settings, hook)
            }

            #[tokio::test]
            async fn cluster() {
                let (settings, hook) = prepare().await;
                let cluster = $crate::Cluster::start_with(settings).await;
                super::$name(cluster.desk(), hook).await;
            }

            #[tokio::test]
            async fn standalone() {
                let (settings, hook) = prepare().await;
                let standalone = $crate::Standalone::start_with(settings).await;
                super::$name(standalone.desk(), hook).await;
            }
        }
    )+};
}

/// Turns `async fn name(desk: Desk)` into the tests `name::cluster` and `name::standalone`.
/// Settings for every node may come first, as `settings: { "mode": "im" },`.
#[macro_export]
macro_rules! on_cluster_and_standalone {
    (settings: $settings:tt, $($name:ident),+ $(,)?) => {$(
        mod $name {
            #[tokio::test]
            async fn cluster() {
                let cluster = $crate::Cluster::start_with(serde_json::json!($settings)).await;
                super::$name(cluster.desk()).await;
            }

            #[tokio::test]
            async fn standalone() {
                let standalone = $crate::Standalone::start_with(serde_json::json!($settings)).await;
                super::$name(standalone.desk()).await;
            }
        }
    )+};
    ($($name:ident),+ $(,)?) => {
        $crate::on_cluster_and_standalone!(settings: {}, $($name),+);
    };
}
