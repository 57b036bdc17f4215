//! Pulling a chart from an OCI registry.

mod address;
mod challenge;
mod docker_config;
mod logins;
mod session;
mod tags;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::OptionFuture;
use helm_chart::MAX_ARCHIVE_BYTES;
use serde::Deserialize;
use url::Url;

pub(crate) use self::address::leaves_version_open;
use self::challenge::Challenge;
use self::logins::Credential;
pub use self::logins::RegistryLogin;
use self::session::Session;
use crate::access::{Access, shown};
use crate::blob::{Blob, Digest};
use crate::memo::Memo;
use crate::package::Package;
use crate::provenance::{MAX_PROVENANCE_BYTES, Provenance};
use crate::versions::Wanted;
use crate::{Error, Sources};

const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json,\
    application/vnd.oci.image.index.v1+json,\
    application/vnd.docker.distribution.manifest.v2+json";
const CHART_LAYERS: &[&str] = &[
    "application/vnd.cncf.helm.chart.content.v1.tar+gzip",
    "application/tar+gzip",
];
const PROVENANCE_LAYERS: &[&str] = &["application/vnd.cncf.helm.chart.provenance.v1.prov"];
/// The size that the distribution specification asks every client to accept.
const MAX_MANIFEST_BYTES: u64 = 4 << 20;
const MAX_INDEXED_MANIFESTS: usize = 16;

#[derive(Default)]
pub(crate) struct Registries {
    logins: Vec<RegistryLogin>,
    stored: Memo<String, Credential>,
    /// What each repository last asked for, which is most likely what it will ask for next.
    challenges: Mutex<HashMap<Url, Challenge>>,
    /// The `Authorization` header that answers a challenge. A token is good only for its scopes.
    authorizations: Memo<(Url, Access, Challenge), String>,
    tags: Memo<(Url, Access), Arc<[String]>>,
}

impl Registries {
    pub(crate) fn new(logins: Vec<RegistryLogin>) -> Self {
        Self {
            logins,
            ..Self::default()
        }
    }

    fn challenges(&self) -> MutexGuard<'_, HashMap<Url, Challenge>> {
        self.challenges
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// An image manifest, or an index of them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    layers: Vec<Descriptor>,
    manifests: Vec<Descriptor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    #[serde(default)]
    media_type: String,
    /// Other layers than ours may use another algorithm.
    digest: String,
}

impl Manifest {
    fn layer(&self, types: &[&str]) -> Option<Digest> {
        let layer = self
            .layers
            .iter()
            .find(|layer| types.contains(&layer.media_type.as_str()));
        Digest::parse(&layer?.digest)
    }
}

impl Sources {
    /// `listed` is the digest in a repository's index, which may be the archive's or the manifest's.
    pub(crate) async fn pull(
        &self,
        url: &Url,
        wanted: &Wanted,
        listed: Option<&Digest>,
        access: &Access,
        signed: bool,
    ) -> Result<Package, Error> {
        let session = Session::new(self, url, access)?;
        let origin = shown(url);
        let (version, top) = session.find(wanted).await?;
        let manifest = session.chart_manifest(&top, &origin).await?;
        let archive = manifest
            .layer(CHART_LAYERS)
            .ok_or_else(|| Error::InvalidChart {
                origin: origin.clone(),
                problem: "it has no chart layer, so it may be a container image. Check `chart`."
                    .to_owned(),
            })?;
        if let Some(listed) = listed.filter(|listed| **listed != top.digest) {
            archive.must_be(listed, &origin)?;
        }
        let provenance = manifest.layer(PROVENANCE_LAYERS).filter(|_| signed);
        let (archive, provenance) = tokio::join!(
            session.blob(&archive, MAX_ARCHIVE_BYTES),
            OptionFuture::from(
                provenance
                    .as_ref()
                    .map(|digest| session.blob(digest, MAX_PROVENANCE_BYTES))
            ),
        );
        let file_name = version.map(|version| format!("{}-{version}.tgz", session.address.name()));
        let provenance = provenance
            .transpose()?
            .map(|file| Provenance::new(&file.bytes, file_name));
        Ok(Package {
            origin,
            archive: archive?,
            provenance,
        })
    }
}

impl Session<'_> {
    /// The manifest that the address and version select, and the version if a tag gave one.
    async fn find(&self, wanted: &Wanted) -> Result<(Option<String>, Blob), Error> {
        let tag = self.address.tag.as_deref();
        if let Some(digest) = &self.address.digest {
            let tagged = OptionFuture::from(tag.map(|tag| self.tagged(tag)));
            let (manifest, tagged) = tokio::join!(self.manifest(digest), tagged);
            // As in Helm, the tag need not exist, but must not point elsewhere.
            if let Some(Some(tagged)) = tagged.transpose()? {
                tagged.digest.must_be(
                    digest,
                    format!("{}:{}", self.shown(), tag.unwrap_or_default()),
                )?;
            }
            return Ok((None, manifest?));
        }
        if let Some(version) = tag.or(wanted.exact())
            && let Some(manifest) = self.tagged(version).await?
        {
            return Ok((Some(version.replace('_', "+")), manifest));
        }
        let versions = self.versions().await?;
        if let Some(tag) = tag {
            let wanted = format!("tag {tag:?}");
            return Err(Error::NoSuchVersion {
                chart: self.shown(),
                wanted,
                available: versions.to_vec(),
            });
        }
        let version = wanted.choose(&self.shown(), &versions, String::as_str)?;
        let vanished = || Error::NotFound {
            url: format!("{}:{version}", self.shown()),
        };
        Ok((
            Some(version.clone()),
            self.tagged(version).await?.ok_or_else(vanished)?,
        ))
    }

    async fn chart_manifest(&self, top: &Blob, origin: &str) -> Result<Manifest, Error> {
        let parse = |blob: &Blob| {
            serde_json::from_slice::<Manifest>(&blob.bytes).map_err(|_| Error::InvalidChart {
                origin: origin.to_owned(),
                problem: "the answer is not an OCI manifest. Check that the host is a registry."
                    .to_owned(),
            })
        };
        let top = parse(top)?;
        let children = top
            .manifests
            .iter()
            .filter_map(|child| Digest::parse(&child.digest));
        for child in children.take(MAX_INDEXED_MANIFESTS) {
            let child = parse(&self.manifest(&child).await?)?;
            if child.layer(CHART_LAYERS).is_some() {
                return Ok(child);
            }
        }
        Ok(top)
    }

    async fn tagged(&self, version: &str) -> Result<Option<Blob>, Error> {
        let path = format!("manifests/{}", version.replace('+', "_"));
        match self
            .download(&path, None, MANIFEST_TYPES, MAX_MANIFEST_BYTES)
            .await
        {
            Err(Error::NotFound { .. }) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    async fn manifest(&self, digest: &Digest) -> Result<Blob, Error> {
        self.download(
            &format!("manifests/{digest}"),
            Some(digest),
            MANIFEST_TYPES,
            MAX_MANIFEST_BYTES,
        )
        .await
    }

    async fn blob(&self, digest: &Digest, limit: u64) -> Result<Blob, Error> {
        self.download(&format!("blobs/{digest}"), Some(digest), "*/*", limit)
            .await
    }

    async fn download(
        &self,
        path: &str,
        digest: Option<&Digest>,
        accept: &str,
        limit: u64,
    ) -> Result<Blob, Error> {
        let url = self.url(path);
        let download = async { Ok(self.get(&url, accept, limit).await?.body) };
        self.sources
            .download_once(&url, digest, &self.access, download)
            .await
    }

    fn shown(&self) -> String {
        format!("oci://{}/{}", self.address.host, self.address.repository)
    }
}
