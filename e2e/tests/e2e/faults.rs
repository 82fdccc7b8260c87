//! A few short seeds of the fault run, and proof that its checker can fail. `e2e/faults` runs seeds of full size.

mod regressions;

use std::time::Duration;

use deskwire_e2e::faults::{Fault, Link, Plan, Planned, Promise, Run, Size};
use redis::AsyncTypedCommands;
use tokio::time::interval;

async fn assert_survives(seed: u64) {
    let report = Run::start(Plan::new(seed, Size::SHORT)).await.finish().await;
    if !report.violations.is_empty() {
        report.logs.iter().for_each(|(name, log)| eprintln!("---- {name} ----\n{log}"));
        panic!("{report}");
    }
    assert!(report.receipted >= 100 && report.faults.len() >= Size::SHORT.faults - 3, "too little happened: {report}");
    assert!(report.ticket_changes.contains_key("opened"), "nobody wrote to a ticket: {report}");
}

#[tokio::test]
async fn seeds_1_and_2_break_no_promise() {
    assert_survives(1).await;
    assert_survives(2).await;
}

#[tokio::test]
async fn seed_3_breaks_no_promise() {
    assert_survives(3).await;
}

#[tokio::test]
async fn the_checker_notices_messages_stolen_from_mailboxes_tickets_and_outboxes() {
    // With half the users cut off, their messages wait in Redis, where the thief can get at them. So do those of
    // the tickets that find no engineer, and with SQL cut off those on their way into the history.
    let cut = |link| Planned { fault: Fault::Cut(link), at: Duration::ZERO, lasts: Duration::from_secs(3) };
    let faults = [Link::Users(0), Link::Engineers(0), Link::ToSql].map(cut).into();
    let run = Run::start(Plan { faults, ..Plan::new(1, Size::SHORT) }).await;
    let mut redis = run.redis().await;
    let steal = async {
        let mut rounds = interval(Duration::from_millis(200));
        loop {
            rounds.tick().await;
            for pattern in ["off:*", "deskwire:held:*", "deskwire:outbox:history"] {
                for key in redis.keys(pattern).await.unwrap_or_default() {
                    let _ = redis.del(key).await;
                }
            }
        }
    };
    let report = tokio::select! {
        report = run.finish() => report,
        report = steal => report,
    };
    for (promise, words) in [
        (Promise::Delivery, "has a receipt, and never arrived"),
        (Promise::Tickets, "has a receipt, and reached no engineer"),
        (Promise::History, " 0 times"),
    ] {
        let mut losses = report.violations.iter().filter(|violation| violation.promise == promise);
        assert!(losses.any(|loss| loss.detail.ends_with(words)), "{words}: {report}");
    }
    assert_eq!(report.recovery, None);
}
