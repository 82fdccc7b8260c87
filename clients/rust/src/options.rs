//! What the application chooses before it connects.

use std::time::Duration;

use deskwire_schemas::v1::Login;
use futures_util::future::BoxFuture;

use crate::backoff::Backoff;
use crate::inbox::Volume;
use crate::{Client, Error, Events, Platform, Status, driver, random_id};

type Cause = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type TokenSource = Box<dyn FnMut() -> BoxFuture<'static, Result<String, Cause>> + Send>;

/// Where to connect, as whom, and how patiently. It holds the token, so it is not `Debug`.
#[must_use]
pub struct Options {
    pub(crate) address: String,
    pub(crate) root_certificates: Option<Vec<u8>>,
    pub(crate) files_url: Option<String>,
    pub(crate) login: Login,
    pub(crate) token_source: Option<TokenSource>,
    pub(crate) backoff: Backoff,
    pub(crate) ping_interval: Duration,
    pub(crate) reply_timeout: Duration,
    pub(crate) catch_up_patience: Duration,
    pub(crate) event_capacity: Volume,
}

impl Options {
    /// `address` is `tcp://host:port`, `tls://host:port`, or a `ws://` or `wss://` URL.
    pub fn new(address: impl Into<String>, uid: impl Into<String>, token: impl Into<String>) -> Self {
        let login = Login {
            uid: uid.into(),
            token: token.into(),
            platform: this_platform().into(),
            instance_id: random_id(),
            ..Login::default()
        };
        Self {
            address: address.into(),
            root_certificates: None,
            files_url: None,
            login,
            token_source: None,
            backoff: Backoff { first: Duration::from_millis(250), longest: Duration::from_secs(15) },
            // Below the 30 s after which some NATs and proxies forget an idle connection.
            ping_interval: Duration::from_secs(25),
            // Twice the time in which a server without its store says `unavailable`.
            reply_timeout: Duration::from_secs(10),
            // Twice what the server waits for its writer.
            catch_up_patience: Duration::from_secs(2),
            // Room for a whole mailbox at the server's default limits.
            event_capacity: Volume { events: 16_384, bytes: 32 << 20 },
        }
    }

    /// Picks the device class, in which an account has one session. By default, the system this was built for.
    pub fn platform(mut self, platform: Platform) -> Self {
        self.login.set_platform(platform);
        self
    }

    /// The status to log in with. Online by default.
    pub fn status(mut self, status: Status) -> Self {
        self.login.set_status(status);
        self
    }

    /// Names the app or its build. Passed on in pushes.
    pub fn channel_id(mut self, channel_id: impl Into<String>) -> Self {
        self.login.channel_id = channel_id.into();
        self
    }

    /// The device's address at its push service.
    pub fn push_id(mut self, push_id: impl Into<String>) -> Self {
        self.login.push_id = push_id.into();
        self
    }

    /// Beats over UDP once a second, so that the server sees a broken link within about 5 s. For desktops: on a
    /// phone it keeps the radio awake.
    pub fn heartbeat(mut self) -> Self {
        self.login.heartbeat = true;
        self
    }

    /// Called when a login gets `unauthorized`. If it fails, or its token is refused too, the client ends.
    pub fn refresh_token<F>(mut self, mut fetch: impl FnMut() -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<String, Cause>> + Send + 'static,
    {
        self.token_source = Some(Box::new(move || Box::pin(fetch())));
        self
    }

    /// Trusts only the certificates in this PEM text, in place of the platform's roots.
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.root_certificates = Some(pem.into());
        self
    }

    /// The `http://` or `https://` URL under which the server has `/files/`. By default a WebSocket client uses its own
    /// host and port, and a TCP client its host with the center's WebSocket port, which a proxy may not offer.
    pub fn files_url(mut self, base: impl Into<String>) -> Self {
        self.files_url = Some(base.into());
        self
    }

    /// A retry waits a random time up to `first`, doubled with each failure up to `longest`. By default 250 ms, 15 s.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        self.backoff = Backoff { first: usable(first), longest: usable(longest) };
        self
    }

    /// 25 s by default. The client pings more often if the server's idle timeout calls for it.
    pub fn ping_interval(mut self, interval: Duration) -> Self {
        self.ping_interval = usable(interval);
        self
    }

    /// How long a login may take, and a link may be silent while an answer is due. 10 s by default.
    pub fn reply_timeout(mut self, timeout: Duration) -> Self {
        self.reply_timeout = usable(timeout);
        self
    }

    /// How long a live message waits for earlier ones to be fetched from the history. 2 s by default.
    pub fn catch_up_patience(mut self, patience: Duration) -> Self {
        self.catch_up_patience = usable(patience);
        self
    }

    /// How much may wait in [`Events`], which says what happens beyond it. 16,384 events and 32 MiB by default.
    pub fn event_capacity(mut self, events: usize, bytes: usize) -> Self {
        // A session starts with `Disconnected`, `Connected` and perhaps `Roster`, and must get a message in as well.
        self.event_capacity = Volume { events: events.max(4) as u64, bytes: bytes.max(1) as u64 };
        self
    }

    /// Logs in, replacing any session that the account has in this device class, and from then on stays connected.
    ///
    /// A server that asks for patience is tried for 30 s. Any other failure of this first login is returned at once,
    /// because it is most likely a wrong address or token.
    pub async fn connect(self) -> Result<(Client, Events), Error> {
        driver::start(self).await
    }
}

/// Zero would spin, and `Duration::MAX` would overflow the clock.
fn usable(duration: Duration) -> Duration {
    duration.clamp(Duration::from_millis(1), Duration::from_hours(24))
}

fn this_platform() -> Platform {
    match std::env::consts::OS {
        "windows" => Platform::Windows,
        "macos" => Platform::Macos,
        "android" => Platform::Android,
        "ios" => Platform::Ios,
        _ => Platform::Linux,
    }
}
