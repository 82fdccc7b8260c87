//! Connecting and logging in.

use std::net::SocketAddr;

use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::{Error, Login, Platform, Status};
use futures_util::future::BoxFuture;

use crate::{Accounts, Client, Connection, FilePort, Wire};

/// A UserCenter or the ServiceCenter, as a client sees it.
#[derive(Clone)]
pub struct Center {
    pub tcp: SocketAddr,
    pub websocket: SocketAddr,
    pub serves_engineers: bool,
    pub accounts: Accounts,
}

impl Center {
    /// Makes an account of the kind that logs in here, and returns its token.
    pub async fn account(&self, uid: &str) -> String {
        self.accounts.token(uid, self.serves_engineers).await
    }

    pub fn files(&self) -> FilePort {
        FilePort(self.websocket)
    }

    /// A client that has not logged in.
    pub async fn connect(&self, wire: Wire) -> Client {
        let address = if wire == Wire::Tcp { self.tcp } else { self.websocket };
        Client::new(Connection::open(address, wire).await)
    }

    /// By default from a browser, on WebSocket with JSON, with an account made for the purpose.
    pub fn login(&self, uid: &str) -> LoginBuilder {
        let login = Login { uid: uid.into(), platform: Platform::Web.into(), ..Login::default() };
        LoginBuilder { center: self.clone(), wire: Wire::WebSocketJson, token: None, login }
    }
}

/// Awaiting it gives a logged-in `Client`; `attempt` is for a login that may be refused.
#[must_use]
pub struct LoginBuilder {
    center: Center,
    wire: Wire,
    token: Option<String>,
    login: Login,
}

impl LoginBuilder {
    pub fn wire(self, wire: Wire) -> Self {
        Self { wire, ..self }
    }

    /// Uses this token, and makes no account.
    pub fn token(self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    pub fn platform(self, platform: Platform) -> Self {
        self.with(|login| login.set_platform(platform))
    }

    pub fn status(self, status: Status) -> Self {
        self.with(|login| login.set_status(status))
    }

    pub fn push_id(self, push_id: &str) -> Self {
        self.with(|login| login.push_id = push_id.into())
    }

    pub fn instance(self, instance_id: &str) -> Self {
        self.with(|login| login.instance_id = instance_id.into())
    }

    pub fn resume(self) -> Self {
        self.with(|login| login.resume = true)
    }

    pub fn with(mut self, change: impl FnOnce(&mut Login)) -> Self {
        change(&mut self.login);
        self
    }

    /// The request alone, for a test that writes it itself.
    pub async fn request(&self) -> Request {
        let token = match &self.token {
            Some(token) => token.clone(),
            None => self.center.account(&self.login.uid).await,
        };
        Request::Login(Login { token, ..self.login.clone() })
    }

    /// A refusal is returned once the server has closed the connection, as it must.
    pub async fn attempt(self) -> Result<Client, Error> {
        let request = self.request().await;
        let mut client = self.center.connect(self.wire).await;
        let id = client.start(request).await;
        match client.welcomed(id).await {
            Ok(()) => Ok(client),
            Err(refusal) => {
                client.closed().await;
                Err(refusal)
            }
        }
    }
}

impl IntoFuture for LoginBuilder {
    type Output = Client;
    type IntoFuture = BoxFuture<'static, Client>;

    fn into_future(self) -> Self::IntoFuture {
        let uid = self.login.uid.clone();
        Box::pin(async move { self.attempt().await.unwrap_or_else(|error| panic!("{uid} could not log in: {error}")) })
    }
}
