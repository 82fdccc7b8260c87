//! Some people add devices, switch between them, and log in several times at once.

use deskwire_client::Platform;
use rand::RngExt;
use rand::rngs::StdRng;
use tokio::time::sleep;

use super::person::Person;
use crate::faults::journal::Habit;
use crate::faults::{between, pick};

const PLATFORMS: [Platform; 5] = [Platform::Web, Platform::Windows, Platform::Android, Platform::Ios, Platform::Uwp];

pub async fn keep_roaming(person: &Person) {
    if !matches!(person.account.habit, Habit::Roaming | Habit::Visiting) {
        return;
    }
    let dice = &mut person.dice("roaming");
    loop {
        sleep(between(dice, 200, 5000)).await;
        let platform = *pick(dice, &PLATFORMS);
        match dice.random_range(0..5) {
            0 => person.log_in(platform, dice),
            1 => (0..dice.random_range(2..=4)).for_each(|_| person.log_in(platform, dice)),
            2 => {
                put_one_away(person, dice);
                person.log_in(platform, dice);
            }
            _ => put_one_away(person, dice),
        }
    }
}

fn put_one_away(person: &Person, dice: &mut StdRng) {
    let logs_out: bool = dice.random();
    let Some((device, client)) = person.any_client(dice) else { return };
    person.journal.lock().devices[device].client = None;
    person.meanwhile(async move { if logs_out { drop(client.logout().await) } else { client.close().await } });
}
