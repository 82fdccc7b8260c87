//! Everything that tells who is there agrees with the devices: Redis, queries, rosters and the webhook.

use std::collections::BTreeMap;

use anyhow::Context;
use deskwire_client::Status;
use deskwire_schemas::v1::EngineerState;
use parking_lot::Mutex;
use redis::AsyncCommands;

use super::{Findings, mismatch};
use crate::faults::Destination;
use crate::faults::journal::Journal;
use crate::faults::region::Region;

pub async fn check(region: &Region, journal: &Mutex<Journal>) -> Findings {
    let mut findings = rosters(&journal.lock());
    findings.extend(announcements(region, &journal.lock())?);
    findings.extend(presence_keys(region, journal).await?);
    findings.extend(query(journal).await?);
    Ok(findings)
}

fn engineers(journal: &Journal) -> impl Iterator<Item = (&String, Status)> {
    let engineers = journal.accounts.iter().filter(|account| account.is_engineer);
    engineers.map(|account| (&account.uid, journal.status(&account.uid)))
}

fn rosters(journal: &Journal) -> Vec<String> {
    let listed = engineers(journal).filter(|&(_, status)| status.public() != Status::Offline);
    let truth: BTreeMap<_, _> = listed.map(|(uid, status)| (uid.clone(), status)).collect();
    (journal.connected())
        .filter_map(|(device, node)| mismatch(format_args!("the roster of {device} on {node}"), &device.roster, &truth))
        .collect()
}

fn announcements(region: &Region, journal: &Journal) -> Findings {
    let mut announced = BTreeMap::new();
    for body in region.webhook(Destination::EngineerStates).accepted.lock().iter() {
        let state: EngineerState = serde_json::from_value(body.clone())?;
        announced.insert(state.uid.clone(), state.status());
    }
    let findings = engineers(journal).filter_map(|(uid, truth)| {
        let last = announced.get(uid).copied().unwrap_or(Status::Offline);
        mismatch(format_args!("the last status posted for {uid}"), last, truth)
    });
    Ok(findings.collect())
}

async fn presence_keys(region: &Region, journal: &Mutex<Journal>) -> Findings {
    let (mut findings, mut redis) = (Vec::new(), region.redis().await?);
    for server_id in region.admins.keys().map(ToString::to_string) {
        let found: BTreeMap<String, i32> = redis.hgetall(&server_id).await?;
        let truth = (journal.lock().connected().filter(|&(_, node)| node == server_id))
            .map(|(device, _)| (format!("{}:{}", device.uid, device.class()), device.status.unwrap_or_default().into()))
            .collect();
        findings.extend(mismatch(format_args!("the presence key of {server_id}"), found, truth));
    }
    Ok(findings)
}

/// An engineer asks about everyone else.
async fn query(journal: &Mutex<Journal>) -> Findings {
    let (client, uids) = {
        let journal = journal.lock();
        let mut engineers = journal.connected().map(|(device, _)| device).filter(|device| device.is_engineer);
        let asker = engineers.find_map(|device| Some((device.client.clone()?, &device.uid)));
        let (client, own_uid) = asker.context("no engineer is connected")?;
        let uids = journal.accounts.iter().map(|account| account.uid.clone());
        (client, uids.filter(|uid| uid != own_uid).collect::<Vec<_>>())
    };
    let entries = client.query_presence(&uids).await?;
    let journal = journal.lock();
    let findings = uids.iter().enumerate().filter_map(|(index, uid)| {
        let found = entries.get(index).map(|entry| entry.status());
        mismatch(format_args!("the presence of {uid}"), found, Some(journal.status(uid).public()))
    });
    Ok(findings.collect())
}
