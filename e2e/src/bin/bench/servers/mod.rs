//! The servers under load, all on one core, with their accounts made.

mod deskwire;
mod peers;
mod records;
mod surroundings;

use deskwire_e2e::{Process, Sandbox};

pub use self::deskwire::{Deployment, Setup, Shape, Transport, register};
pub use self::records::{Records, Sql};
pub use self::surroundings::Surroundings;
use crate::crowd::Crowd;

#[derive(Clone, Copy)]
pub enum System {
    Deskwire(Setup),
    Ejabberd,
    Mosquitto,
    JetStream,
}

#[derive(Clone, Copy)]
pub struct Population {
    pub customers: u32,
    pub agents: u32,
}

pub struct Servers {
    pub customers: Crowd,
    pub agents: Crowd,
    running: Running,
}

enum Running {
    Deskwire(Box<Deployment>),
    Peer(&'static str, Box<Process>),
}

impl Servers {
    pub async fn start(system: System, core: usize, population: Population) -> anyhow::Result<Self> {
        let sandbox = Sandbox::pinned(core);
        match system {
            System::Deskwire(setup) => deskwire::start(sandbox, setup, population).await,
            System::Ejabberd => peers::ejabberd(&sandbox, population).await,
            System::Mosquitto => peers::mosquitto(&sandbox, population).await,
            System::JetStream => peers::jetstream(&sandbox, population).await,
        }
    }

    /// The name and id of each process that carries messages. The first one holds the customers' connections.
    pub fn processes(&self) -> Vec<(&'static str, u32)> {
        match &self.running {
            Running::Deskwire(deployment) => deployment.processes(),
            Running::Peer(name, process) => vec![(name, process.pid())],
        }
    }

    pub fn deskwire_mut(&mut self) -> Option<&mut Deployment> {
        match &mut self.running {
            Running::Deskwire(deployment) => Some(deployment),
            Running::Peer(..) => None,
        }
    }

    pub fn deskwire(&self) -> Option<&Deployment> {
        match &self.running {
            Running::Deskwire(deployment) => Some(deployment),
            Running::Peer(..) => None,
        }
    }
}
