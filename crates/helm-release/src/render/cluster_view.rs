//! What a chart's templates see of the cluster: `.Capabilities` and `lookup`.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::OptionFuture;
use helm_chart::{Chart, ClusterError, KubeVersion};
use kube_client::{Freshness, LiveObject, ObjectRef, Query, Result, Session, Version};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use super::Purpose;
use crate::render_cache::Capabilities;

/// Each capability is read at most once. For an apply it is read after the view was made, and never from a cache,
/// because an earlier step of the same apply may have added an API or upgraded the cluster.
#[derive(Clone)]
pub(crate) struct ClusterView {
    session: Session,
    freshness: Freshness,
    runtime: Handle,
    version: Arc<OnceCell<Version>>,
    api_versions: Arc<OnceCell<BTreeSet<String>>>,
    /// The APIs that `crds/` is about to add. Helm installs those before it renders, but we write nothing that early.
    pub(super) pending_api_versions: Vec<String>,
}

impl ClusterView {
    pub(crate) fn new(session: Session, purpose: Purpose) -> Self {
        Self {
            session,
            freshness: match purpose {
                Purpose::Plan => Freshness::Cached,
                Purpose::Apply => Freshness::Current,
            },
            runtime: Handle::current(),
            version: Arc::default(),
            api_versions: Arc::default(),
            pending_api_versions: Vec::new(),
        }
    }

    /// Reads what the chart is likely to ask for. If that fails, the render asks again and reports the error.
    pub(crate) async fn prefetch(&self, chart: &Chart) {
        _ = self.capabilities(true, chart.may_use_api_versions()).await;
    }

    /// Whether the cluster still has the capabilities that an earlier render saw.
    pub(super) async fn still_has(&self, seen: &Capabilities) -> Result<bool> {
        let (version, apis) = (seen.version.is_some(), seen.api_versions.is_some());
        Ok(self.capabilities(version, apis).await? == *seen)
    }

    pub(super) async fn capabilities(&self, version: bool, apis: bool) -> Result<Capabilities> {
        let (version, api_versions) = tokio::join!(
            OptionFuture::from(version.then(|| self.version())),
            OptionFuture::from(apis.then(|| self.served_api_versions()))
        );
        Ok(Capabilities {
            version: version.transpose()?.cloned(),
            api_versions: api_versions.transpose()?.cloned(),
        })
    }

    async fn version(&self) -> Result<&Version> {
        let read = || self.session.discovery().version(self.freshness);
        self.version.get_or_try_init(read).await
    }

    async fn served_api_versions(&self) -> Result<&BTreeSet<String>> {
        let read = || self.session.discovery().api_versions(self.freshness);
        self.api_versions.get_or_try_init(read).await
    }
}

/// These methods block, and are called on the render's own thread.
impl helm_chart::Cluster for ClusterView {
    fn kube_version(&self) -> Result<KubeVersion, ClusterError> {
        let version = self.runtime.block_on(self.version())?.clone();
        Ok(KubeVersion {
            version: version.git_version,
            major: version.major,
            minor: version.minor,
            is_from_cluster: true,
        })
    }

    fn api_versions(&self) -> Result<Vec<String>, ClusterError> {
        let mut served = self.runtime.block_on(self.served_api_versions())?.clone();
        served.extend(self.pending_api_versions.iter().cloned());
        Ok(served.into_iter().collect())
    }

    fn lookup(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, ClusterError> {
        if !name.is_empty() {
            let object = ObjectRef::new(api_version, kind, Some(namespace), name);
            let live = self.runtime.block_on(self.session.get(&object))?;
            return Ok(live.map(LiveObject::into_json));
        }
        let mut query = Query::new(api_version, kind);
        if !namespace.is_empty() {
            query = query.namespace(namespace);
        }
        let items: Vec<_> = match self.runtime.block_on(self.session.list(&query)) {
            Err(error) if error.is_unknown_kind() => return Ok(None),
            listed => listed?.into_iter().map(LiveObject::into_json).collect(),
        };
        let kind = format!("{kind}List");
        let list = json!({"apiVersion": api_version, "kind": kind, "metadata": {}, "items": items});
        Ok(Some(list))
    }
}
