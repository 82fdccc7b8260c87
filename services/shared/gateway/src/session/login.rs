//! From a connection's first frame to a session.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use deskwire_liveness::session::{self, SessionName};
use deskwire_schemas::cluster::notice::News;
use deskwire_schemas::store::SessionRecord;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{self, ClientFrame, Empty, Error, OtherLogin, Status, Welcome};
use deskwire_schemas::{ErrorCode, unix_ms};
use deskwire_store::steps::SessionId;
use deskwire_store::steps::session::Login;
use deskwire_store::{Role, StoreError};
use deskwire_telemetry::metrics::{Label, METRICS};
use deskwire_telemetry::trace::{Span, SpanKind};
use tokio::time::timeout;

use super::delivery::{Arrival, Delivery};
use super::requests::{self, Requests};
use super::silence::Silence;
use super::{Pulse, Reconciling, Session};
use crate::inbox::Event;
use crate::wire::Connection;
use crate::{Gateway, proxy};

/// With the time that the store may take, a login is still answered within 5 s.
const LOGIN_QUEUE_TIME: Duration = Duration::from_millis(1500);

impl Session {
    /// A refused login gets its connection back, with the error queued.
    pub async fn log_in(
        gateway: &Arc<Gateway>,
        mut connection: Connection,
        ClientFrame { id: request_id, request }: ClientFrame,
        address: IpAddr,
    ) -> Result<Self, Connection> {
        let mut span = Span::start("login", SpanKind::Server).with("client.address", || address.to_string());
        let wants_heartbeat = matches!(&request, Some(Request::Login(login)) if login.heartbeat);
        let heartbeat_id = if wants_heartbeat { session::secret_from(rand::random()) } else { String::new() };
        let id = SessionName::of(&heartbeat_id).map_or_else(SessionId::random, |name| SessionId(name.0));
        let admitted = async {
            let Some(Request::Login(request)) = request else {
                return Err(ErrorCode::Unauthorized.because("the first request must be `login`"));
            };
            requests::require_id(request_id)?;
            let class = request.check()?;
            let status = if request.status() == Status::Offline { Status::Online } else { request.status() };
            // The turn comes first, so that those who wait for it hold no slots.
            let slot = async { (gateway.turns.take(address, &request.uid).await, gateway.login_slots.acquire().await) };
            let slot = timeout(LOGIN_QUEUE_TIME, slot).await;
            let _slot = slot.map_err(|_| busy("more logins at once than this node can serve"))?;
            if let Some(wait) = gateway.guesses.lock().wait(address, &request.uid, Instant::now()) {
                return Err(ErrorCode::RateLimited
                    .because("too many failed logins from this address")
                    .retry_after(wait));
            }
            let inbox = gateway.sessions.add(id).ok_or(StoreError::Unavailable("this node is shutting down"))?;
            let server_id = gateway.store.server_id();
            let record = (gateway.role == Role::Engineer).then(|| record(id, &request, address, server_id));
            let step =
                Login { request: &request, session: id, class, status, address, server_id, record: record.as_deref() };
            let logged_in = gateway.store.run(&step).await.inspect_err(|error| {
                if error.code() == ErrorCode::Unauthorized {
                    let is_proxy = proxy::is_trusted(address, &gateway.settings.trusted_proxies);
                    gateway.guesses.lock().failed(address, is_proxy, &request.uid, Instant::now());
                }
            })?;
            Ok::<_, Error>((inbox, step.badge(&logged_in), status, logged_in, request, record))
        };
        let admitted = admitted.await;
        let outcome = admitted.as_ref().err().and_then(Error::kind).map_or("ok", ErrorCode::as_str);
        METRICS.logins.add(1, &[Label::new("outcome", outcome)]);
        let (inbox, badge, status, mut logged_in, request, record) = match admitted {
            Ok(admitted) => admitted,
            Err(error) => {
                tracing::debug!(%address, code = error.code, "refused a login");
                span.fail(&error.code);
                gateway.sessions.remove(id);
                connection.queue_error(request_id, error);
                return Err(connection);
            }
        };

        tracing::debug!(uid = ?badge.uid, class = ?badge.class, %address, "logged in");
        let _span = span.with("user.id", || request.uid.clone());
        gateway.count_connection(1);
        gateway.sessions.confirm(id, &badge.uid);
        gateway.observer.status_changed(&badge, status);
        gateway.notify(logged_in.replaced, &News::Check(Empty {}));
        let other_login = OtherLogin { platform: request.platform, address: address.to_string() };
        gateway.notify(logged_in.others, &News::OtherLogin(other_login));

        let welcome = Welcome {
            server_id: gateway.store.server_id().into(),
            server_version: env!("CARGO_PKG_VERSION").into(),
            heartbeat_timeout_ms: gateway.settings.idle_timeout.as_millis() as u32,
            heartbeat_address: if wants_heartbeat { gateway.settings.heartbeat_address.clone() } else { String::new() },
            heartbeat_id,
            acked: logged_in.page.acked,
        };
        connection.queue(request_id, Body::Welcome(welcome));
        logged_in.page.ticket.take().into_iter().for_each(|ticket| inbox.push(Event::Ticket(ticket)));
        let waiting = if gateway.role == Role::User { Arrival::Offline } else { Arrival::Replayed };
        Ok(Self {
            gateway: gateway.clone(),
            id,
            badge,
            instance_id: request.instance_id.into(),
            status,
            record,
            inbox,
            delivery: Delivery::start(logged_in.page, waiting, &mut connection),
            requests: Requests::default(),
            reconciling: Reconciling::default(),
            silence: Silence::new(),
            pulse: Pulse::default(),
            ticket: None,
            connection,
            ending: None,
        })
    }
}

fn record(session: SessionId, login: &v1::Login, address: IpAddr, server_id: &str) -> Box<SessionRecord> {
    Box::new(SessionRecord {
        session_id: session.to_hex(),
        uid: login.uid.clone(),
        platform: login.platform,
        address: address.to_string(),
        server_id: server_id.into(),
        login_at: unix_ms(SystemTime::now()),
        ..Default::default()
    })
}

/// Asks for a wait that is spread out, so that everyone who was refused does not return together.
pub fn busy(cause: &str) -> Error {
    ErrorCode::Unavailable.because(cause).retry_after(Duration::from_millis(rand::random_range(1000..10_000)))
}
