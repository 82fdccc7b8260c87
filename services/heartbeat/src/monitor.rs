//! The server's side: datagrams and deadlines in, events out.

use std::future::poll_fn;
use std::net::{IpAddr, Ipv4Addr};
use std::ops::Bound::{Excluded, Unbounded};
use std::task::{Context, Poll};
use std::time::Instant;

use tokio::io::ReadBuf;
use tokio::task::coop::has_budget_remaining;
use tokio::time::{Interval, MissedTickBehavior, interval};

use crate::hosts::Table;
use crate::{Event, Hosts, LONGEST_IDENTIFIER, Timing};

#[derive(Clone, Copy)]
pub struct Settings {
    /// Where its ports listen. Every IPv4 address by default.
    pub ip: IpAddr,
    pub timing: Timing,
    /// Sources that are not registered. Beyond this a newcomer is refused, so a flood displaces nobody.
    pub max_unregistered: usize,
    /// Identifiers that are let in even on a port with registered hosts. None by default.
    pub always_admit: fn(&str) -> bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            ip: Ipv4Addr::UNSPECIFIED.into(),
            timing: Timing::default(),
            max_unregistered: 250_000,
            always_admit: |_| false,
        }
    }
}

/// It listens nowhere until its [`hosts`](Self::hosts) say so, and needs a Tokio runtime.
pub struct Monitor {
    hosts: Hosts,
    ticks: Interval,
    /// Deadlines are being handed out, since the last tick.
    judging: bool,
    /// Ports take turns, so that a busy one starves no other.
    last_port: u16,
    /// One byte more than the longest identifier, to tell an oversized datagram.
    datagram: Box<[u8; LONGEST_IDENTIFIER + 1]>,
}

impl Monitor {
    pub fn new(settings: Settings) -> Self {
        let mut ticks = interval(settings.timing.poll_interval());
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { hosts: Hosts::new(settings), ticks, judging: false, last_port: 0, datagram: Box::new([0; _]) }
    }

    pub fn hosts(&self) -> Hosts {
        self.hosts.clone()
    }

    /// Calls `listener` with each source and event, in order, until it is dropped.
    pub async fn run(mut self, mut listener: impl AsyncFnMut(String, Event)) {
        loop {
            let (source, event) = self.next().await;
            listener(source, event).await;
        }
    }

    /// The next source and event. Beats that are waiting come before any deadline, so a slow caller makes events late
    /// and never false. Cancelling it loses nothing.
    pub async fn next(&mut self) -> (String, Event) {
        poll_fn(|cx| self.poll_next(cx)).await
    }

    fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<(String, Event)> {
        let table = &mut *self.hosts.0.lock();
        let mut datagram = ReadBuf::new(&mut self.datagram[..]);
        while let Some(port) = receive(table, self.last_port, cx, &mut datagram) {
            self.last_port = port;
            if let Some((source, event)) = table.handle(port, datagram.filled(), Instant::now()) {
                return Poll::Ready((source.into(), event));
            }
            datagram.clear();
        }
        table.waker = Some(cx.waker().clone());
        // Only with no beat waiting can silence be judged. A task that has used up its turn cannot tell, and is woken.
        if !has_budget_remaining() {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        while self.ticks.poll_tick(cx).is_ready() {
            self.judging = true;
        }
        let due = self.judging.then(|| table.poll(Instant::now())).flatten();
        self.judging = due.is_some();
        due.map_or(Poll::Pending, |(source, event)| Poll::Ready((source.into(), event)))
    }
}

/// Reads one datagram from the first port after `last` that has one. The sender's address means nothing here.
fn receive(table: &Table, last: u16, cx: &mut Context<'_>, datagram: &mut ReadBuf<'_>) -> Option<u16> {
    let mut ports = table.ports.range((Excluded(last), Unbounded)).chain(table.ports.range(..=last));
    let (&number, _) = ports.find(|(_, port)| match port.socket.poll_recv(cx, datagram) {
        Poll::Ready(Err(_)) => {
            // The socket has not been asked to wake us.
            cx.waker().wake_by_ref();
            false
        }
        outcome => outcome.is_ready(),
    })?;
    Some(number)
}
