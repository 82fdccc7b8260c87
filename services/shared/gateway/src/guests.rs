//! `POST /guest`: an account for a visitor whom no backend vouches for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::ACCESS_CONTROL_ALLOW_ORIGIN;
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Extension, Json, Router};
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Error, Guest};
use deskwire_store::steps::guest::{AdmitGuest, ExpireGuests};
use ipnet::IpNet;
use parking_lot::Mutex;

use crate::allowance::{Allowance, network};
use crate::{ClientAddress, Gateway, HttpError, random_secret};

const EXPIRY_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct GuestSettings {
    pub are_admitted: bool,
    /// From a guest's last login to the end of the account.
    pub life: Duration,
}

struct Reception {
    gateway: Arc<Gateway>,
    arrivals: Mutex<Allowance<IpNet>>,
}

impl Gateway {
    pub(crate) fn guest_routes(self: &Arc<Self>) -> Router {
        let reception =
            Reception { gateway: self.clone(), arrivals: Allowance::new(20, Duration::from_secs(30)).into() };
        // Any page may read a refusal, so that its developer sees the cause.
        let answer = async |State(reception): State<Arc<Reception>>, Extension(address), request: HeaderMap| {
            let guest = reception.admit(address, &request).await;
            ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], guest.map(Json).map_err(HttpError::from)).into_response()
        };
        Router::new().route("/guest", post(answer)).with_state(Arc::new(reception))
    }

    /// Also while no new guests are admitted.
    pub(crate) async fn expire_guests(self: Arc<Self>) {
        let life = self.settings.guests.life;
        loop {
            tokio::time::sleep(EXPIRY_INTERVAL.min(life)).await;
            while let Ok(true) = self.store.run(&ExpireGuests { life }).await {}
        }
    }
}

impl Reception {
    async fn admit(&self, ClientAddress(address): ClientAddress, request: &HeaderMap) -> Result<Guest, Error> {
        let Gateway { settings, store, .. } = &*self.gateway;
        if !settings.guests.are_admitted {
            return Err(ErrorCode::Forbidden.because("`guest_login` is off; get a token from your backend"));
        } else if !settings.origins.allow(request) {
            return Err(ErrorCode::Forbidden.because("this page's origin is not in `allowed_origins`"));
        }
        {
            let (mut arrivals, now) = (self.arrivals.lock(), Instant::now());
            if let Some(wait) = arrivals.wait(&network(address), now) {
                return Err(ErrorCode::RateLimited.because("too many guests from this address").retry_after(wait));
            }
            arrivals.charge(network(address), now);
        }
        let (uid, token) = (format!("guest-{}", hex::encode(rand::random::<[u8; 10]>())), random_secret());
        store.run(&AdmitGuest { uid: &uid, token: &token, life: settings.guests.life }).await?;
        Ok(Guest { uid, token })
    }
}
