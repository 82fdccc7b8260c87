//! The scenarios and their groups, by name. A baseline comes before those that are compared with it.

use clap::builder::PossibleValue;

use crate::scenarios::Work;
use crate::scenarios::conversation::Talk;
use crate::scenarios::memory::Burst;
use crate::servers::{Setup, Shape, Sql, Surroundings, System, Transport};

const TCP: System = System::Deskwire(Setup::PLAIN);
const WEBSOCKET: System = System::Deskwire(Setup { transport: Transport::WebSocket, ..Setup::PLAIN });
const TLS: System = System::Deskwire(Setup { transport: Transport::Tls, ..Setup::PLAIN });

const PLAIN_LOOP: &str = "conversation-tcp";

/// A group has the scenarios that are listed under its name, and their baselines.
const GROUPS: [(&str, &str); 9] = [
    ("conversation", "Group: the conversation loop, beside the peers"),
    ("latency", "Group: delivery at a fixed rate, beside the peers"),
    ("idle", "Group: logins and idle memory, beside the peers"),
    ("surroundings", "Group: the loop with webhooks, a database and collectors"),
    ("desk", "Group: the history and tickets"),
    ("history-page", "Group: pages and searches of a large history; run once"),
    ("variants", "Group: other deployments, messages and requests"),
    ("capacity", "Group: memory, Redis's bytes, very many connections or sources; run once"),
    ("sweep", "Group: every interface at a usual size and at ten times that; run once"),
];

pub struct Scenario {
    pub name: &'static str,
    about: &'static str,
    group: &'static str,
    pub baseline: Option<&'static str>,
    pub work: Work,
}

type Entry = (&'static str, &'static str, Work);

fn section(group: &'static str, baseline: Option<&'static str>, entries: &[Entry]) -> Vec<Scenario> {
    let scenario = |&(name, about, work): &Entry| Scenario {
        name,
        about,
        group,
        baseline: baseline.filter(|&baseline| baseline != name),
        work,
    };
    entries.iter().map(scenario).collect()
}

#[rustfmt::skip]
fn scenarios() -> Vec<Scenario> {
    let talk = |system| Work::Conversation(system, Talk::USUAL);
    let beside = |surroundings| talk(System::Deskwire(Setup { surroundings, ..Setup::PLAIN }));
    let shaped = |shape| talk(System::Deskwire(Setup { shape, ..Setup::PLAIN }));
    [
        section("conversation", Some("conversation-ejabberd"), &[
            ("conversation-ejabberd", "The loop on ejabberd, with XEP-0198 acks", talk(System::Ejabberd)),
            ("conversation-mosquitto", "The loop on Mosquitto, at QoS 1", talk(System::Mosquitto)),
            ("conversation-jetstream", "The loop on JetStream, with no acks", talk(System::JetStream)),
            ("conversation-ws", "The loop as JSON on WebSocket", talk(WEBSOCKET)),
            (PLAIN_LOOP, "The plain loop, as protobuf on TCP", talk(TCP)),
        ]),
        section("desk", Some("conversation-ejabberd"), &[
            ("history-mariadb", "The loop on WebSocket, with its history in MariaDB", Work::History(Sql::MariaDb)),
            ("history-sqlite", "The same in SQLite", Work::History(Sql::Sqlite)),
        ]),
        section("desk", Some(PLAIN_LOOP), &[("tickets", "The loop, with customers writing to tickets", Work::Tickets)]),
        section("desk", None, &[("assignment", "From a close to the next ticket of a long queue", Work::Assignment)]),
        section("desk", None, &[("console", "The console in Chromium: its start and its frames", Work::Console)]),
        section("history-page", None, &[
            ("history-page-mariadb", "Pages and searches in MariaDB", Work::HistoryPage(Sql::MariaDb)),
            ("history-page-sqlite", "The same in SQLite", Work::HistoryPage(Sql::Sqlite)),
        ]),
        section("surroundings", Some(PLAIN_LOOP), &[
            ("otlp-live", "The loop, exporting to a collector", beside(Surroundings::LiveCollector)),
            ("otlp-dead", "The loop, exporting to a closed port", beside(Surroundings::DeadCollector)),
            ("database-stalled", "The loop, with MariaDB frozen", beside(Surroundings::StalledDatabase)),
            ("webhook-hanging", "The loop, with pushes that hang", beside(Surroundings::HangingWebhook)),
            ("webhook-healthy", "The loop, with pushes that succeed", beside(Surroundings::HealthyWebhook)),
        ]),
        section("variants", Some(PLAIN_LOOP), &[
            ("im", "The loop between two UserCenters, through the router", shaped(Shape::Im)),
            ("standalone", "The loop in one process, on SQLite", shaped(Shape::Standalone)),
            ("tls", "The loop on TLS", talk(TLS)),
            ("small", "The loop with texts of 20 bytes", Work::Conversation(TCP, Talk::SMALL)),
            ("large", "The loop with 60 KiB, for a tenth of the customers", Work::Conversation(TCP, Talk::LARGE)),
            ("one-engineer", "The loop with a single agent", Work::Conversation(TCP, Talk::ONE_AGENT)),
            ("post", "POST /v1/messages to connected customers", Work::Post),
        ]),
        section("variants", None, &[
            ("replay", "A login that finds a full mailbox", Work::Replay),
            ("presence", "Queries for 1 and 500 uids, on TCP and HTTP", Work::Presence),
        ]),
        section("latency", Some("latency-ejabberd"), &[
            ("latency-ejabberd", "A fixed rate on ejabberd", Work::Latency(System::Ejabberd)),
            ("latency-mosquitto", "A fixed rate on Mosquitto", Work::Latency(System::Mosquitto)),
            ("latency-jetstream", "A fixed rate on JetStream", Work::Latency(System::JetStream)),
            ("latency-tcp", "A fixed rate on TCP", Work::Latency(TCP)),
        ]),
        section("idle", Some("idle-ejabberd"), &[
            ("idle-ejabberd", "Logins and idle memory on ejabberd", Work::Idle(System::Ejabberd)),
            ("idle-mosquitto", "Logins and idle memory on Mosquitto", Work::Idle(System::Mosquitto)),
            ("idle-jetstream", "Logins and idle memory on JetStream", Work::Idle(System::JetStream)),
            ("idle-tcp", "Logins and idle memory on TCP", Work::Idle(TCP)),
            ("idle-ws", "Logins and idle memory on WebSocket", Work::Idle(WEBSOCKET)),
        ]),
        section("idle", None, &[("idle-tls", "Logins and idle memory on TLS", Work::Idle(TLS))]),
        section("capacity", None, &[
            ("memory-burst", "Memory before, in and after the loop", Work::Memory(TCP, Burst::Conversation)),
            ("memory-large", "The same around 60 KiB frames", Work::Memory(TCP, Burst::LargeFrames)),
            ("memory-large-ws", "The same on WebSocket", Work::Memory(WEBSOCKET, Burst::LargeFrames)),
            ("redis-bytes", "Redis's memory per account and per waiting message", Work::RedisBytes),
            ("multitude", "Idle connections over many UserCenters, and the loop beside them", Work::Multitude),
            ("heartbeat", "The heartbeat monitor, with sources that beat once a second", Work::Heartbeat),
        ]),
        section("sweep", None, &[("interfaces", "Each request, call and command, and start-up", Work::Sweep)]),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn names() -> Vec<PossibleValue> {
    let scenarios = scenarios().into_iter().map(|scenario| (scenario.name, scenario.about));
    GROUPS.into_iter().chain(scenarios).map(|(name, about)| PossibleValue::new(name).help(about)).collect()
}

/// Everything, if there are no names.
pub fn select(names: &[String]) -> Vec<Scenario> {
    let named = |name: &str| names.iter().any(|given| given == name);
    let mut chosen = scenarios();
    let baselines: Vec<_> = chosen.iter().filter(|one| named(one.group)).filter_map(|one| one.baseline).collect();
    chosen.retain(|one| names.is_empty() || named(one.name) || named(one.group) || baselines.contains(&one.name));
    chosen
}
