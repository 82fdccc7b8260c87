//! Who is watched, on which ports, and how each is doing.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::Waker;
use std::time::{Duration, Instant};

use deskwire_liveness::Detector;
use parking_lot::Mutex;
use socket2::SockRef;
use tokio::net::UdpSocket;

use crate::{Event, LONGEST_IDENTIFIER, Settings, State, check_identifier};

/// About a tenth of a second of 100,000 sources. The kernel lowers it to `net.core.rmem_max`.
const RECEIVE_BUFFER: usize = 8 * 1024 * 1024;

/// Changes and reads a monitor while it runs. Clones share it.
#[derive(Clone)]
pub struct Hosts(pub(crate) Arc<Mutex<Table>>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub identifier: String,
    /// `None` for a registered host that is dead. Other dead sources are forgotten.
    pub state: Option<State>,
    pub silent_for: Option<Duration>,
    pub registered: bool,
}

/// Datagrams that gave no event, since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dropped {
    pub empty: u64,
    pub oversized: u64,
    pub not_utf8: u64,
    /// Not registered on the port that it came to.
    pub unregistered: u64,
    /// A newcomer, while `max_unregistered` others were known.
    pub over_cap: u64,
}

pub(crate) struct Table {
    pub settings: Settings,
    pub detector: Detector<Box<str>>,
    pub ports: BTreeMap<u16, Port>,
    /// Wakes the monitor to listen on a new port.
    pub waker: Option<Waker>,
    registered: HashMap<Box<str>, Vec<u16>>,
    /// Those in the detector that are not registered.
    strangers: usize,
    dropped: Dropped,
}

pub(crate) struct Port {
    pub socket: UdpSocket,
    hosts: usize,
    /// Opened by `listen`, so it stays when its last host goes.
    stays_open: bool,
}

impl Hosts {
    pub(crate) fn new(settings: Settings) -> Self {
        let (detector, (ports, registered)) = (Detector::new(settings.timing, Instant::now()), Default::default());
        let table =
            Table { settings, detector, ports, waker: None, registered, strangers: 0, dropped: Dropped::default() };
        Self(Arc::new(Mutex::new(table)))
    }

    /// Opens a port to any identifier, for as long as no host is registered on it. Port 0 picks a free one.
    pub fn listen(&self, port: u16) -> io::Result<u16> {
        let mut table = self.0.lock();
        let (number, port) = table.open(port)?;
        port.stays_open = true;
        Ok(number)
    }

    /// Registers a host, opening its port if need be. If it never beats, it goes lost and then dead.
    pub fn add(&self, identifier: &str, port: u16) -> io::Result<u16> {
        check_identifier(identifier)?;
        let table = &mut *self.0.lock();
        let (number, _) = table.open(port)?;
        let ports = table.registered.entry(identifier.into()).or_default();
        if ports.is_empty() && table.detector.state(identifier).is_some() {
            table.strangers -= 1;
        }
        if !ports.contains(&number) {
            ports.push(number);
            table.ports.entry(number).and_modify(|port| port.hosts += 1);
            table.detector.expect(identifier.into(), Instant::now());
        }
        Ok(number)
    }

    /// Forgets a host, with no event, and closes a port that was open only for it. False if it was not registered.
    pub fn remove(&self, identifier: &str) -> bool {
        let table = &mut *self.0.lock();
        let Some(numbers) = table.registered.remove(identifier) else { return false };
        table.detector.forget(identifier);
        table.ports.retain(|number, port| {
            port.hosts -= usize::from(numbers.contains(number));
            port.hosts > 0 || port.stays_open
        });
        true
    }

    /// Up to `limit` sources, the worst off first: dead hosts, then the longest silent.
    pub fn sources(&self, limit: usize) -> Vec<Source> {
        let table = self.0.lock();
        let dead = table.registered.keys().filter(|identifier| table.detector.state(&***identifier).is_none());
        let living = table.detector.sources().map(|(identifier, state, since)| (&**identifier, Some((state, since))));
        let source = |(identifier, seen): (&str, Option<(State, Instant)>)| Source {
            identifier: identifier.to_string(),
            state: seen.map(|(state, _)| state),
            silent_for: seen.map(|(_, since)| since.elapsed()),
            registered: table.registered.contains_key(identifier),
        };
        dead.map(|identifier| (&**identifier, None)).chain(living).take(limit).map(source).collect()
    }

    /// How many sources `sources` could give.
    pub fn count(&self) -> usize {
        let table = self.0.lock();
        table.strangers + table.registered.len()
    }

    pub fn dropped(&self) -> Dropped {
        self.0.lock().dropped
    }
}

impl Table {
    /// Gives the event of one datagram, or counts it as dropped.
    pub fn handle<'a>(&mut self, port: u16, datagram: &'a [u8], now: Instant) -> Option<(&'a str, Event)> {
        let counter = match str::from_utf8(datagram) {
            _ if datagram.is_empty() => &mut self.dropped.empty,
            _ if datagram.len() > LONGEST_IDENTIFIER => &mut self.dropped.oversized,
            Err(_) => &mut self.dropped.not_utf8,
            Ok(identifier) => match self.registered.get(identifier) {
                Some(ports) if ports.contains(&port) => return Some((identifier, self.detector.beat(identifier, now))),
                None if self.ports[&port].hosts == 0 || (self.settings.always_admit)(identifier) => {
                    return self.handle_stranger(identifier, now).map(|event| (identifier, event));
                }
                _ => &mut self.dropped.unregistered,
            },
        };
        *counter += 1;
        None
    }

    /// The next deadline that has passed.
    pub fn poll(&mut self, now: Instant) -> Option<(Box<str>, Event)> {
        let known = self.detector.count();
        let (identifier, event) = self.detector.poll(now)?;
        if !self.registered.contains_key(&identifier) {
            self.strangers -= known - self.detector.count();
        }
        Some((identifier, event))
    }

    fn handle_stranger(&mut self, identifier: &str, now: Instant) -> Option<Event> {
        if self.strangers >= self.settings.max_unregistered && self.detector.state(identifier).is_none() {
            self.dropped.over_cap += 1;
            return None;
        }
        let known = self.detector.count();
        let event = self.detector.beat(identifier, now);
        self.strangers += self.detector.count() - known;
        Some(event)
    }

    fn open(&mut self, mut number: u16) -> io::Result<(u16, &mut Port)> {
        if !self.ports.contains_key(&number) {
            let address = SocketAddr::new(self.settings.ip, number);
            let named = |error: io::Error| {
                io::Error::new(error.kind(), format!("cannot listen for heartbeats on UDP {address}: {error}"))
            };
            let socket = std::net::UdpSocket::bind(address).map_err(named)?;
            socket.set_nonblocking(true)?;
            let _ = SockRef::from(&socket).set_recv_buffer_size(RECEIVE_BUFFER);
            number = socket.local_addr()?.port();
            self.ports.insert(number, Port { socket: UdpSocket::from_std(socket)?, hosts: 0, stays_open: false });
            self.waker.take().into_iter().for_each(Waker::wake);
        }
        Ok((number, self.ports.get_mut(&number).expect("it is open now")))
    }
}
