//! A customer's web site, on another origin than Deskwire's.

use std::sync::Arc;

use axum::Router;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::{Sandbox, loopback};

/// On plain http and not on `localhost`, so its pages are no secure context.
pub struct Site {
    pub origin: String,
    port: u16,
    serving: Option<AbortOnDropHandle<()>>,
    _sandbox: Arc<Sandbox>,
}

impl Site {
    /// Picks the origin, which a server's settings may need before the pages can name the server.
    pub fn reserve() -> Self {
        let sandbox = Sandbox::new();
        let port = sandbox.port();
        Self { origin: format!("http://shop.test:{port}"), port, serving: None, _sandbox: sandbox }
    }

    pub async fn serve(&mut self, pages: Router) {
        let listener = TcpListener::bind(loopback(self.port)).await.expect("the site's port");
        let serving = async { axum::serve(listener, pages).await.expect("the site is served") };
        self.serving = Some(AbortOnDropHandle::new(tokio::spawn(serving)));
    }
}
