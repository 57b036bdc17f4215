//! A remote chart's archive: downloaded, verified, unpacked and remembered.

use std::path::PathBuf;

use futures::future::OptionFuture;
use helm_chart::{Chart, MAX_ARCHIVE_BYTES};
use url::Url;

use crate::access::{Access, decoded, shown};
use crate::background::in_background;
use crate::blob::{Blob, Digest};
use crate::location::Remote;
use crate::provenance::{MAX_PROVENANCE_BYTES, Provenance};
use crate::versions::Wanted;
use crate::{Error, Sources};

pub(crate) struct Package {
    pub(crate) origin: String,
    pub(crate) archive: Blob,
    /// Fetched only when asked for.
    pub(crate) provenance: Option<Provenance>,
}

impl Sources {
    pub(crate) async fn load_remote(
        &self,
        remote: &Remote,
        wanted: &Wanted,
        keyring: Option<PathBuf>,
    ) -> Result<Chart, Error> {
        let Remote {
            url,
            listed_as,
            access,
        } = remote;
        let signed = keyring.is_some();
        let package = match listed_as {
            Some(name) => {
                self.listed_package(url, name, wanted, access, signed)
                    .await?
            }
            None if url.scheme() == "oci" => self.pull(url, wanted, None, access, signed).await?,
            None => self.package_at(url, None, access, signed).await?,
        };
        let (origin, by_version) = (
            package.origin.clone(),
            listed_as.is_some() || crate::oci::leaves_version_open(url),
        );
        let chart = self.open(package, keyring).await?;
        if !by_version {
            wanted.check(&origin, &chart.metadata().version)?;
        }
        Ok(chart)
    }

    /// The chart with this content digest, if the disk cache has it intact and, given a keyring,
    /// has its valid signature too.
    pub(crate) async fn cached(&self, content: &str, keyring: Option<PathBuf>) -> Option<Chart> {
        let cache = self.cache();
        let digest: Digest = cache.record(&archive_key(content)).await?;
        if let Some(keyring) = keyring {
            let provenance = cache.record(&provenance_key(&digest)).await?;
            verify(provenance, content.to_owned(), digest.clone(), keyring)
                .await
                .ok()?;
        }
        let chart = if let Some(chart) = self.unpacked.peek(&digest) {
            chart
        } else {
            let archive = cache.blob(&digest).await?;
            self.unpacked
                .get(digest, unpack(archive, content.to_owned()))
                .await
                .ok()?
        };
        (chart.digest() == content).then_some(chart)
    }

    pub(crate) async fn package_at(
        &self,
        url: &Url,
        digest: Option<&Digest>,
        access: &Access,
        signed: bool,
    ) -> Result<Package, Error> {
        let download = self.fetch(url, access, MAX_ARCHIVE_BYTES);
        let (archive, provenance) = tokio::join!(
            self.download_once(url, digest, access, download),
            OptionFuture::from(signed.then(|| self.provenance_beside(url, access))),
        );
        Ok(Package {
            origin: shown(url),
            archive: archive?,
            provenance: provenance.transpose()?.flatten(),
        })
    }

    /// Runs `download` unless this process or the disk cache has the file, and checks its digest.
    pub(crate) async fn download_once(
        &self,
        url: &Url,
        digest: Option<&Digest>,
        access: &Access,
        download: impl Future<Output = Result<Vec<u8>, Error>>,
    ) -> Result<Blob, Error> {
        let work = async {
            let cache = self.cache();
            if let Some(digest) = digest
                && let Some(blob) = cache.blob(digest).await
            {
                return Ok(blob);
            }
            let blob = Blob::new(download.await?);
            if let Some(digest) = digest {
                blob.digest.must_be(digest, shown(url))?;
            }
            cache.keep_blob(&blob).await;
            Ok(blob)
        };
        self.downloads
            .get(
                (url.clone(), digest.cloned(), access.clone()),
                Box::pin(work),
            )
            .await
    }

    async fn provenance_beside(
        &self,
        archive: &Url,
        access: &Access,
    ) -> Result<Option<Provenance>, Error> {
        let mut url = archive.clone();
        url.set_path(&format!("{}.prov", archive.path()));
        let download = self.fetch(&url, access, MAX_PROVENANCE_BYTES);
        match self.download_once(&url, None, access, download).await {
            Ok(file) => Ok(Some(Provenance::new(
                &file.bytes,
                archive.path().rsplit('/').next().map(decoded),
            ))),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn open(&self, package: Package, keyring: Option<PathBuf>) -> Result<Chart, Error> {
        let Package {
            origin,
            archive,
            provenance,
        } = package;
        let (cache, digest) = (self.cache(), archive.digest.clone());
        if let Some(keyring) = keyring {
            let provenance = provenance.ok_or_else(|| Provenance::missing(origin.clone()))?;
            verify(provenance.clone(), origin.clone(), digest.clone(), keyring).await?;
            cache
                .keep_record(&provenance_key(&digest), provenance)
                .await;
        }
        let work = async {
            let chart = unpack(archive, origin).await?;
            cache
                .keep_record(&archive_key(&chart.digest()), digest.clone())
                .await;
            Ok(chart)
        };
        self.unpacked.get(digest.clone(), work).await
    }
}

async fn verify(
    provenance: Provenance,
    origin: String,
    archive: Digest,
    keyring: PathBuf,
) -> Result<(), Error> {
    in_background(move || provenance.verify(&origin, &archive, &keyring)).await
}

async fn unpack(archive: Blob, origin: String) -> Result<Chart, Error> {
    in_background(move || {
        Chart::from_archive(&archive.bytes).map_err(|error| Error::InvalidChart {
            origin,
            problem: error.to_string(),
        })
    })
    .await
}

fn archive_key(content: &str) -> String {
    format!("archive of {content}")
}

fn provenance_key(archive: &Digest) -> String {
    format!("provenance of {archive}")
}
