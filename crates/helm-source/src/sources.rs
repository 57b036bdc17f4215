use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use helm_chart::Chart;
use url::Url;

use crate::access::Access;
use crate::blob::{Blob, Digest};
use crate::cache::Cache;
use crate::dependencies::Parent;
use crate::location::Location;
use crate::memo::Memo;
use crate::oci::Registries;
use crate::reference::given_path;
use crate::repository::{Index, SavedRepositories};
use crate::transport::Http;
use crate::versions::Wanted;
use crate::{ChartRef, Environment, Error, RegistryLogin, local};

/// Every place that charts come from, and all that this process has fetched from them.
///
/// Creating it reads nothing. To cancel a call, drop its future.
#[derive(Default)]
pub struct Sources {
    pub(crate) environment: Environment,
    pub(crate) http: Http,
    pub(crate) registries: Registries,
    pub(crate) saved_repositories: Memo<(), Arc<SavedRepositories>>,
    pub(crate) indexes: Memo<(Url, Access), Arc<Index>>,
    /// Keeps releases with different logins from each holding one large index's text at once.
    pub(crate) index_turns: Memo<Url, Arc<tokio::sync::Mutex<()>>>,
    pub(crate) downloads: Memo<(Url, Option<Digest>, Access), Blob>,
    /// By the digest of their archive.
    pub(crate) unpacked: Memo<Digest, Chart>,
    /// By the digest of their content, so that equal charts share their parsed templates.
    shared: Memo<String, Chart>,
}

/// What identifies a chart's content from one process to the next.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Pin {
    /// The version in `Chart.yaml`.
    pub version: String,
    /// See [`Chart::digest`].
    pub digest: String,
}

#[derive(Clone)]
pub struct Resolved {
    pub chart: Chart,
    pub pin: Pin,
}

impl Sources {
    pub fn new(logins: Vec<RegistryLogin>) -> Self {
        Self {
            registries: Registries::new(logins),
            ..Self::default()
        }
    }

    #[must_use]
    pub fn with_environment(self, environment: Environment) -> Self {
        Self {
            environment,
            ..self
        }
    }

    /// The newest chart that fits the reference.
    pub async fn resolve(&self, reference: &ChartRef) -> Result<Resolved, Error> {
        self.resolve_at(reference, reference.version.as_deref())
            .await
    }

    /// Exactly the pinned content: from the cache with no request, else from its source.
    pub async fn pinned(&self, reference: &ChartRef, pin: &Pin) -> Result<Resolved, Error> {
        let local = reference.is_local();
        let resolved = if local {
            self.resolve(reference).await?
        } else if let Some(chart) = self.cached(&pin.digest, self.keyring(reference)?).await {
            self.share(chart).await?
        } else {
            match self.resolve_at(reference, Some(&pin.version)).await {
                // A tag or an index may know the chart by another version than its own.
                Err(missing @ Error::NoSuchVersion { .. }) => {
                    let found = self.resolve(reference).await.ok();
                    found
                        .filter(|found| found.pin.version == pin.version)
                        .ok_or(missing)?
                }
                outcome => outcome?,
            }
        };
        if resolved.pin.digest == pin.digest {
            return Ok(resolved);
        }
        Err(Error::Changed {
            name: format!("{} {}", resolved.chart.metadata().name, pin.version),
            expected: pin.digest.clone(),
            actual: resolved.pin.digest,
            local,
        })
    }

    async fn resolve_at(
        &self,
        reference: &ChartRef,
        version: Option<&str>,
    ) -> Result<Resolved, Error> {
        let wanted = Wanted::new(version, reference.devel)?;
        let keyring = self.keyring(reference)?;
        let location = self
            .locate(reference.form()?, |_, found| {
                Access::of(reference).or(found)
            })
            .await?;
        // Boxed, or every caller's future would be as large as a download's.
        let mut chart = Box::pin(self.load(&location, &wanted, keyring.clone())).await?;
        if reference.dependency_update {
            let parent = Parent::new(location, Access::of(reference), keyring);
            chart = self.with_dependencies(chart, &parent).await?;
        }
        self.share(chart).await
    }

    /// With a keyring, only a chart that one of its keys has signed.
    pub(crate) async fn load(
        &self,
        location: &Location,
        wanted: &Wanted,
        keyring: Option<PathBuf>,
    ) -> Result<Chart, Error> {
        match location {
            Location::Local(path) => {
                let chart = local::load(path.clone(), keyring).await?;
                wanted.check(&path.display().to_string(), &chart.metadata().version)?;
                Ok(chart)
            }
            Location::Remote(remote) => self.load_remote(remote, wanted, keyring).await,
        }
    }

    async fn share(&self, chart: Chart) -> Result<Resolved, Error> {
        let pin = Pin {
            version: chart.metadata().version.clone(),
            digest: chart.digest(),
        };
        let chart = self
            .shared
            .get(pin.digest.clone(), async { Ok(chart) })
            .await?;
        Ok(Resolved { chart, pin })
    }

    fn keyring(&self, reference: &ChartRef) -> Result<Option<PathBuf>, Error> {
        if !reference.verify {
            return Ok(None);
        }
        let path = given_path(reference.keyring.as_deref()).or_else(|| self.environment.keyring());
        let unset = || Error::invalid("keyring", "`verify` needs public keys. Set `keyring`.");
        path.map(Some).ok_or_else(unset)
    }

    pub(crate) fn cache(&self) -> Cache {
        Cache::new(&self.environment)
    }
}

impl fmt::Debug for Sources {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sources").finish_non_exhaustive()
    }
}

impl fmt::Debug for Resolved {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Resolved")
            .field("pin", &self.pin)
            .finish_non_exhaustive()
    }
}
