//! Everyone changes status every few seconds.

use deskwire_client::Status;
use tokio::time::sleep;

use super::person::Person;
use crate::faults::{between, pick};

pub const STATUSES: [Status; 4] = [Status::Online, Status::Busy, Status::Away, Status::Invisible];

pub async fn keep_changing(person: &Person) {
    let dice = &mut person.dice("status");
    loop {
        sleep(between(dice, 200, 5000)).await;
        let (status, journal) = (*pick(dice, &STATUSES), person.journal.clone());
        // One change at a time, so that it is plain which was the last.
        if let Some((device, client)) = person.any_client(dice)
            && person.journal.lock().devices[device].status.take().is_some()
        {
            person.meanwhile(async move {
                if client.set_status(status).await.is_ok() {
                    journal.lock().devices[device].status = Some(status);
                }
            });
        }
    }
}
