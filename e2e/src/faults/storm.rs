//! Inflicts a plan's faults, and undoes each when its time is up.

use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::region::Region;
use super::webhook::Health;
use super::{Fault, Link, Plan, Planned};
use crate::infra::ask_redis;
use crate::{Relay, eventually};

/// A fault that took place.
pub struct Struck {
    pub fault: Fault,
    pub began: SystemTime,
    pub ended: SystemTime,
}

/// Returns when the last fault has ended: every process is started, every link carries, every webhook answers.
pub async fn rage(plan: &Plan, region: &Region) -> Vec<Struck> {
    let faults = plan.faults.iter().map(async |&Planned { fault, at, lasts }| {
        sleep(at).await;
        let began = SystemTime::now();
        inflict(fault, lasts, region).await.then(|| Struck { fault, began, ended: SystemTime::now() })
    });
    join_all(faults).await.into_iter().flatten().collect()
}

/// False if the fault found nothing to strike.
async fn inflict(fault: Fault, lasts: Duration, region: &Region) -> bool {
    match fault {
        Fault::Kill(server) | Fault::Restart(server) => {
            let mut program = region.servers.hold(server).await;
            if fault == Fault::Kill(server) {
                program.process().kill();
            } else {
                program.process().terminate().await;
            }
            sleep(lasts).await;
            program.start().await;
        }
        Fault::Freeze(server) => {
            let mut program = region.servers.hold(server).await;
            program.process().freeze();
            sleep(lasts).await;
            // A deposed ServiceCenter may have been on its way out.
            if program.process().is_running() {
                program.process().thaw();
            }
        }
        Fault::Cut(link) | Fault::Swallow(link) => {
            let relay = &region.links[&link];
            if fault == Fault::Cut(link) {
                relay.cut()
            } else {
                relay.swallow()
            }
            sleep(lasts).await;
            relay.restore();
        }
        Fault::Delay(link, delay) => {
            region.links[&link].delay(delay);
            sleep(lasts).await;
            region.links[&link].delay(Duration::ZERO);
        }
        Fault::LoseReply(center, step) => {
            return timeout(lasts, lose_reply(&region.links[&Link::ToRedis(center)], step)).await.is_ok();
        }
        Fault::FlushScripts => {
            let flush = async || ask_redis::<()>(region.redis_port, "SCRIPT FLUSH").await.is_ok();
            eventually("Redis forgets its scripts", flush).await;
        }
        Fault::WebhookFails(destination) | Fault::WebhookHangs(destination) => {
            let webhook = region.webhook(destination);
            webhook.set(if fault == Fault::WebhookFails(destination) { Health::Failing } else { Health::Hanging });
            sleep(lasts).await;
            webhook.set(Health::Working);
        }
    }
    true
}

async fn lose_reply(relay: &Relay, step: &str) {
    let argument = format!("\r\n{step}\r\n");
    // Only an array shows that the script ran. Anything else is an error such as NOSCRIPT.
    while !relay.lose_reply_to(argument.as_bytes()).await.starts_with(b"*") {}
}
