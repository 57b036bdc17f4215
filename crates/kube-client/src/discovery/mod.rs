//! Finds out which kinds the cluster serves. The server is asked only when an answer is needed and not known.

mod catalog;
mod resource;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use catalog::{Catalog, JSON, get, resources_of};
pub use resource::Resource;

use crate::sync::{Freshness, SharedFetch, lock};
use crate::{Error, ObjectRef, Result, group_of, request::Requester};

/// The API server's version.
pub type Version = k8s_openapi::apimachinery::pkg::version::Info;

#[derive(Default)]
pub(crate) struct DiscoveryCache {
    version: SharedFetch<Version>,
    catalog: SharedFetch<Arc<Catalog>>,
    /// The custom resources that are known, by API version and kind.
    resources: Mutex<HashMap<(String, String), Resource>>,
    /// Concurrent lookups in one API version share a request, whose answer goes into `resources`.
    lookups: Mutex<HashMap<String, Arc<SharedFetch<()>>>>,
    /// The resources of the CRDs that this client applied, by CRD. The server's catalog shows them a moment late.
    applied_crds: Mutex<HashMap<String, Vec<Resource>>>,
}

/// What the cluster serves, as seen by one session.
#[derive(Clone, Copy)]
pub struct Discovery<'a> {
    pub(crate) requester: &'a Requester,
    pub(crate) cache: &'a DiscoveryCache,
}

impl Discovery<'_> {
    pub async fn version(self, freshness: Freshness) -> Result<Version> {
        let fetch = async {
            let action = "read the cluster's version";
            let version = get(self.requester, action, JSON, "/version").await?;
            serde_json::from_value(version).map_err(|_| Error::not_kubernetes(action, 200))
        };
        self.shared(&self.cache.version, freshness, fetch).await
    }

    /// Every `group/version` and `group/version/Kind` that the cluster serves, as in Helm's `.Capabilities`.
    pub async fn api_versions(self, freshness: Freshness) -> Result<BTreeSet<String>> {
        let catalog = self.catalog(freshness).await?;
        let applied = lock(&self.cache.applied_crds);
        let mut names = &catalog.api_versions | &catalog.kinds;
        for resource in applied.values().flatten() {
            names.insert(format!("{}/{}", resource.api_version, resource.kind));
            names.insert(resource.api_version.clone());
        }
        Ok(names)
    }

    /// Whether the cluster serves a kind at this moment.
    pub async fn serves(self, api_version: &str, kind: &str) -> Result<bool> {
        match resources_of(self.requester, api_version).await {
            Err(error) if error.is_unknown_path() => {
                match self.confirm_served(api_version, kind).await {
                    Err(Error::UnknownKind { .. }) => Ok(false),
                    confirmed => confirmed.map(|_| true),
                }
            }
            resources => Ok(resources?.iter().any(|resource| resource.kind == kind)),
        }
    }

    /// Whether any version of an API group is served.
    pub async fn serves_group(self, group: &str) -> Result<bool> {
        let catalog = self.catalog(Freshness::Cached).await?;
        let mut versions = catalog.api_versions.union(&catalog.unavailable);
        Ok(versions.any(|version| group_of(version) == group))
    }

    /// Finds a kind. A built-in or known one costs no request.
    pub async fn resource(self, api_version: &str, kind: &str) -> Result<Resource> {
        if let Some(resource) = self.known(api_version, kind) {
            return Ok(resource);
        }
        let lookup = lock(&self.cache.lookups)
            .entry(api_version.to_owned())
            .or_default()
            .clone();
        let fetch = async {
            // The lookup before this one may have found the kind meanwhile.
            if self.known(api_version, kind).is_none() {
                match resources_of(self.requester, api_version).await {
                    Err(error) if error.is_unknown_path() => {}
                    resources => self.learn(resources?),
                }
            }
            Ok(())
        };
        self.shared(&lookup, Freshness::Current, fetch).await?;
        match self.known(api_version, kind) {
            Some(resource) => Ok(resource),
            None => self.confirm_served(api_version, kind).await,
        }
    }

    /// Finds a kind in the server's current catalog, so that [`Error::UnknownKind`] cannot stem from a proxy's 404.
    pub async fn confirm_served(self, api_version: &str, kind: &str) -> Result<Resource> {
        let catalog = self.catalog(Freshness::Current).await?;
        let wanted = ObjectRef::new(api_version, kind, None, "");
        let of_kind = || catalog.resources.iter().filter(|found| found.kind == kind);
        if let Some(resource) = of_kind().find(|found| found.api_version == api_version) {
            self.learn([resource.clone()]);
            return Ok(resource.clone());
        }
        if catalog.unavailable.contains(api_version) {
            return Err(Error::Unreachable {
                server: self.requester.server.connection()?.server.clone(),
                cause: format!("the service behind {api_version} is down"),
            });
        }
        let other_version = of_kind().find(|resource| resource.group() == wanted.group());
        Err(Error::UnknownKind {
            served: other_version.map(|resource| resource.api_version.clone()),
            api_version: wanted.api_version,
            kind: wanted.kind,
        })
    }

    /// Adds resources that the caller knows of, which saves looking them up.
    pub fn learn(self, resources: impl IntoIterator<Item = Resource>) {
        let mut known = lock(&self.cache.resources);
        for resource in resources {
            let key = (resource.api_version.clone(), resource.kind.clone());
            known.insert(key, resource);
        }
    }

    /// Records that an object was written and has taken effect or, with `None`, that it is gone.
    pub fn note_change(self, object: &ObjectRef, content: Option<&Value>) {
        if object.is_crd() {
            let resources: Vec<_> = content.into_iter().flat_map(Resource::defined_by).collect();
            self.learn(resources.clone());
            lock(&self.cache.applied_crds).insert(object.name.clone(), resources);
        }
        if object.is_crd() || object.is("apiregistration.k8s.io", "APIService") {
            self.cache.catalog.invalidate();
        }
    }

    fn known(self, api_version: &str, kind: &str) -> Option<Resource> {
        Resource::built_in(api_version, kind).or_else(|| {
            let key = (api_version.to_owned(), kind.to_owned());
            lock(&self.cache.resources).get(&key).cloned()
        })
    }

    async fn catalog(self, freshness: Freshness) -> Result<Arc<Catalog>> {
        let fetch = async { Catalog::fetch(self.requester).await.map(Arc::new) };
        self.shared(&self.cache.catalog, freshness, fetch).await
    }

    fn shared<T: Clone>(
        self,
        value: &SharedFetch<T>,
        freshness: Freshness,
        fetch: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        let result = self.requester.unless_cancelled(value.get(freshness, fetch));
        async { result.await? }
    }
}
