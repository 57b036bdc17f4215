//! Which kinds the cluster has, asked only when the answer is needed and not known.

mod catalog;
mod resource;

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
};

use http::Method;
use serde_json::Value;
use tokio::{sync::OnceCell, time::Instant};

use catalog::{Catalog, resources_of};
pub(crate) use resource::{Resource, built_in_scope, is_built_in_group};

use crate::{
    Error, ObjectRef, Result, Session,
    cluster::lock,
    object::{group_of, text},
    request::Request,
};

/// The API server's version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub git_version: String,
    pub major: String,
    pub minor: String,
}

#[derive(Default)]
pub(crate) struct Discovery {
    version: OnceCell<Version>,
    /// Custom kinds by API version and kind.
    known: Mutex<HashMap<(String, String), Resource>>,
    /// The latest catalog and when it was asked for.
    catalog: tokio::sync::Mutex<Option<(Instant, Arc<Catalog>)>>,
    /// The kinds of the CRDs applied here, which the server's catalog shows a moment late.
    defined: Mutex<HashMap<String, Vec<Resource>>>,
    /// When a CRD or an `APIService` was last written or deleted here.
    changed: Mutex<Option<Instant>>,
    /// One request for an API version at a time, so that its answer serves all who wait.
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl Discovery {
    pub(crate) fn learn(&self, resources: impl IntoIterator<Item = Resource>) {
        let keyed = resources.into_iter().map(|resource| {
            (
                (resource.api_version.clone(), resource.kind.clone()),
                resource,
            )
        });
        lock(&self.known).extend(keyed);
    }

    /// Takes note that an object was written and is in effect, or with `None` that it was deleted.
    pub(crate) fn note_change(&self, object: &ObjectRef, content: Option<&Value>) {
        if object.is_definition() {
            let resources: Vec<_> = content.into_iter().flat_map(Resource::defined_by).collect();
            self.learn(resources.clone());
            lock(&self.defined).insert(object.name.clone(), resources);
        } else if !object.is("apiregistration.k8s.io", "APIService") {
            return;
        }
        *lock(&self.changed) = Some(Instant::now());
    }

    pub(crate) fn recall(&self, api_version: &str, kind: &str) -> Option<Resource> {
        Resource::built_in(api_version, kind).or_else(|| {
            lock(&self.known)
                .get(&(api_version.to_owned(), kind.to_owned()))
                .cloned()
        })
    }
}

impl Session {
    pub async fn version(&self) -> Result<Version> {
        let read = || async {
            let request = Request::new(
                Method::GET,
                "/version".into(),
                "read the cluster's version".into(),
            );
            let answer = self.json(&request).await?;
            let field = |name: &str| text(&answer[name]).to_owned();
            Ok(Version {
                git_version: field("gitVersion"),
                major: field("major"),
                minor: field("minor"),
            })
        };
        self.unless_cancelled(self.cluster.discovery.version.get_or_try_init(read))
            .await?
            .cloned()
    }

    /// Every `group/version` and `group/version/Kind` that the cluster serves.
    pub async fn api_versions(&self) -> Result<BTreeSet<String>> {
        let changed = *lock(&self.cluster.discovery.changed);
        let catalog = self.catalog(changed).await?;
        let defined = lock(&self.cluster.discovery.defined);
        let resources = catalog.resources.iter().chain(defined.values().flatten());
        let names = resources.flat_map(|resource| {
            [
                resource.api_version.clone(),
                format!("{}/{}", resource.api_version, resource.kind),
            ]
        });
        Ok(names.chain(catalog.api_versions.iter().cloned()).collect())
    }

    /// Whether the cluster serves a kind at this moment.
    pub async fn serves(&self, api_version: &str, kind: &str) -> Result<bool> {
        match resources_of(self, api_version).await {
            Err(error) if error.is_unknown_path() => {
                match self.confirm_served(api_version, kind).await {
                    Err(Error::UnknownKind { .. }) => Ok(false),
                    confirmed => confirmed.map(|_| true),
                }
            }
            resources => Ok(resources?.iter().any(|resource| resource.kind == kind)),
        }
    }

    pub async fn is_namespaced(&self, api_version: &str, kind: &str) -> Result<bool> {
        Ok(self.resource(api_version, kind).await?.namespaced)
    }

    pub(crate) async fn resource(&self, api_version: &str, kind: &str) -> Result<Resource> {
        let discovery = &self.cluster.discovery;
        if let Some(resource) = discovery.recall(api_version, kind) {
            return Ok(resource);
        }
        let asked = Instant::now();
        let turn = lock(&discovery.turns)
            .entry(api_version.to_owned())
            .or_default()
            .clone();
        let _turn = self.unless_cancelled(turn.lock()).await?;
        let is_answered = self
            .unless_cancelled(discovery.catalog.lock())
            .await?
            .as_ref()
            .is_some_and(|(at, _)| *at >= asked);
        if !is_answered && discovery.recall(api_version, kind).is_none() {
            match resources_of(self, api_version).await {
                Err(error) if error.is_unknown_path() => {}
                resources => discovery.learn(resources?),
            }
        }
        match discovery.recall(api_version, kind) {
            Some(resource) => Ok(resource),
            None => self.served_since(asked, api_version, kind).await,
        }
    }

    /// Asks afresh whether a kind is served. [`Error::UnknownKind`] from here is the API server's own word.
    pub(crate) async fn confirm_served(&self, api_version: &str, kind: &str) -> Result<Resource> {
        self.served_since(Instant::now(), api_version, kind).await
    }

    /// Whether any version of an API group is served.
    pub(crate) async fn serves_group(&self, group: &str) -> Result<bool> {
        Ok(self
            .catalog(None)
            .await?
            .api_versions
            .iter()
            .any(|api_version| group_of(api_version) == group))
    }

    async fn served_since(
        &self,
        since: Instant,
        api_version: &str,
        kind: &str,
    ) -> Result<Resource> {
        let catalog = self.catalog(Some(since)).await?;
        let wanted = ObjectRef::new(api_version, kind, None, "");
        let mut of_kind = catalog
            .resources
            .iter()
            .filter(|resource| resource.kind == kind);
        if let Some(resource) = of_kind
            .clone()
            .find(|resource| resource.api_version == api_version)
        {
            self.cluster.discovery.learn([resource.clone()]);
            return Ok(resource.clone());
        }
        if catalog.unavailable.contains(api_version) {
            let server = self.cluster.connection()?.server().to_owned();
            return Err(Error::Unreachable {
                server,
                cause: format!("the service behind {api_version} is down"),
            });
        }
        let served = of_kind
            .find(|resource| resource.group() == wanted.group())
            .map(|resource| resource.api_version.clone());
        Err(Error::UnknownKind {
            api_version: wanted.api_version,
            kind: wanted.kind,
            served,
        })
    }

    /// A catalog that was asked for no earlier than `since`.
    async fn catalog(&self, since: Option<Instant>) -> Result<Arc<Catalog>> {
        let mut latest = self
            .unless_cancelled(self.cluster.discovery.catalog.lock())
            .await?;
        if let Some((asked, catalog)) = &*latest
            && since.is_none_or(|since| *asked >= since)
        {
            return Ok(catalog.clone());
        }
        let asked = Instant::now();
        let catalog = Arc::new(Box::pin(Catalog::fetch(self)).await?);
        *latest = Some((asked, catalog.clone()));
        Ok(catalog)
    }
}
