//! Attachments. A session asks for a link, and the file travels over HTTP on a WebSocket port.

mod deletion;
mod files;
mod http;
pub mod link;
mod slots;
mod transfer;
mod upload;

use std::sync::Arc;
use std::time::Duration;

use deskwire_schemas::v1::{Attachment, Error, Link, Upload};
use deskwire_schemas::{ErrorCode, limits};
use deskwire_store::steps::attachment::{Find, Found, Reserve};
use deskwire_store::steps::{Actor, Badge};
use deskwire_store::{Store, StoreError};

use crate::Gateway;
use crate::turns::Turns;
pub use files::Files;
use link::Purpose;
use slots::Slots;
pub use transfer::Transfer;

/// Each holds a part of its file in memory.
const UPLOADS_AT_ONCE: usize = 128;
const DOWNLOADS_AT_ONCE: usize = 256;
/// Of the files that count against one quota, so that one slow reader cannot take every slot.
const DOWNLOADS_OF_AN_ACCOUNT: usize = 16;
/// Anyone may present a link, so those wait their turn outside the store's queue.
const LOOKUPS_AT_ONCE: usize = 256;

#[derive(Clone)]
pub struct AttachmentSettings {
    pub files: Files,
    pub largest: u64,
    pub quota: u64,
    pub retention: Option<Duration>,
    /// The WebSocket port as clients reach it.
    pub public_port: u16,
}

#[derive(Clone)]
pub struct Attachments {
    settings: Arc<AttachmentSettings>,
    store: Store,
    upload_slots: Slots,
    download_slots: Slots,
    download_turns: Turns<String>,
    lookup_slots: Slots,
}

impl Gateway {
    /// A link to download an attachment from, if the actor may have it.
    pub fn link_to(&self, actor: Actor<'_>, id: &str, done: impl FnOnce(Result<Link, StoreError>) + Send + 'static) {
        let link = self.attachments.linker(Purpose::Download);
        self.store.submit(&Find { actor, id }, |found| done(found.map(link)));
    }
}

impl Attachments {
    pub fn new(settings: AttachmentSettings, store: Store) -> Self {
        Self {
            settings: settings.into(),
            store,
            upload_slots: Slots::new(UPLOADS_AT_ONCE, "uploads"),
            download_slots: Slots::new(DOWNLOADS_AT_ONCE, "downloads"),
            download_turns: Turns::new(DOWNLOADS_OF_AN_ACCOUNT),
            lookup_slots: Slots::new(LOOKUPS_AT_ONCE, "requests for files"),
        }
    }

    pub fn check(&self, upload: &Upload) -> Result<(), Error> {
        if self.settings.largest == 0 {
            return Err(ErrorCode::Forbidden.because("attachments are turned off"));
        }
        limits::check_size("the file's `size`", upload.size as usize, self.settings.largest as usize)?;
        upload.check()
    }

    /// Counts a checked upload against its quota, and gives the link to put it to.
    pub fn reserve(&self, badge: &Badge, upload: Upload, done: impl FnOnce(Result<Link, StoreError>) + Send + 'static) {
        let Upload { to, name, content_type, size } = upload;
        let attachment =
            Attachment { attachment_id: hex::encode(rand::random::<[u8; 16]>()), name, content_type, size };
        let step = Reserve { badge, to: &to, attachment: &attachment, quota: self.settings.quota };
        let link = self.linker(Purpose::Upload);
        self.store.submit(&step, |found| done(found.map(link)));
    }

    fn linker(&self, purpose: Purpose) -> impl FnOnce(Found) -> Link + use<> {
        let port = self.settings.public_port.into();
        move |Found { key, attachment, .. }| Link { port, ..link::sign(&key, purpose, attachment) }
    }
}

fn cannot_store(error: impl std::fmt::Display) -> Error {
    tracing::warn!(%error, "cannot use `attachment_store`");
    unavailable("the files cannot be reached; the server's log says why")
}

fn unavailable(cause: impl Into<String>) -> Error {
    ErrorCode::Unavailable.because(cause).retry_after(Duration::from_secs(1))
}
