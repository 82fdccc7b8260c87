//! What the clients did and saw. It is the truth that the checker holds the servers to.

use std::collections::BTreeMap;
use std::fmt;
use std::time::SystemTime;

use deskwire_client::{Client, Error, Message, Platform, Status, Ticket, TicketState};

#[derive(Default)]
pub struct Journal {
    pub accounts: Vec<Account>,
    pub devices: Vec<Device>,
    /// In the order of sending. A message's text is its index here.
    pub sent: Vec<Sent>,
    pub ticket_requests: Vec<TicketRequest>,
}

#[derive(Clone)]
pub struct Account {
    pub uid: String,
    pub is_engineer: bool,
    pub habit: Habit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Habit {
    /// Keeps one desktop client for the whole run, so nothing can excuse a repeat or a kick.
    Steady,
    /// The same with a phone, which has a push id.
    Pushed,
    /// Switches devices and races logins.
    Roaming,
    /// Roams too, but is never written to by name, and so may end the run offline.
    Visiting,
}

/// One instance of the SDK, from its first login to its end.
pub struct Device {
    /// Its index in the journal, which it also gives as its `channel_id`.
    pub number: usize,
    pub uid: String,
    pub is_engineer: bool,
    pub platform: Platform,
    pub state: State,
    /// Present from the first login until the device ends or is told to.
    pub client: Option<Client>,
    /// `None` while a change is unanswered.
    pub status: Option<Status>,
    /// The `server_id` of each session's node.
    pub welcomed_by: Vec<String>,
    pub history: Vec<Seen>,
    /// All that it was told of tickets.
    pub tickets: Vec<Ticket>,
    /// As its watch has it.
    pub roster: BTreeMap<String, Status>,
    /// Its states, gaps and tickets as they came, for whoever has to explain a violation.
    pub diary: Vec<(SystemTime, String)>,
}

#[derive(Debug)]
pub enum State {
    Dialing,
    Connected(String),
    Reconnecting(Error),
    Ended(Error),
}

pub enum Seen {
    Message(Box<Message>),
    /// The SDK says that it leaves a gap here, which it must fill later.
    Gap,
    Belated(Box<Message>),
}

pub struct Sent {
    pub device: usize,
    /// Empty for the sender's ticket.
    pub to: String,
    pub outcome: Outcome,
}

/// A transfer, a close or a rating.
pub struct TicketRequest {
    pub device: usize,
    pub what: String,
    pub outcome: Outcome,
}

pub enum Outcome {
    Awaited,
    /// With the id of the message or the ticket.
    Receipted(String),
    Refused(Error),
    /// The device ended first, or the ticket had moved on, so the request may or may not have taken effect.
    Unknown,
}

impl Journal {
    pub fn receipted(&self) -> usize {
        self.sent.iter().filter(|sent| sent.message_id().is_some()).count()
    }

    pub fn is_engineer(&self, uid: &str) -> bool {
        self.accounts.iter().any(|account| account.is_engineer && account.uid == uid)
    }

    pub fn habit(&self, uid: &str) -> Option<Habit> {
        self.accounts.iter().find(|account| account.uid == uid).map(|account| account.habit)
    }

    /// The send that a message's text names, with its number.
    pub fn send_of(&self, message: &Message) -> Option<(usize, &Sent)> {
        let number: usize = message.text.parse().ok()?;
        Some((number, self.sent.get(number)?))
    }

    /// Each device that holds a session, with the `server_id` of its node.
    pub fn connected(&self) -> impl Iterator<Item = (&Device, &str)> {
        self.devices.iter().filter_map(|device| match &device.state {
            State::Connected(server_id) => Some((device, server_id.as_str())),
            _ => None,
        })
    }

    /// That of the account's most available device.
    pub fn status(&self, uid: &str) -> Status {
        let devices = self.connected().filter(|(device, _)| device.uid == uid);
        Status::most_available(devices.filter_map(|(device, _)| device.status))
    }

    pub fn add_device(&mut self, account: &Account, platform: Platform, status: Status) -> usize {
        let number = self.devices.len();
        self.devices.push(Device {
            number,
            uid: account.uid.clone(),
            is_engineer: account.is_engineer,
            platform,
            state: State::Dialing,
            client: None,
            status: Some(status),
            welcomed_by: Vec::new(),
            history: Vec::new(),
            tickets: Vec::new(),
            roster: BTreeMap::new(),
            diary: vec![(SystemTime::now(), "dials".into())],
        });
        number
    }
}

impl Device {
    pub fn class(&self) -> u8 {
        self.platform.class().expect("a platform") as u8
    }

    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.history.iter().filter_map(|seen| match seen {
            Seen::Message(message) | Seen::Belated(message) => Some(&**message),
            Seen::Gap => None,
        })
    }

    /// Those that it believes to be open and its account's.
    pub fn open_tickets(&self) -> Vec<&Ticket> {
        let latest: BTreeMap<_, _> = self.tickets.iter().map(|ticket| (&ticket.ticket_id, ticket)).collect();
        let own = latest.into_values().filter(|ticket| ticket.uid == self.uid || ticket.engineer == self.uid);
        own.filter(|ticket| ticket.state() != TicketState::Closed).collect()
    }

    pub fn enter(&mut self, state: State) {
        self.diary.push((SystemTime::now(), state.to_string()));
        self.state = state;
    }
}

impl Sent {
    pub fn message_id(&self) -> Option<&str> {
        match &self.outcome {
            Outcome::Receipted(message_id) => Some(message_id),
            _ => None,
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "device {} ({}:{})", self.number, self.uid, self.class())
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dialing => write!(f, "is logging in"),
            Self::Connected(server_id) => write!(f, "is connected to {server_id}"),
            Self::Reconnecting(cause) => write!(f, "is reconnecting: {cause}"),
            Self::Ended(cause) => write!(f, "has ended: {cause}"),
        }
    }
}
