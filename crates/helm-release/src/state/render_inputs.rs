//! What a render saw beside its values, so that the next plan can foresee its own without asking the cluster.

use std::collections::BTreeMap;

use kube_client::ObjectRef;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RenderInputs {
    /// The cluster's version, if the chart read it.
    pub kube_version: Option<String>,
    /// The answer to each `.Capabilities.APIVersions.Has`.
    pub api_versions: BTreeMap<String, bool>,
    /// The objects in `crds/`, each with the start of its digest.
    pub crds: Vec<(ObjectRef, String)>,
}
