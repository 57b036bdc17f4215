//! What a render may ask of a cluster.

use std::str::FromStr;

use serde_json::Value;

use crate::Error;

pub type ClusterError = Box<dyn std::error::Error + Send + Sync>;

/// Answers a render's questions, on the thread that called [`Chart::render`](crate::Chart::render). Nothing is asked
/// until the chart needs it, and the version and the API versions are asked once at most.
pub trait Cluster: Sync {
    fn kube_version(&self) -> Result<KubeVersion, ClusterError>;

    /// Every `group/version` and `group/version/Kind` that the cluster serves.
    fn api_versions(&self) -> Result<Vec<String>, ClusterError>;

    /// One object, or a list object if `name` is empty; `None` if there is no such thing. The namespace may be
    /// empty, and may be given for a kind that has none.
    fn lookup(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, ClusterError>;
}

/// What a render asked of the cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Consulted {
    pub kube_version: bool,
    pub api_versions: bool,
    pub lookup: bool,
}

impl Consulted {
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// A cluster's version as it reports it, such as `v1.34.3-eks-4f2d` with `1` and `34+`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubeVersion {
    pub version: String,
    pub major: String,
    pub minor: String,
    /// Helm prints a cluster's version whole, but one that the user gave without its vendor's suffix.
    pub is_from_cluster: bool,
}

impl KubeVersion {
    /// Without a vendor's suffix, which a version range would take for a prerelease.
    pub(crate) fn normalized(&self) -> &str {
        let end = self
            .version
            .find(|c: char| !matches!(c, 'v' | '.' | '0'..='9'));
        self.version[..end.unwrap_or(self.version.len())].trim_end_matches('.')
    }
}

impl Default for KubeVersion {
    /// What Helm 4.2 assumes without a cluster.
    fn default() -> Self {
        Self {
            version: "v1.36.0".to_owned(),
            major: "1".to_owned(),
            minor: "36".to_owned(),
            is_from_cluster: false,
        }
    }
}

impl FromStr for KubeVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut parsed = Self {
            version: format!("v{}", text.strip_prefix('v').unwrap_or(text)),
            ..Self::default()
        };
        let mut numbers = parsed.normalized()[1..].split('.').map(str::parse::<u64>);
        let (Some(Ok(major)), Some(Ok(minor))) = (numbers.next(), numbers.next()) else {
            return Err(Error::InvalidKubeVersion(text.to_owned()));
        };
        (parsed.major, parsed.minor) = (major.to_string(), minor.to_string());
        Ok(parsed)
    }
}

/// No cluster, as for `helm template`: the built-in API versions, and a `lookup` that finds nothing.
#[derive(Clone, Debug, Default)]
pub struct Offline {
    pub kube_version: KubeVersion,
    /// Added to the built-in ones.
    pub api_versions: Vec<String>,
}

impl Cluster for Offline {
    fn kube_version(&self) -> Result<KubeVersion, ClusterError> {
        Ok(self.kube_version.clone())
    }

    fn api_versions(&self) -> Result<Vec<String>, ClusterError> {
        Ok(BUILT_IN_API_VERSIONS
            .iter()
            .map(ToString::to_string)
            .chain(self.api_versions.clone())
            .collect())
    }

    fn lookup(&self, _: &str, _: &str, _: &str, _: &str) -> Result<Option<Value>, ClusterError> {
        Ok(None)
    }
}

/// Those that Helm 4.2 is compiled with, in its order.
const BUILT_IN_API_VERSIONS: &[&str] = &[
    "v1",
    "admissionregistration.k8s.io/v1",
    "admissionregistration.k8s.io/v1alpha1",
    "admissionregistration.k8s.io/v1beta1",
    "internal.apiserver.k8s.io/v1alpha1",
    "apps/v1",
    "apps/v1beta1",
    "apps/v1beta2",
    "authentication.k8s.io/v1",
    "authentication.k8s.io/v1alpha1",
    "authentication.k8s.io/v1beta1",
    "authorization.k8s.io/v1",
    "authorization.k8s.io/v1beta1",
    "autoscaling/v1",
    "autoscaling/v2",
    "batch/v1",
    "batch/v1beta1",
    "certificates.k8s.io/v1",
    "certificates.k8s.io/v1beta1",
    "certificates.k8s.io/v1alpha1",
    "coordination.k8s.io/v1alpha2",
    "coordination.k8s.io/v1beta1",
    "coordination.k8s.io/v1",
    "discovery.k8s.io/v1",
    "discovery.k8s.io/v1beta1",
    "events.k8s.io/v1",
    "events.k8s.io/v1beta1",
    "extensions/v1beta1",
    "flowcontrol.apiserver.k8s.io/v1",
    "flowcontrol.apiserver.k8s.io/v1beta1",
    "flowcontrol.apiserver.k8s.io/v1beta2",
    "flowcontrol.apiserver.k8s.io/v1beta3",
    "networking.k8s.io/v1",
    "networking.k8s.io/v1beta1",
    "node.k8s.io/v1",
    "node.k8s.io/v1alpha1",
    "node.k8s.io/v1beta1",
    "policy/v1",
    "policy/v1beta1",
    "rbac.authorization.k8s.io/v1",
    "rbac.authorization.k8s.io/v1beta1",
    "rbac.authorization.k8s.io/v1alpha1",
    "resource.k8s.io/v1",
    "resource.k8s.io/v1beta2",
    "resource.k8s.io/v1beta1",
    "resource.k8s.io/v1alpha3",
    "scheduling.k8s.io/v1alpha2",
    "scheduling.k8s.io/v1beta1",
    "scheduling.k8s.io/v1",
    "storage.k8s.io/v1beta1",
    "storage.k8s.io/v1",
    "storage.k8s.io/v1alpha1",
    "storagemigration.k8s.io/v1beta1",
    "apiextensions.k8s.io/v1beta1",
    "apiextensions.k8s.io/v1",
];
