//! What can be measured. Each scenario starts servers of its own.

mod conversation;
mod heartbeat;
mod idle;

use deskwire_e2e::Wire;

use crate::Load;
use crate::servers::Servers;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Scenario {
    /// Messages a second in the conversation loop, as protobuf on TCP
    ConversationTcp,
    /// The same as JSON on WebSocket
    ConversationWs,
    /// Logins a second and memory per idle connection, on TCP
    IdleTcp,
    /// The same on WebSocket
    IdleWs,
    /// The heartbeat monitor, with sources that beat once a second
    Heartbeat,
}

impl Scenario {
    pub async fn run(self, load: &Load, server_core: usize) -> anyhow::Result<()> {
        let servers = || Servers::start(server_core);
        match self {
            Self::Heartbeat => heartbeat::run(server_core, load).await,
            Self::ConversationTcp => conversation::run(&servers().await, load, Wire::Tcp).await,
            Self::ConversationWs => conversation::run(&servers().await, load, Wire::WebSocketJson).await,
            Self::IdleTcp => idle::run(&servers().await, load, Wire::Tcp).await,
            Self::IdleWs => idle::run(&servers().await, load, Wire::WebSocketJson).await,
        }
    }
}
