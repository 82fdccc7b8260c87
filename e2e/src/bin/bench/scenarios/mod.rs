//! What can be measured. Each scenario starts servers of its own.

mod conversation;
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
}

impl Scenario {
    pub async fn run(self, load: &Load, server_core: usize) -> anyhow::Result<()> {
        let servers = Servers::start(server_core).await;
        match self {
            Self::ConversationTcp => conversation::run(&servers, load, Wire::Tcp).await,
            Self::ConversationWs => conversation::run(&servers, load, Wire::WebSocketJson).await,
            Self::IdleTcp => idle::run(&servers, load, Wire::Tcp).await,
            Self::IdleWs => idle::run(&servers, load, Wire::WebSocketJson).await,
        }
    }
}
