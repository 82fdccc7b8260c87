//! The one node that a test bears down on.

use deskwire_e2e::{Center, Client, Connection, Infra, Node, Role, Wire};
use deskwire_schemas::v1::Error;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::sync::{Mutex, MutexGuard};

/// Waits until no other test is running.
pub async fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::const_new(());
    let files = rlimit::increase_nofile_limit(u64::MAX).unwrap();
    assert!(files >= 17_000, "these tests open 17,000 files, and the hard limit is {files}");
    TURN.lock().await
}

/// A UserCenter in `im` mode, so that every client is on the same node.
pub struct Scene {
    pub node: Node,
    pub center: Center,
    pub infra: Infra,
    _turn: MutexGuard<'static, ()>,
}

impl Scene {
    pub async fn prepare(settings: Value) -> Self {
        let (turn, infra) = (turn().await, Infra::start().await);
        let mut node = infra.node(Role::UserCenter, "uc", settings);
        // Memory follows the number of threads, so the caps hold on any machine.
        node.configure(json!({ "mode": "im", "max_task_thread_count": 2 }));
        Self { center: node.center(), node, infra, _turn: turn }
    }

    pub async fn start(settings: Value) -> Self {
        let mut scene = Self::prepare(settings).await;
        scene.node.start().await;
        scene
    }

    /// Makes this many accounts, and gives each uid with its token.
    pub async fn accounts(&self, count: usize) -> Vec<(String, String)> {
        let uids: Vec<_> = (0..count).map(|number| format!("C{number}")).collect();
        let tokens = self.center.accounts.tokens(&uids, false).await;
        uids.into_iter().zip(tokens).collect()
    }

    #[track_caller]
    pub fn assert_coped_within_mib(&self, cap: u64) {
        assert_memory_within_mib(&self.node, cap);
        assert!(!self.node.log().contains("rejoined the store"), "the node lost its lease");
    }
}

#[track_caller]
pub fn assert_memory_within_mib(node: &Node, cap: u64) {
    let peak = node.peak_mib();
    println!("the node's memory peaked at {peak} MiB");
    assert!(peak <= cap, "the cap is {cap} MiB");
}

pub async fn log_in_over(
    socket: TcpStream,
    wire: Wire,
    center: &Center,
    uid: &str,
    token: &str,
) -> Result<Client, Error> {
    let mut client = Client::new(Connection::over(socket, wire).await);
    let id = client.start(center.login(uid).token(token).request().await).await;
    client.welcomed(id).await.map(|()| client)
}
