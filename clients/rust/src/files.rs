//! Attachments: the session asks for a link, and the bytes stream over HTTP.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use deskwire_schemas::limits;
use deskwire_schemas::v1::client_frame::Request;
use deskwire_schemas::v1::server_frame::Body;
use deskwire_schemas::v1::{Download, Link};
use futures_util::StreamExt;
use futures_util::stream::try_unfold;
use reqwest::header::CONTENT_LENGTH;
use reqwest::{ClientBuilder, RequestBuilder, Response, redirect};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{Notify, Semaphore};
use tokio::time::timeout;
use url::Url;

use crate::endpoint::{Endpoint, tls_config};
use crate::{Attachment, Client, Error, Refusal, Upload};

const CHUNK_BYTES: usize = 64 * 1024;
/// The server gives up on an upload after as long a silence.
const STALL: Duration = Duration::from_secs(30);
/// Longer, so that the server's own answer comes first, and so that it has time to store the last part.
const UPLOAD_STALL: Duration = STALL.saturating_mul(2);
const WITHDRAWAL_TIME: Duration = Duration::from_secs(5);
/// As many as the server takes for one conversation.
const UPLOADS_AT_ONCE: usize = 8;

impl Client {
    /// Stores the first `file.size` bytes of `content`, for a [`Draft`](crate::Draft) to `file.to`.
    ///
    /// Eight uploads run at once, and more wait. The bytes are sent once, since a reader cannot be rewound. After a
    /// failure the file stops counting against the quota; if the server cannot be told, that takes up to a day.
    pub async fn upload(
        &self,
        file: Upload,
        content: impl AsyncRead + Send + Unpin + 'static,
    ) -> Result<Attachment, Error> {
        file.check()?;
        let _slot = self.files.upload_slots.acquire().await;
        let (url, attachment) = self.link(Request::Upload(file)).await?;
        let http = self.files.http(&url)?.build().map_err(failed)?;
        let outcome = put(http.put(url.clone()), content, attachment.size).await;
        if outcome.is_err() {
            // A link that was refused stays good, and would hold its share of the quota.
            let _ = http.delete(url).timeout(WITHDRAWAL_TIME).send().await;
        }
        outcome.map(|()| attachment)
    }

    /// Writes an attachment to `destination`, and returns its description. After a failure, a part may be written.
    pub async fn download(
        &self,
        attachment_id: &str,
        destination: &mut (impl AsyncWrite + Unpin),
    ) -> Result<Attachment, Error> {
        limits::check_id("attachment_id", attachment_id)?;
        let (url, attachment) = self.link(Request::Download(Download { attachment_id: attachment_id.into() })).await?;
        let http = self.files.http(&url)?.read_timeout(STALL).build().map_err(failed)?;
        let mut response = accepted(http.get(url).send().await).await?;
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            destination.write_all(&chunk).await.map_err(Error::file_transfer)?;
        }
        destination.flush().await.map_err(Error::file_transfer)?;
        Ok(attachment)
    }

    async fn link(&self, request: Request) -> Result<(Url, Attachment), Error> {
        match self.request(request).await? {
            Body::Link(link) => self.files.url(&link).zip(link.attachment).ok_or(Error::UnexpectedReply),
            _ => Err(Error::UnexpectedReply),
        }
    }
}

/// Where links lead.
pub(crate) struct FileServer {
    base: Url,
    /// The session's own port speaks no HTTP, so each link names the one that does.
    takes_port_from_link: bool,
    root_certificates: Option<Vec<u8>>,
    upload_slots: Semaphore,
}

impl FileServer {
    pub fn new(
        endpoint: &Endpoint,
        base: Option<&str>,
        root_certificates: Option<Vec<u8>>,
    ) -> Result<Arc<Self>, Error> {
        let takes_port_from_link = base.is_none() && !endpoint.is_websocket();
        let text = base.map_or_else(|| endpoint.http_origin(), str::to_owned);
        let base = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.ok_or_else(|| Error::BadOptions(format!("`{text}` is not an http:// or https:// URL")))?;
        Ok(Arc::new(Self {
            base,
            takes_port_from_link,
            root_certificates,
            upload_slots: Semaphore::new(UPLOADS_AT_ONCE),
        }))
    }

    fn url(&self, link: &Link) -> Option<Url> {
        let (mut url, (path, query)) = (self.base.clone(), link.path.split_once('?')?);
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        url.set_query(Some(query));
        if self.takes_port_from_link {
            url.set_port(Some(link.port.try_into().ok()?)).ok()?;
        }
        Some(url)
    }

    /// It goes straight to the server, as the session does.
    fn http(&self, url: &Url) -> Result<ClientBuilder, Error> {
        let http = reqwest::Client::builder().no_proxy().redirect(redirect::Policy::none()).connect_timeout(STALL);
        Ok(match url.scheme() {
            "https" => http.tls_backend_preconfigured(tls_config(self.root_certificates.as_deref())?),
            // Or it would load the platform's roots, which a container may lack.
            _ => http.tls_certs_only([]),
        })
    }
}

async fn put(
    request: RequestBuilder,
    content: impl AsyncRead + Send + Unpin + 'static,
    size: u64,
) -> Result<(), Error> {
    let chunks = try_unfold(content.take(size), |mut content| async {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        match content.read_buf(&mut chunk).await? {
            0 if content.limit() > 0 => Err(io::Error::other("the content is shorter than its `size`")),
            0 => Ok(None),
            _ => Ok(Some((chunk, content))),
        }
    });
    // The library's timeouts would also end a long upload that is moving.
    let moved = Arc::new(Notify::new());
    let watched = moved.clone();
    let stalled = async { while timeout(UPLOAD_STALL, watched.notified()).await.is_ok() {} };
    let body = reqwest::Body::wrap_stream(chunks.inspect(move |_| moved.notify_one()));
    let answered = async { accepted(request.header(CONTENT_LENGTH, size).body(body).send().await).await };
    tokio::select! {
        response = answered => response.map(drop),
        () = stalled => Err(Error::file_transfer(io::ErrorKind::TimedOut.into())),
    }
}

async fn accepted(response: reqwest::Result<Response>) -> Result<Response, Error> {
    let response = response.map_err(failed)?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    Err(match response.json::<Refusal>().await {
        Ok(refusal) if !refusal.code.is_empty() => refusal.into(),
        _ => Error::file_transfer(io::Error::other(format!("the answer was {status}"))),
    })
}

/// Keeps only the first cause: the outer ones say little, and name the link, which is a secret.
fn failed(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    Error::file_transfer(io::Error::other(causes.last().unwrap_or(&error).to_string()))
}

#[test]
fn a_link_leads_to_the_sessions_host_unless_a_base_is_named() {
    let link = Link { path: "/files/a?expires=1".into(), port: 13889, ..Link::default() };
    for (address, base, leads_to) in [
        ("tcp://[::1]:13888", None, "http://[::1]:13889"),
        ("ws://chat.example:8080/support", None, "http://chat.example:8080"),
        ("tcp://chat.example:13888", Some("https://files.example/desk/"), "https://files.example/desk"),
    ] {
        let server = FileServer::new(&Endpoint::new(address, None).unwrap(), base, None).unwrap();
        assert_eq!(server.url(&link).unwrap().as_str(), format!("{leads_to}/files/a?expires=1"));
    }
}
