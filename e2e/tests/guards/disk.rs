//! A standalone server whose disk fills.

use std::fs::{self, File};
use std::io;
use std::time::Instant;

use deskwire_e2e::{Client, Sandbox, Standalone, eventually};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Error, Receipt};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::json;

use crate::scene::{assert_memory_within_mib, turn};
use crate::support::*;

/// For `unshare`. The disk is the process's own, and goes with it.
const ON_A_SMALL_DISK: [&str; 5] =
    ["-rm", "sh", "-ec", r#"mkdir -p deskwire-data; mount -t tmpfs -o size=24m tmpfs deskwire-data; exec "$@""#, "sh"];

fn prepare() -> Standalone {
    Standalone::on(&Sandbox::new(), json!({ "mode": "im", "send_rate_limit": 0, "mailbox_bytes": 1 << 30 }))
}

async fn send_until_refused(sender: &mut Client) -> (Vec<Receipt>, Error) {
    let (text, mut receipts) = ("x".repeat(60_000), Vec::new());
    for _ in 0..1000 {
        let began = Instant::now();
        let outcome = sender.send("reader", &text).await;
        assert_took_at_most(began, promised_secs(5));
        match outcome {
            Ok(receipt) => receipts.push(receipt),
            refused => return (receipts, assert_refused(refused, ErrorCode::Unavailable)),
        }
    }
    panic!("the disk never fills");
}

/// The reader logs in and acks all that was receipted, and then sends work again.
async fn assert_recovers(standalone: &Standalone, sender: &mut Client, receipts: Vec<Receipt>) {
    assert!(!receipts.is_empty());
    let mut reader = standalone.node.login("reader").await;
    let last_words = format!("room again after {}", receipts[0].message_id);
    for receipt in receipts {
        assert_eq!(reader.receive().await.message_id, receipt.message_id);
    }
    send_until_accepted(sender, "reader", &last_words).await;
    assert_eq!(reader.receive().await.text, last_words);
    assert_memory_within_mib(&standalone.node, 200);
}

#[tokio::test]
async fn before_the_disk_is_full_sends_are_refused_while_logins_and_acks_go_on() {
    let (_turn, mut standalone) = (turn().await, prepare());
    standalone.node.run_under("unshare", &ON_A_SMALL_DISK);
    standalone.node.start().await;
    standalone.node.center().account("reader").await;
    let mut sender = standalone.node.login("sender").await;

    let (receipts, refusal) = send_until_refused(&mut sender).await;
    assert!(refusal.message.contains("nearly out of memory or disk space"), "{refusal}");
    assert!(standalone.node.admin().is_ready().await);
    assert_recovers(&standalone, &mut sender, receipts).await;

    // Another program takes the rest of the disk for a while.
    let ballast = format!("/proc/{}/cwd/deskwire-data/ballast", standalone.node.pid());
    let filled = io::copy(&mut io::Read::take(io::repeat(0), 32 << 20), &mut File::create(&ballast).unwrap());
    assert_eq!(filled.unwrap_err().kind(), io::ErrorKind::StorageFull);
    let (mut receipts, _) = send_until_refused(&mut sender).await;
    fs::remove_file(ballast).unwrap();
    receipts.push(send_until_accepted(&mut sender, "reader", "the ballast is gone").await);
    assert_recovers(&standalone, &mut sender, receipts).await;
}

#[tokio::test]
async fn when_writes_fail_clients_are_told_and_stay_and_nothing_receipted_is_lost() {
    let (_turn, mut standalone) = (turn().await, prepare());
    // A write past the limit then fails, as on a full disk, where the signal would end the process.
    standalone.node.run_under("sh", &["-c", r#"trap "" XFSZ; exec "$@""#, "sh"]);
    standalone.node.start().await;
    standalone.node.center().account("reader").await;
    let mut sender = standalone.node.login("sender").await;
    let limit_files_to = |bytes| {
        let limit = Rlimit { current: bytes, maximum: None };
        prlimit(Pid::from_raw(standalone.node.pid() as i32), Resource::Fsize, limit).unwrap();
    };

    limit_files_to(Some(2 << 20));
    let (receipts, refusal) = send_until_refused(&mut sender).await;
    assert!(refusal.message.contains("disk may be full"), "{refusal}");
    standalone.node.logs("cannot write to the data file").await;
    sender.ping().await;

    limit_files_to(None);
    let (admin, node) = (standalone.node.admin(), &standalone.node);
    eventually("it has rejoined", async || node.log().contains("rejoined the store") && admin.is_ready().await).await;
    assert_recovers(&standalone, &mut sender, receipts).await;
}
