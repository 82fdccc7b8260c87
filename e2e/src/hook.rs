//! A web server that takes a node's webhook posts, and answers as a test tells it to.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use axum::http::{HeaderMap, StatusCode};
use bytes::Bytes;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::sandbox::loopback;
use crate::{Sandbox, in_time};

/// Runs on the test's runtime. A post waits for its answer, so a hook that is left alone is one that hangs.
pub struct Hook {
    pub url: String,
    posts: mpsc::UnboundedReceiver<Post>,
    arrivals: Arc<AtomicU64>,
    _serving: AbortOnDropHandle<std::io::Result<()>>,
    _sandbox: Arc<Sandbox>,
}

pub struct Post {
    pub headers: HeaderMap,
    pub bytes: Bytes,
    pub arrived: Instant,
    answer: oneshot::Sender<StatusCode>,
}

impl Hook {
    pub async fn start() -> Self {
        let sandbox = Sandbox::new();
        let address = loopback(sandbox.port());
        let listener = TcpListener::bind(address).await.expect("the hook's port");
        let (queue, posts) = mpsc::unbounded_channel();
        let arrivals = Arc::new(AtomicU64::new(0));
        let counter = arrivals.clone();
        let take = async move |headers, bytes| {
            let (answer, answered) = oneshot::channel();
            counter.fetch_add(1, Ordering::Relaxed);
            let _ = queue.send(Post { headers, bytes, arrived: Instant::now(), answer });
            answered.await.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
        };
        let routes = axum::Router::new().route("/hook", axum::routing::post(take));
        let serving = AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, routes).into_future()));
        Self { url: format!("http://{address}/hook"), posts, arrivals, _serving: serving, _sandbox: sandbox }
    }

    /// The next post, not answered.
    pub async fn next(&mut self) -> Post {
        in_time("a post to the webhook", self.next_whenever()).await
    }

    /// `next`, however long it takes to come.
    pub async fn next_whenever(&mut self) -> Post {
        self.posts.recv().await.expect("the hook is serving")
    }

    /// The body of the next post, answered with 200.
    pub async fn accept(&mut self) -> Value {
        self.next().await.answer(200)
    }

    /// Answers the next post with 200, however long it takes to come, and without reading it.
    pub async fn accept_whenever(&mut self) {
        let _ = self.next_whenever().await.answer.send(StatusCode::OK);
    }

    pub async fn accept_forever(&mut self) {
        loop {
            self.accept_whenever().await;
        }
    }

    pub fn arrivals(&self) -> u64 {
        self.arrivals.load(Ordering::Relaxed)
    }
}

impl Post {
    pub fn body(&self) -> Value {
        serde_json::from_slice(&self.bytes).expect("a JSON body")
    }

    pub fn header(&self, name: &str) -> String {
        self.headers[name].to_str().expect("a header in ASCII").into()
    }

    /// Returns the body.
    pub fn answer(self, status: u16) -> Value {
        let body = self.body();
        let _ = self.answer.send(StatusCode::from_u16(status).expect("an HTTP status"));
        body
    }
}
