//! Where the files are: a folder, or an S3 bucket.
//!
//! A folder has a *mark*, an empty file of a random name in `marks/`, and an attachment's record names the mark of the
//! folder that took it. So a center can tell a file that is no more from one in a folder that it does not share.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::Body;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::{ClientConfigKey, GetResult, GetResultPayload, ObjectStore, ObjectStoreExt, PutPayload};
use tokio_util::io::ReaderStream;

const READ_BYTES: usize = 128 * 1024;
const FOLDER_PART_BYTES: usize = 256 * 1024;
/// The least that S3 takes.
const BUCKET_PART_BYTES: usize = 5 * 1024 * 1024;
const MARKS: &str = "marks";
const MARK_BYTES: usize = 16;
/// Every bucket has this one without a file, which a rule that expires objects would remove.
const BUCKET_MARK: &str = "bucket";

#[derive(Debug)]
pub struct Elsewhere(String);

impl fmt::Display for Elsewhere {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(mark) = self;
        write!(out, "the centers do not share one `attachment_store`: the file is in the one marked `{MARKS}/{mark}`")
    }
}

impl std::error::Error for Elsewhere {}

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
        let builder = AmazonS3Builder::from_env()
            .with_url(url)
            // A download is read as slowly as its client takes it, and the library would end it after 30 s.
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "1h")
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::ReadTimeout), "30s")
            // Some stores that speak S3 lack that call, and files are deleted one by one anyway.
            .with_disable_bulk_delete(true);
        let store = Arc::new(builder.build()?);
        Ok(Self { store, prefix: Key::parse(url.splitn(4, '/').nth(3).unwrap_or_default())?, folder: None })
    }

    /// Makes the folder and its mark if there are none, and gives the mark.
    pub(super) async fn prepare(&self) -> anyhow::Result<String> {
        let Some(folder) = &self.folder else { return Ok(BUCKET_MARK.into()) };
        let marks = self.store.list_with_delimiter(Some(&self.key(MARKS))).await?.objects;
        // The operator may have added others.
        let is_random = |name: &&str| hex::decode(name).is_ok_and(|bytes| bytes.len() == MARK_BYTES);
        if let Some(mark) = marks.iter().filter_map(|mark| mark.location.filename()).find(is_random) {
            return Ok(mark.into());
        }
        // Centers that get here together each make one, and all are good.
        let mark = hex::encode(rand::random::<[u8; MARK_BYTES]>());
        tokio::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).await?;
        self.store.put(&self.key(MARKS).join(&*mark), PutPayload::new()).await?;
        Ok(mark)
    }

    /// Fails with [`Elsewhere`] unless a file with this mark belongs here. One without a mark belongs anywhere.
    pub(super) async fn check_mark(&self, mark: &str) -> anyhow::Result<()> {
        if mark.is_empty() || (mark == BUCKET_MARK && self.folder.is_none()) {
            return Ok(());
        }
        match self.store.head(&self.key(MARKS).join(mark)).await {
            Err(object_store::Error::NotFound { .. }) => Err(Elsewhere(mark.into()).into()),
            outcome => Ok(outcome.map(drop)?),
        }
    }

    /// The file appears whole when the writer is shut down, and not before.
    pub(super) fn writer(&self, id: &str) -> BufWriter {
        let part = if self.folder.is_some() { FOLDER_PART_BYTES } else { BUCKET_PART_BYTES };
        BufWriter::with_capacity(self.store.clone(), self.key(id), part).with_max_concurrency(1)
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
