//! Random logins, sends and acks, with each answer of the real store held against a model of what it should be.

use std::collections::BTreeMap;

use deskwire_e2e::{Client, Desk, Wire, message_to, on_cluster_and_standalone};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Platform, Receipt, Send, Status};
use rand::prelude::*;

use crate::support::*;

const SEEDS: u64 = 4;
const MOVES: usize = 150;
const MAILBOX_LIMIT: usize = 4;

on_cluster_and_standalone!(
    settings: { "mode": "im", "mailbox_limit": super::MAILBOX_LIMIT },
    the_store_does_what_the_model_does,
);

async fn the_store_does_what_the_model_does(desk: Desk) {
    for seed in 0..SEEDS {
        let uids = ["ann", "ben", "cy"].map(|name| format!("{name}-{seed}"));
        for uid in &uids {
            desk.uc1.account(uid).await;
        }
        let (mailboxes, receipts, sessions) = Default::default();
        let mut model = Model { random: StdRng::seed_from_u64(seed), uids, mailboxes, receipts, sessions };
        for _ in 0..MOVES {
            model.make_a_move(&desk).await;
        }
    }
}

/// An account and a device class.
type Device = (String, Platform);

struct Model {
    random: StdRng,
    uids: [String; 3],
    /// The ids of the messages that each account has yet to ack.
    mailboxes: BTreeMap<String, Vec<String>>,
    /// By sender, recipient and `client_id`.
    receipts: BTreeMap<(String, String, String), Receipt>,
    sessions: BTreeMap<Device, Session>,
}

struct Session {
    client: Client,
    instance: &'static str,
    /// The id and number of each message that it was sent.
    seen: Vec<(String, u64)>,
}

impl Session {
    async fn is_sent(&mut self, message_id: &str, offline: bool) {
        let message = self.client.message().await;
        assert_eq!((&*message.message_id, message.offline), (message_id, offline));
        assert!(self.seen.last().is_none_or(|&(_, seq)| seq < message.seq));
        self.seen.push((message.message_id, message.seq));
    }
}

impl Model {
    /// Prints each move, so that a failure comes with its history.
    async fn make_a_move(&mut self, desk: &Desk) {
        let device = (self.any_uid(), self.any(&[Platform::Web, Platform::Ios]));
        print!("{device:?} ");
        match self.random.random_range(0..10) {
            _ if !self.sessions.contains_key(&device) => self.log_in(device, desk).await,
            0..2 => self.log_in(device, desk).await,
            2..6 => self.send(device).await,
            6..8 => self.ack(device).await,
            8 => self.query(device).await,
            _ => self.log_out(device).await,
        }
    }

    async fn log_in(&mut self, device: Device, desk: &Desk) {
        let (center, wire) = (self.any(&[&desk.uc1, &desk.uc2]), self.any(&Wire::ALL));
        let (instance, resume) = (self.any(&["one tab", "another"]), self.random.random());
        println!("logs in as {instance}, resume: {resume}");
        let login = center.login(&device.0).platform(device.1).wire(wire).instance(instance);
        let outcome = login.with(|login| login.resume = resume).attempt().await;
        if resume && self.sessions.get(&device).is_some_and(|holder| holder.instance != instance) {
            assert_refused(outcome, ErrorCode::Kicked);
            return;
        }
        let mut session = Session { client: outcome.unwrap(), instance, seen: Vec::new() };
        for message_id in self.mailboxes.entry(device.0.clone()).or_default() {
            session.is_sent(message_id, true).await;
        }
        if let Some(mut replaced) = self.sessions.insert(device, session) {
            assert_kicked(&mut replaced.client).await;
        }
    }

    async fn send(&mut self, device: Device) {
        let (to, client_id) = (self.any_uid(), self.any(&["", "", "a", "b", "c"]));
        println!("sends {client_id:?} to {to}");
        let send = Send { client_id: client_id.into(), ..message_to(&to, "hello") };
        let outcome = self.session(&device).client.submit(send).await;
        let (key, mailbox) = ((device.0, to.clone(), client_id.into()), self.mailboxes.entry(to.clone()).or_default());
        if let Some(first) = self.receipts.get(&key) {
            assert_eq!(outcome.as_ref(), Ok(first));
        } else if mailbox.len() == MAILBOX_LIMIT {
            assert_refused(outcome, ErrorCode::MailboxFull);
        } else {
            let receipt = outcome.unwrap();
            mailbox.push(receipt.message_id.clone());
            for (_, session) in self.sessions.iter_mut().filter(|((uid, _), _)| *uid == to) {
                session.is_sent(&receipt.message_id, false).await;
            }
            if !client_id.is_empty() {
                self.receipts.insert(key, receipt);
            }
        }
    }

    async fn ack(&mut self, device: Device) {
        let seen = self.session(&device).seen.clone();
        let acked = &seen[..self.random.random_range(0..=seen.len())];
        println!("acks {} of {}", acked.len(), seen.len());
        self.session(&device).client.ack(acked.last().map_or(0, |&(_, seq)| seq)).await;
        self.mailboxes.entry(device.0).or_default().retain(|waiting| acked.iter().all(|(id, _)| id != waiting));
    }

    async fn query(&mut self, device: Device) {
        let uid = self.any_uid();
        println!("asks after {uid}");
        let truth = if self.sessions.keys().any(|device| device.0 == uid) { Status::Online } else { Status::Offline };
        assert_eq!(self.session(&device).client.status_of(&uid).await, truth);
    }

    async fn log_out(&mut self, device: Device) {
        println!("logs out");
        self.sessions.remove(&device).unwrap().client.logout().await;
    }

    fn session(&mut self, device: &Device) -> &mut Session {
        self.sessions.get_mut(device).unwrap()
    }

    fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn any_uid(&mut self) -> String {
        self.uids.choose(&mut self.random).unwrap().clone()
    }
}
