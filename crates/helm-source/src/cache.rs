//! The disk cache: a flat folder of files that each carry their own checksum.
//!
//! Files are written under a temporary name and renamed, so processes need no lock. Every fault,
//! in reading or in writing, only costs a download.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Environment;
use crate::blob::{Blob, Digest};

const MAX_BYTES: u64 = 512 << 20;
/// Counting whole blocks also bounds the number of small files.
const BLOCK_BYTES: u64 = 32 << 10;

pub(crate) struct Cache {
    folder: Option<PathBuf>,
    max_bytes: u64,
}

impl Cache {
    pub(crate) fn new(environment: &Environment) -> Self {
        Self {
            folder: environment.cache().map(|root| root.join("charts-v1")),
            max_bytes: MAX_BYTES,
        }
    }

    pub(crate) async fn blob(&self, digest: &Digest) -> Option<Blob> {
        let digest = digest.clone();
        self.with_folder(move |folder, limit| {
            let blob = Blob::new(read(&folder.join(digest.hex()), limit)?);
            Ok((blob.digest == digest).then_some(blob))
        })
        .await?
    }

    pub(crate) async fn keep_blob(&self, blob: &Blob) {
        let Blob { digest, bytes } = blob.clone();
        self.with_folder(move |folder, limit| write(folder, digest.hex(), &bytes, limit))
            .await;
    }

    pub(crate) async fn record<T: DeserializeOwned + Send + 'static>(
        &self,
        key: &str,
    ) -> Option<T> {
        let name = record_name(key);
        self.with_folder(move |folder, limit| {
            let text = String::from_utf8(read(&folder.join(name), limit)?).unwrap_or_default();
            Ok(text
                .split_once('\n')
                .filter(|(checksum, json)| Digest::of(json.as_bytes()).hex() == *checksum)
                .and_then(|(_, json)| serde_json::from_str(json).ok()))
        })
        .await?
    }

    pub(crate) async fn keep_record(&self, key: &str, record: impl Serialize + Send + 'static) {
        let name = record_name(key);
        self.with_folder(move |folder, limit| {
            let json = serde_json::to_string(&record)?;
            let text = format!("{}\n{json}", Digest::of(json.as_bytes()).hex());
            write(folder, &name, text.as_bytes(), limit)
        })
        .await;
    }

    async fn with_folder<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path, u64) -> io::Result<T> + Send + 'static,
    ) -> Option<T> {
        let (folder, limit) = (self.folder.clone()?, self.max_bytes);
        let outcome = tokio::task::spawn_blocking(move || work(&folder, limit))
            .await
            .ok()?;
        outcome
            .inspect_err(|error| tracing::trace!(%error, "the chart cache was not used"))
            .ok()
    }
}

fn record_name(key: &str) -> String {
    format!("{}.record", Digest::of(key.as_bytes()).hex())
}

fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > limit {
        return Err(io::ErrorKind::InvalidData.into());
    }
    // Eviction goes by this time. A read-only cache is still worth reading.
    let _ = File::options()
        .write(true)
        .open(path)
        .and_then(|file| file.set_modified(SystemTime::now()));
    fs::read(path)
}

fn write(folder: &Path, name: &str, bytes: &[u8], limit: u64) -> io::Result<()> {
    if read(&folder.join(name), limit).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(folder.join(name))?;
    evict(folder, limit)
}

/// Removes the files used longest ago, which in time include those that a killed writer left.
fn evict(folder: &Path, limit: u64) -> io::Result<()> {
    let mut files: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| {
            let entry = entry.ok()?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        })
        .collect();
    files.sort_unstable();
    let mut kept = 0u64;
    for (_, length, path) in files.iter().rev() {
        kept = kept.saturating_add(length.div_ceil(BLOCK_BYTES).saturating_mul(BLOCK_BYTES));
        if kept > limit {
            // Another process may have been quicker.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn the_entry_used_longest_ago_makes_room() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache {
            folder: Some(folder.path().to_owned()),
            max_bytes: 2 * BLOCK_BYTES,
        };
        let [read_again, unused, new] = ["a", "b", "c"].map(Blob::new);
        for (blob, second) in [(&read_again, 1), (&unused, 2)] {
            cache.keep_blob(blob).await;
            let file = File::options()
                .write(true)
                .open(folder.path().join(blob.digest.hex()));
            file.unwrap()
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second))
                .unwrap();
        }
        assert!(cache.blob(&read_again.digest).await.is_some());

        cache.keep_blob(&new).await;

        assert!(cache.blob(&unused.digest).await.is_none());
        assert!(cache.blob(&read_again.digest).await.is_some());
        assert!(cache.blob(&new.digest).await.is_some());
    }

    #[tokio::test]
    async fn an_altered_record_is_absent_even_if_it_still_parses() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache {
            folder: Some(folder.path().to_owned()),
            max_bytes: MAX_BYTES,
        };
        cache.keep_record("key", "right").await;
        assert_eq!(
            cache.record::<String>("key").await.as_deref(),
            Some("right")
        );

        let path = folder.path().join(record_name("key"));
        fs::write(
            &path,
            fs::read_to_string(&path).unwrap().replace("right", "wrong"),
        )
        .unwrap();
        assert_eq!(cache.record::<String>("key").await, None);
    }
}
