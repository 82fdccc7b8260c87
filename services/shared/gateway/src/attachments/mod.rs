//! Attachments. A session asks for a link, and the file travels over HTTP on a WebSocket port.

mod files;
mod http;
pub mod link;

use std::sync::Arc;
use std::time::Duration;

use deskwire_schemas::v1::{Attachment, Error, Link, Upload};
use deskwire_schemas::{ErrorCode, limits};
use deskwire_store::steps::attachment::{Advance, Due, Find, Found, Reserve, Stage};
use deskwire_store::steps::{Actor, Badge};
use deskwire_store::{Store, StoreError};
use tokio::sync::Semaphore;

use crate::Gateway;
pub use files::Files;
use link::Purpose;

/// More get `unavailable`. Each holds a part of its file in memory.
const UPLOADS_AT_ONCE: usize = 128;
const TIDY_INTERVAL: Duration = Duration::from_secs(30);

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
    upload_slots: Arc<Semaphore>,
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
        Self { settings: settings.into(), store, upload_slots: Semaphore::new(UPLOADS_AT_ONCE).into() }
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

    /// Deletes the files that were erased, were never sent, or have outlived the retention.
    pub async fn delete_due(&self) -> anyhow::Result<()> {
        loop {
            let ids = self.store.run(&Due { retention: self.settings.retention }).await?;
            if ids.is_empty() {
                return Ok(());
            }
            for id in ids {
                self.delete(&id).await?;
            }
        }
    }

    pub async fn keep_tidy(self) {
        loop {
            if let Err(error) = self.delete_due().await
                && !error.is::<StoreError>()
            {
                tracing::warn!("cannot delete an attachment, and will try again: {error:#}");
            }
            tokio::time::sleep(TIDY_INTERVAL).await;
        }
    }

    /// The record goes last, so that no file is ever left without one.
    async fn delete(&self, id: &str) -> anyhow::Result<()> {
        self.settings.files.delete(id).await?;
        self.store.run(&Advance(id, Stage::Deleted)).await?;
        Ok(())
    }

    fn linker(&self, purpose: Purpose) -> impl FnOnce(Found) -> Link + use<> {
        let port = self.settings.public_port.into();
        move |Found { key, attachment }| Link { port, ..link::sign(&key, purpose, attachment) }
    }
}
