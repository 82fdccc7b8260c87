//! Two users who chat all through a test, on a thread of their own so that the test's load is not counted as delay.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use deskwire_e2e::Center;
use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::support::*;

const PAUSE: Duration = Duration::from_millis(50);

pub struct Bystanders {
    chat: JoinHandle<()>,
    stop: DropGuard,
}

impl Bystanders {
    pub async fn start(center: &Center) -> Self {
        let (center, stop, (logged_in, ready)) = (center.clone(), CancellationToken::new(), oneshot::channel());
        let stopped = stop.clone();
        let chat = async move {
            let (mut ann, mut ben) = (center.login("ann").await, center.login("ben").await);
            logged_in.send(()).unwrap();
            loop {
                let (began, is_last) = (Instant::now(), stopped.is_cancelled());
                assert_no_more_mail(&mut ann, "ben", &mut ben).await;
                assert_took_at_most(began, promised_secs(5));
                if is_last {
                    return;
                }
                tokio::time::sleep(PAUSE).await;
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let chat = thread::spawn(move || runtime.block_on(chat));
        ready.await.expect("the bystanders log in");
        Self { chat, stop: stop.drop_guard() }
    }

    /// Neither lost their session, no request of theirs was refused, and each message came in time.
    pub fn assert_undisturbed(self) {
        drop(self.stop);
        assert!(self.chat.join().is_ok(), "the bystanders noticed");
    }
}
