//! Takes a file in, and leaves nothing of one that breaks off.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use deskwire_schemas::ErrorCode;
use deskwire_schemas::v1::{Attachment, Error};
use deskwire_store::StoreError;
use deskwire_store::steps::attachment::{Advance, Stage};
use futures_util::StreamExt;
use object_store::buffered::BufWriter;
use tokio::io::AsyncWriteExt;
use tokio::time::{sleep, timeout};

use super::transfer::{STALL, Transfer};
use super::{Attachments, cannot_store};

const DISCARD_INTERVAL: Duration = Duration::from_secs(1);

impl Attachments {
    /// Must not be cancelled.
    pub(super) async fn receive(
        self,
        transfer: Arc<Transfer>,
        attachment: Attachment,
        body: Body,
    ) -> Result<Attachment, Error> {
        let mark = self.settings.files.prepare().await.map_err(cannot_store)?;
        if !self.store.run(&Advance(&attachment.attachment_id, Stage::Arriving { mark: &mark })).await? {
            return Err(ErrorCode::Conflict.because("this link has been used"));
        }
        let Err(error) = self.keep(&attachment, body).await else { return Ok(attachment) };
        let id = attachment.attachment_id;
        if self.discard(&id).await.is_err() {
            transfer.tasks.clone().spawn(async move {
                // Its slot bounds these tasks.
                let _transfer = transfer;
                while self.discard(&id).await.is_err() {
                    sleep(DISCARD_INTERVAL).await;
                }
            });
        }
        Err(error)
    }

    async fn keep(&self, Attachment { attachment_id: id, size, .. }: &Attachment, body: Body) -> Result<(), Error> {
        let mut writer = self.settings.files.writer(id);
        if let Err(error) = copy(body, &mut writer, *size).await {
            let _ = writer.abort().await;
            return Err(error);
        }
        writer.shutdown().await.map_err(cannot_store)?;
        let is_wanted = self.store.run(&Advance(id, Stage::Stored)).await?;
        if is_wanted { Ok(()) } else { Err(ErrorCode::NotFound.because("the attachment has been erased")) }
    }

    /// The store is asked first, since it may have taken the file for stored and lost only its reply.
    async fn discard(&self, id: &str) -> Result<(), StoreError> {
        if self.store.run(&Advance(id, Stage::Gone)).await? {
            // If this fails, the record is due and takes the file with it.
            let _ = self.delete(id).await;
        }
        Ok(())
    }
}

async fn copy(body: Body, writer: &mut BufWriter, size: u64) -> Result<(), Error> {
    let (mut chunks, mut left) = (body.into_data_stream(), size);
    let broken = || ErrorCode::BadRequest.because(format!("the upload ended before its {size} bytes"));
    while let Some(chunk) = timeout(STALL, chunks.next()).await.map_err(|_| broken())? {
        let chunk = chunk.map_err(|_| broken())?;
        let too_large = || ErrorCode::TooLarge.because(format!("the file is longer than the {size} bytes announced"));
        left = left.checked_sub(chunk.len() as u64).ok_or_else(too_large)?;
        writer.put(chunk).await.map_err(cannot_store)?;
    }
    if left == 0 { Ok(()) } else { Err(broken()) }
}
