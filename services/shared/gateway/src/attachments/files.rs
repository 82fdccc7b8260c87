//! Where the files are: a folder, or an S3 bucket.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::Body;
use object_store::aws::AmazonS3Builder;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::{GetResult, GetResultPayload, ObjectStore, ObjectStoreExt};
use tokio_util::io::ReaderStream;

const READ_BYTES: usize = 128 * 1024;
const FOLDER_PART_BYTES: usize = 256 * 1024;
/// The least that S3 takes.
const BUCKET_PART_BYTES: usize = 5 * 1024 * 1024;

#[derive(Clone)]
pub struct Files {
    store: Arc<dyn ObjectStore>,
    prefix: Key,
    folder: Option<PathBuf>,
}

impl Files {
    /// The first upload makes the folder.
    pub fn in_folder(folder: &Path) -> anyhow::Result<Self> {
        let folder = std::path::absolute(folder)?;
        let store = Arc::new(LocalFileSystem::new().with_fsync(true));
        Ok(Self { store, prefix: Key::from_absolute_path(&folder)?, folder: Some(folder) })
    }

    /// For `s3://bucket/prefix`. The `AWS_*` variables give the rest.
    pub fn in_bucket(url: &str) -> anyhow::Result<Self> {
        let store = Arc::new(AmazonS3Builder::from_env().with_url(url).build()?);
        Ok(Self { store, prefix: Key::parse(url.splitn(4, '/').nth(3).unwrap_or_default())?, folder: None })
    }

    /// The file appears whole when the writer is shut down, and not before.
    pub(super) async fn writer(&self, id: &str) -> std::io::Result<BufWriter> {
        if let Some(folder) = &self.folder {
            tokio::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).await?;
        }
        let part = if self.folder.is_some() { FOLDER_PART_BYTES } else { BUCKET_PART_BYTES };
        Ok(BufWriter::with_capacity(self.store.clone(), self.key(id), part).with_max_concurrency(1))
    }

    /// The file's size, and its bytes as they are read.
    pub(super) async fn read(&self, id: &str) -> object_store::Result<(u64, Body)> {
        let GetResult { meta, payload, .. } = self.store.get(&self.key(id)).await?;
        let body = match payload {
            // The library's own stream goes to another thread for each 8 KiB.
            GetResultPayload::File(file, _) => {
                Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), READ_BYTES))
            }
            GetResultPayload::Stream(stream) => Body::from_stream(stream),
        };
        Ok((meta.size, body))
    }

    pub(super) async fn delete(&self, id: &str) -> object_store::Result<()> {
        if let Some(folder) = &self.folder {
            // What an upload was writing to when its node crashed. The library has no way to name it.
            let _ = tokio::fs::remove_file(folder.join(format!("{id}#1"))).await;
        }
        match self.store.delete(&self.key(id)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            outcome => outcome,
        }
    }

    fn key(&self, id: &str) -> Key {
        self.prefix.clone().join(id)
    }
}
