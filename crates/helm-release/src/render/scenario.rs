//! Stands in for the cluster in a render whose result must not depend on it.
//!
//! A chart is rendered in two scenarios, which differ in all that may change before or during an apply. Where the two
//! results agree, they hold for the real cluster too.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use helm_chart::{Cluster, ClusterError, KubeVersion, Offline};
use kube_client::{ObjectRef, is_built_in_group};
use kube_ops::ObjectIndex;
use serde_json::Value;

use crate::state::RenderInputs;

/// The oldest version that Windlass is tested on.
const OLDEST_VERSION: &str = "v1.29.0";
const FUTURE_VERSION: &str = "v1.99.0";

pub(crate) struct Scenario {
    pub(super) seed: u8,
    kube_version: String,
    api_versions: BTreeSet<String>,
    /// The objects that `lookup` finds.
    known: ObjectIndex,
    missed: Mutex<Vec<ObjectRef>>,
}

impl Scenario {
    /// The cluster as the last render saw it, with no API that it was not asked for.
    pub(crate) fn as_before(seen: &RenderInputs, pending: &[String], known: ObjectIndex) -> Self {
        let served = seen.api_versions.iter().filter(|(_, has)| **has);
        let served = served.map(|(name, _)| name);
        Self {
            seed: 1,
            kube_version: (seen.kube_version.clone()).unwrap_or_else(|| OLDEST_VERSION.to_owned()),
            api_versions: served.chain(pending).cloned().collect(),
            known,
            missed: Mutex::default(),
        }
    }

    /// The same cluster after an upgrade, with each API that it may have and that the chart has `asked` for.
    pub(crate) fn grown(&self, seen: &RenderInputs, asked: BTreeSet<String>) -> Self {
        // A chart may also search the list of APIs, and then asks for none by name.
        let built_in = Offline::default().api_versions().unwrap_or_default();
        let may_have = |name: &String| !seen.api_versions.contains_key(name) || can_be_added(name);
        let added = asked.into_iter().chain(built_in).filter(may_have);
        Self {
            seed: 2,
            kube_version: FUTURE_VERSION.to_owned(),
            api_versions: self.api_versions.iter().cloned().chain(added).collect(),
            known: self.known.clone(),
            missed: Mutex::default(),
        }
    }

    /// What `lookup` was asked for and did not find. A list has an empty name.
    pub(crate) fn missed(&self) -> Vec<ObjectRef> {
        let missed = self.missed.lock();
        missed.unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// Whether a CRD can add this API. The built-in groups and those of `openshift.io` come with the cluster.
fn can_be_added(api_version: &str) -> bool {
    let group = api_version.split('/').next().unwrap_or_default();
    group.contains('.') && !is_built_in_group(group) && !group.ends_with(".openshift.io")
}

impl Cluster for Scenario {
    fn kube_version(&self) -> Result<KubeVersion, ClusterError> {
        Ok(KubeVersion {
            is_from_cluster: true,
            ..self.kube_version.parse()?
        })
    }

    fn api_versions(&self) -> Result<Vec<String>, ClusterError> {
        Ok(self.api_versions.iter().cloned().collect())
    }

    fn lookup(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, ClusterError> {
        let object = ObjectRef::new(api_version, kind, Some(namespace), name);
        let Some(found) = self.known.get(&object) else {
            let missed = self.missed.lock();
            missed.unwrap_or_else(PoisonError::into_inner).push(object);
            return Ok(None);
        };
        let mut found = found.stored_form();
        found["metadata"]["namespace"] = namespace.into();
        Ok(Some(found))
    }
}
