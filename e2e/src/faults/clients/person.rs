//! One account's devices: opening them, and writing what they see into the journal.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use deskwire_client::{Client, Error, Event, Options, Platform, Status, Ticket};
use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::task::JoinSet;

use super::status::STATUSES;
use crate::faults::journal::{Account, Device, Habit, Journal, Seen, State};
use crate::faults::pick;

/// By default the SDK may rest for 15 s and ping every 25 s, and the run would measure those and not the servers.
const BACKOFF: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));
const PING_INTERVAL: Duration = Duration::from_secs(2);
/// Just above the 5 s in which a server without its store says so.
const REPLY_TIMEOUT: Duration = Duration::from_secs(6);

pub struct Person {
    pub account: Account,
    pub journal: Arc<Mutex<Journal>>,
    token: String,
    urls: Vec<String>,
    seed: u64,
    devices: Mutex<Vec<usize>>,
    tasks: Mutex<JoinSet<()>>,
}

impl Person {
    pub fn new(account: Account, token: String, urls: Vec<String>, journal: Arc<Mutex<Journal>>, seed: u64) -> Self {
        Self { account, journal, token, urls, seed, devices: Mutex::default(), tasks: Mutex::default() }
    }

    /// Each activity has dice of its own, so that the timing of one does not change the choices of another.
    pub fn dice(&self, activity: &str) -> StdRng {
        let mut hasher = DefaultHasher::new();
        (self.seed, activity).hash(&mut hasher);
        StdRng::seed_from_u64(hasher.finish())
    }

    /// Lets a request run to its end, whatever becomes of the activity that made it.
    pub fn meanwhile(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.lock().spawn(work);
    }

    pub fn favourite_platform(&self) -> Platform {
        if self.account.habit == Habit::Pushed { Platform::Android } else { Platform::Web }
    }

    /// The devices that take requests, each with its number.
    pub fn clients(&self) -> Vec<(usize, Client)> {
        let journal = self.journal.lock();
        let devices = self.devices.lock();
        devices.iter().filter_map(|&number| Some((number, journal.devices[number].client.clone()?))).collect()
    }

    pub fn any_client(&self, dice: &mut StdRng) -> Option<(usize, Client)> {
        let (clients, roll) = (self.clients(), dice.random::<u32>() as usize);
        clients.get(roll.checked_rem(clients.len())?).cloned()
    }

    /// No device takes requests, and none is about to.
    pub fn is_gone(&self) -> bool {
        let journal = self.journal.lock();
        let is_present = |device: &Device| device.client.is_some() || matches!(device.state, State::Dialing);
        !self.devices.lock().iter().any(|&number| is_present(&journal.devices[number]))
    }

    /// Starts a new device, and does not wait for its login.
    pub fn log_in(&self, platform: Platform, dice: &mut StdRng) {
        let status = *pick(dice, &STATUSES);
        let number = self.journal.lock().add_device(&self.account, platform, status);
        self.devices.lock().push(number);
        let mut options = Options::new(pick(dice, &self.urls), &self.account.uid, &self.token)
            .platform(platform)
            .status(status)
            .channel_id(number.to_string())
            .backoff(BACKOFF.0, BACKOFF.1)
            .ping_interval(PING_INTERVAL)
            .reply_timeout(REPLY_TIMEOUT);
        if self.account.habit == Habit::Pushed {
            options = options.push_id(&self.account.uid);
        } else if dice.random() {
            options = options.heartbeat();
        }
        let journal = self.journal.clone();
        self.meanwhile(async move {
            let cause = follow(options, number, &journal).await;
            let device = &mut journal.lock().devices[number];
            device.client = None;
            device.enter(State::Ended(cause));
        });
    }
}

/// Takes every event until the device ends, and gives the reason.
async fn follow(options: Options, number: usize, journal: &Mutex<Journal>) -> Error {
    let (client, mut events) = match options.connect().await {
        Ok(connected) => connected,
        Err(cause) => return cause,
    };
    journal.lock().devices[number].client = Some(client.clone());
    let take_events = async {
        loop {
            match events.next().await {
                Ok(event) => note(event, &mut journal.lock().devices[number]),
                Err(cause) => return cause,
            }
        }
    };
    // If the watch fails, the checker finds the roster wrong.
    tokio::join!(take_events, client.watch_engineers(true)).0
}

fn note(event: Event, device: &mut Device) {
    match event {
        Event::Connected(welcome) => {
            device.welcomed_by.push(welcome.server_id.clone());
            device.enter(State::Connected(welcome.server_id));
        }
        Event::Disconnected(cause) => device.enter(State::Reconnecting(cause)),
        Event::Message(message) => device.history.push(Seen::Message(message.into())),
        Event::Missed => {
            device.diary.push((SystemTime::now(), "stops waiting for the history".into()));
            device.history.push(Seen::Gap);
        }
        Event::Belated(message) => device.history.push(Seen::Belated(message.into())),
        Event::Ticket(ticket) => {
            let Ticket { ticket_id, version, change, engineer, .. } = &ticket;
            device
                .diary
                .push((SystemTime::now(), format!("hears of ticket {ticket_id}.{version}: {change} {engineer}")));
            device.tickets.push(ticket);
        }
        Event::Roster(engineers) => {
            device.roster = engineers.iter().map(|engineer| (engineer.uid.clone(), engineer.status())).collect();
        }
        Event::Engineer(engineer) if engineer.status() == Status::Offline => drop(device.roster.remove(&engineer.uid)),
        Event::Engineer(engineer) => drop(device.roster.insert(engineer.uid.clone(), engineer.status())),
        _ => {}
    }
}
