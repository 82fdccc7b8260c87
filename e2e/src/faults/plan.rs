//! From a seed to what goes wrong, and when. No I/O.

use std::fmt;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::{between, pick};

/// Clients are spread over this many networks of each kind, so that a fault in one leaves the others talking.
pub(super) const NETWORKS: usize = 2;

/// The store steps whose reply may be lost. A send's matters most.
const STEPS: [&str; 8] = ["accept", "accept", "accept", "ack", "login", "take_notes", "claim_jobs", "renew"];
/// Those that only a ServiceCenter runs.
const DESK_STEPS: [&str; 3] = ["order_ticket", "take_ticket_changes", "transfer"];

#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub faults: usize,
    /// The time within which all faults are planned to begin and end.
    pub storm: Duration,
    /// What the clients try to send, between them.
    pub messages_per_second: u32,
}

impl Size {
    pub const FULL: Self = Self { faults: 24, storm: Duration::from_secs(18), messages_per_second: 1200 };
    /// Light enough to run beside other tests.
    pub const SHORT: Self = Self { faults: 12, storm: Duration::from_secs(8), messages_per_second: 100 };
}

/// Which ServiceCenter is the active one changes as the run goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Server {
    Router,
    Monitor,
    UserCenter(usize),
    ServiceCenter(usize),
    Nats,
    Redis,
    Sql,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    ToNats(Server),
    ToRedis(Server),
    ToSql,
    Users(usize),
    Engineers(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Pushes,
    EngineerStates,
    Events,
}

const DESTINATIONS: [Destination; 3] = [Destination::Pushes, Destination::EngineerStates, Destination::Events];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Kill(Server),
    Freeze(Server),
    /// By SIGTERM.
    Restart(Server),
    Cut(Link),
    Delay(Link, Duration),
    Swallow(Link),
    /// Redis runs this center's next batch that has the step, and the reply never arrives.
    LoseReply(Server, &'static str),
    FlushScripts,
    WebhookFails(Destination),
    WebhookHangs(Destination),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Planned {
    pub fault: Fault,
    pub at: Duration,
    pub lasts: Duration,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    pub size: Size,
    pub user_centers: usize,
    pub faults: Vec<Planned>,
}

/// What a fault takes hold of. Faults overlap freely, but not on the same part.
#[derive(PartialEq)]
enum Part {
    Server(Server),
    Link(Link),
    Webhook(Destination),
}

type Draw = fn(&Plan, &mut StdRng) -> Fault;

/// Kinds are dealt from a deck with this many of each, so that every full seed has them all.
const DECK: [(usize, Draw); 10] = [
    (4, |plan, dice| Fault::Kill(*pick(dice, &plan.servers()))),
    (3, |plan, dice| Fault::Freeze(*pick(dice, &plan.servers()))),
    (3, |plan, dice| Fault::Restart(*pick(dice, &plan.servers()))),
    (3, |plan, dice| Fault::Cut(*pick(dice, &plan.links()))),
    (2, |plan, dice| Fault::Delay(*pick(dice, &plan.links()), between(dice, 20, 1600))),
    (3, |plan, dice| Fault::Swallow(*pick(dice, &plan.links()))),
    (3, |plan, dice| match *pick(dice, &plan.centers()) {
        center @ Server::ServiceCenter(_) if dice.random() => Fault::LoseReply(center, pick::<&str>(dice, &DESK_STEPS)),
        center => Fault::LoseReply(center, pick::<&str>(dice, &STEPS)),
    }),
    (1, |_, _| Fault::FlushScripts),
    (1, |_, dice| Fault::WebhookFails(*pick(dice, &DESTINATIONS))),
    (1, |_, dice| Fault::WebhookHangs(*pick(dice, &DESTINATIONS))),
];

impl Plan {
    pub fn new(seed: u64, size: Size) -> Self {
        let dice = &mut StdRng::seed_from_u64(seed);
        let mut plan = Self { seed, size, user_centers: dice.random_range(2..=3), faults: Vec::new() };
        let mut deck: Vec<_> = DECK.iter().flat_map(|&(copies, draw)| vec![draw; copies]).collect();
        deck.shuffle(dice);
        for draw in deck.iter().cycle().take(size.faults) {
            let planned = loop {
                let fault = draw(&plan, dice);
                let lasts = fault.duration(dice).min(size.storm);
                let planned = Planned { fault, at: (size.storm - lasts).mul_f64(dice.random()), lasts };
                if !plan.faults.iter().any(|other| other.clashes_with(&planned)) {
                    break planned;
                }
            };
            plan.faults.push(planned);
        }
        plan.faults.sort_by_key(|planned| planned.at);
        plan
    }

    pub(super) fn centers(&self) -> Vec<Server> {
        (0..self.user_centers).map(Server::UserCenter).chain((0..2).map(Server::ServiceCenter)).collect()
    }

    pub(super) fn nodes(&self) -> Vec<Server> {
        [vec![Server::Router, Server::Monitor], self.centers()].concat()
    }

    fn servers(&self) -> Vec<Server> {
        [self.nodes(), vec![Server::Nats, Server::Redis, Server::Sql]].concat()
    }

    fn links(&self) -> Vec<Link> {
        (self.nodes().into_iter().map(Link::ToNats))
            .chain(self.centers().into_iter().map(Link::ToRedis))
            .chain((0..NETWORKS).flat_map(|network| [Link::Users(network), Link::Engineers(network)]))
            .chain([Link::ToSql])
            .collect()
    }
}

impl Planned {
    fn clashes_with(&self, other: &Self) -> bool {
        self.fault.part() == other.fault.part() && self.at <= other.at + other.lasts && other.at <= self.at + self.lasts
    }
}

impl Fault {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Kill(_) => "kill -9",
            Self::Freeze(_) => "freeze",
            Self::Restart(_) => "restart",
            Self::Cut(_) => "link cut",
            Self::Delay(..) => "link delayed",
            Self::Swallow(_) => "link swallowed",
            Self::LoseReply(..) => "reply lost",
            Self::FlushScripts => "SCRIPT FLUSH",
            Self::WebhookFails(_) => "webhook fails",
            Self::WebhookHangs(_) => "webhook hangs",
        }
    }

    fn part(self) -> Part {
        match self {
            Self::Kill(server) | Self::Freeze(server) | Self::Restart(server) => Part::Server(server),
            Self::Cut(link) | Self::Delay(link, _) | Self::Swallow(link) => Part::Link(link),
            Self::LoseReply(center, _) => Part::Link(Link::ToRedis(center)),
            Self::FlushScripts => Part::Server(Server::Redis),
            Self::WebhookFails(destination) | Self::WebhookHangs(destination) => Part::Webhook(destination),
        }
    }

    /// Most are brief. One in four goes past a timeout: 3 s for a batch, 5 s for a lease, 10 s for a post.
    fn duration(self, dice: &mut StdRng) -> Duration {
        let is_long = dice.random_ratio(1, 4);
        match self {
            Self::FlushScripts | Self::Restart(_) => between(dice, 0, 300),
            Self::LoseReply(..) => Duration::from_secs(3),
            Self::WebhookHangs(_) if is_long => between(dice, 10_500, 12_000),
            _ if is_long => between(dice, 3000, 8000),
            _ => between(dice, 50, 2000),
        }
    }
}

/// For a node, its `server_id`.
impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UserCenter(number) => write!(f, "uc{number}"),
            Self::ServiceCenter(number) => write!(f, "sc{number}"),
            other => f.write_str(&format!("{other:?}").to_lowercase()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_gives_one_plan() {
        assert_eq!(Plan::new(7, Size::FULL).faults, Plan::new(7, Size::FULL).faults);
        assert_ne!(Plan::new(7, Size::FULL).faults, Plan::new(8, Size::FULL).faults);
    }

    #[test]
    fn a_hundred_seeds_do_everything_to_every_server_and_link() {
        let plans: Vec<_> = (1..=100).map(|seed| Plan::new(seed, Size::FULL)).collect();
        let faults: Vec<_> = plans.iter().flat_map(|plan| &plan.faults).map(|planned| planned.fault).collect();
        let widest = plans.iter().max_by_key(|plan| plan.user_centers).unwrap();
        for server in widest.servers() {
            for fault in [Fault::Kill(server), Fault::Freeze(server), Fault::Restart(server)] {
                assert!(faults.contains(&fault), "{fault:?}");
            }
        }
        for link in widest.links() {
            assert!(faults.contains(&Fault::Cut(link)) && faults.contains(&Fault::Swallow(link)), "{link:?}");
            assert!(faults.iter().any(|fault| matches!(fault, Fault::Delay(slow, _) if *slow == link)), "{link:?}");
        }
    }
}
