//! From a connection's first frame to a session.

use std::net::IpAddr;
use std::sync::Arc;

use deskwire_schemas::ErrorCode;
use deskwire_schemas::cluster::notice::News;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{ClientFrame, Empty, Error, OtherLogin, Status, Welcome};
use deskwire_store::steps::SessionId;
use deskwire_store::steps::session::Login;
use deskwire_store::{Role, StoreError};

use super::delivery::Delivery;
use super::requests::{self, Requests};
use super::silence::Silence;
use super::{Reconciling, Session};
use crate::Gateway;
use crate::wire::Connection;

impl Session {
    /// A refused login gets its connection back, with the error queued.
    pub async fn log_in(
        gateway: &Arc<Gateway>,
        mut connection: Connection,
        ClientFrame { id: request_id, request }: ClientFrame,
        address: IpAddr,
    ) -> Result<Self, Connection> {
        let id = SessionId::random();
        let admitted = async {
            let Some(Request::Login(request)) = request else {
                return Err(ErrorCode::Unauthorized.because("the first request must be `login`"));
            };
            requests::require_id(request_id)?;
            let class = request.check()?;
            let status = if request.status() == Status::Offline { Status::Online } else { request.status() };
            let inbox = gateway.sessions.add(id).ok_or(StoreError::Unavailable("this node is shutting down"))?;
            let server_id = gateway.store.server_id();
            let step = Login { request: &request, session: id, class, status, address, server_id };
            let logged_in = gateway.store.run(&step).await?;
            Ok::<_, Error>((inbox, step.badge(&logged_in), status, logged_in, request))
        };
        let (inbox, badge, status, logged_in, request) = match admitted.await {
            Ok(admitted) => admitted,
            Err(error) => {
                tracing::debug!(%address, code = error.code, "refused a login");
                gateway.sessions.remove(id);
                connection.queue_error(request_id, error);
                return Err(connection);
            }
        };

        tracing::debug!(uid = ?badge.uid, class = ?badge.class, %address, "logged in");
        gateway.sessions.confirm(id, &badge.uid);
        gateway.observer.status_changed(&badge, status);
        gateway.notify(logged_in.replaced, &News::Check(Empty {}));
        let other_login = OtherLogin { platform: request.platform, address: address.to_string() };
        gateway.notify(logged_in.others, &News::OtherLogin(other_login));

        let welcome = Welcome {
            server_id: gateway.store.server_id().into(),
            server_version: env!("CARGO_PKG_VERSION").into(),
            heartbeat_timeout_ms: gateway.settings.idle_timeout.as_millis() as u32,
        };
        connection.queue(request_id, Body::Welcome(welcome));
        Ok(Self {
            gateway: gateway.clone(),
            id,
            badge,
            instance_id: request.instance_id.into(),
            status,
            inbox,
            delivery: Delivery::start(logged_in.page, gateway.role == Role::User, &mut connection),
            requests: Requests::default(),
            reconciling: Reconciling::default(),
            silence: Silence::new(),
            connection,
            ending: None,
        })
    }
}
