//! Each account and class ends with one session at most, the one that Redis names. No device ends without a reason.

use std::collections::BTreeMap;

use deskwire_client::{Error, ErrorCode};
use parking_lot::Mutex;
use redis::AsyncTypedCommands;
use serde_json::Value;

use super::{Findings, mismatch};
use crate::faults::journal::{Device, Habit, Journal, State};
use crate::faults::region::Region;

pub async fn check(region: &Region, journal: &Mutex<Journal>) -> Findings {
    let (mut findings, mut holders) = (Vec::new(), BTreeMap::new());
    {
        let journal = journal.lock();
        let restless = journal.devices.iter().filter(|device| !is_at_rest(device, &journal));
        findings.extend(restless.map(|device| format!("{device} {}", device.state)));
        for account in journal.accounts.iter().filter(|account| account.habit != Habit::Visiting) {
            if !journal.connected().any(|(device, _)| device.uid == account.uid) {
                findings.push(format!("{} cannot get a session", account.uid));
            }
        }
        for (device, server_id) in journal.connected() {
            let holder = [device.number.to_string(), server_id.into()];
            if let Some([other, _]) = holders.insert((device.uid.clone(), device.class()), holder) {
                findings.push(format!("{device} and device {other} both have a session"));
            }
        }
    }
    let mut redis = region.redis().await?;
    for ((uid, class), holder) in holders {
        let record = redis.hget(&uid, format!("device:{class}")).await?;
        let record: Value = serde_json::from_str(record.as_deref().unwrap_or("null"))?;
        let named = ["channel_id", "sid"].map(|field| record[field].as_str().unwrap_or_default().to_owned());
        findings.extend(mismatch(format_args!("the device that Redis names for {uid}:{class}"), named, holder));
    }
    Ok(findings)
}

fn is_at_rest(device: &Device, journal: &Journal) -> bool {
    let is_rival =
        |other: &Device| other.number != device.number && other.uid == device.uid && other.class() == device.class();
    match &device.state {
        State::Dialing | State::Reconnecting(_) => false,
        State::Connected(_) => device.client.is_some() && device.status.is_some(),
        State::Ended(Error::Closed) => true,
        State::Ended(Error::Kicked) => journal.devices.iter().any(is_rival),
        // Only a first login gives up on a broken link, or on a server that keeps asking for patience.
        State::Ended(cause) => {
            device.welcomed_by.is_empty() && cause.code().is_none_or(|code| code == ErrorCode::Unavailable)
        }
    }
}
