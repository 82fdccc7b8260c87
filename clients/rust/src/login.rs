//! Opening a session: connect, log in, and replace a refused token once.

use std::io;
use std::time::Duration;

use deskwire_schemas::v1::Login;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use tokio::time::{Instant, sleep, timeout_at};

use crate::backoff::Backoff;
use crate::endpoint::Endpoint;
use crate::link::Link;
use crate::options::TokenSource;
use crate::{Error, ErrorCode, Welcome};

const FIRST_LOGIN_PATIENCE: Duration = Duration::from_secs(30);
const LOGIN_ID: u32 = 1;

pub(crate) struct Dialer {
    pub endpoint: Endpoint,
    timeout: Duration,
    token: String,
    token_source: Option<TokenSource>,
    /// The token came from the source and has not opened a session yet, so its refusal is final.
    token_is_fresh: bool,
    /// A login's outcome is unknown. A server that was held up may yet run it, and so replace a later session of ours.
    pub has_stray_login: bool,
}

impl Dialer {
    pub fn new(endpoint: Endpoint, timeout: Duration, token: String, token_source: Option<TokenSource>) -> Self {
        Self { endpoint, timeout, token, token_source, token_is_fresh: false, has_stray_login: false }
    }

    /// Repeats the login only while the server itself asks for that.
    pub async fn first_login(&mut self, login: &Login, backoff: Backoff) -> Result<(Link, Welcome), Error> {
        let deadline = Instant::now() + FIRST_LOGIN_PATIENCE;
        let mut failures = 0;
        loop {
            let error = match self.login(login).await {
                Err(error @ (Error::Refused(_) | Error::Goodbye(_))) => error,
                outcome => return outcome,
            };
            match error.retry_after().map(|wait| backoff.delay(failures, wait)) {
                Some(delay) if Instant::now() + delay < deadline => sleep(delay).await,
                _ => return Err(error),
            }
            failures += 1;
        }
    }

    pub async fn login(&mut self, login: &Login) -> Result<(Link, Welcome), Error> {
        let mut outcome = self.try_token(login).await;
        if outcome.as_ref().is_err_and(|error| error.code() == Some(ErrorCode::Unauthorized))
            && !self.token_is_fresh
            && let Some(fetch) = &mut self.token_source
        {
            self.token = fetch().await.map_err(|cause| Error::TokenRefresh(cause.into()))?;
            self.token_is_fresh = true;
            outcome = self.try_token(login).await;
        }
        self.token_is_fresh &= outcome.is_err();
        self.has_stray_login |= outcome.as_ref().is_err_and(leaves_outcome_unknown);
        outcome
    }

    async fn try_token(&mut self, login: &Login) -> Result<(Link, Welcome), Error> {
        let deadline = Instant::now() + self.timeout;
        let opened = timeout_at(deadline, self.endpoint.open()).await;
        let mut link = opened.map_err(|_| self.endpoint.unreachable(io::ErrorKind::TimedOut.into()))??;
        link.queue(LOGIN_ID, Request::Login(Login { token: self.token.clone(), ..login.clone() }));
        match timeout_at(deadline, link.receive()).await.map_err(|_| Error::Silent)??.body {
            Some(Body::Welcome(welcome)) => Ok((link, welcome)),
            Some(Body::Error(refusal)) => Err(refusal.into()),
            Some(Body::Goodbye(goodbye)) => Err(goodbye.into()),
            _ => Err(Error::link_lost(io::Error::other("the answer to the login is not a welcome"))),
        }
    }
}

fn leaves_outcome_unknown(error: &Error) -> bool {
    matches!(error, Error::Silent | Error::LinkLost(_)) || error.code() == Some(ErrorCode::Unavailable)
}
