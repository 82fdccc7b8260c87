//! Deletes the files that were erased, were never sent, or have outlived the retention.

use std::time::Duration;

use deskwire_store::StoreError;
use deskwire_store::steps::attachment::{Advance, Doomed, Due, Erased, Stage};

use super::Attachments;

const TIDY_INTERVAL: Duration = Duration::from_secs(30);
/// A round ends after this many failures, because the store goes through them again for each page.
const MOST_PASSED_OVER: usize = 10_000;

impl Attachments {
    /// Succeeds once none is left of an account that the store has erased.
    pub async fn delete_files_of(&self, uid: &str) -> anyhow::Result<()> {
        loop {
            let files = self.store.run(&Erased { uid }).await?;
            if files.is_empty() {
                return Ok(());
            }
            for file in files {
                self.delete_if_here(&file).await?;
            }
        }
    }

    pub async fn keep_tidy(self) {
        loop {
            let _ = self.delete_due().await;
            tokio::time::sleep(TIDY_INTERVAL).await;
        }
    }

    /// Goes past those that cannot be deleted, and logs the first.
    async fn delete_due(&self) -> Result<(), StoreError> {
        let mut passed_over = 0;
        while passed_over < MOST_PASSED_OVER {
            let files = self.store.run(&Due { retention: self.settings.retention, passed_over }).await?;
            if files.is_empty() {
                break;
            }
            for file in files {
                let Err(error) = self.delete_if_here(&file).await else { continue };
                let error = match error.downcast::<StoreError>() {
                    Ok(error) => return Err(error),
                    Err(error) => error,
                };
                if passed_over == 0 {
                    tracing::warn!(id = file.id, "cannot delete an attachment, and will try again: {error:#}");
                }
                passed_over += 1;
            }
        }
        Ok(())
    }

    async fn delete_if_here(&self, Doomed { id, mark }: &Doomed) -> anyhow::Result<()> {
        self.settings.files.check_mark(mark).await?;
        self.delete(id).await
    }

    /// The record goes last, so that no file is ever left without one.
    pub(super) async fn delete(&self, id: &str) -> anyhow::Result<()> {
        self.settings.files.delete(id).await?;
        self.store.run(&Advance(id, Stage::Deleted)).await?;
        Ok(())
    }
}
