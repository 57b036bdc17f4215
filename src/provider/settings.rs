//! The provider's settings.

use anyhow::{Result, bail};
use helm_release::Driver;
use helm_source::RegistryLogin;
use protocol::Model;

use super::connection::Connection;
use super::variables::Variables;
use crate::lifecycle::PreviewDetail;

/// Windlass puts Helm charts, Kubernetes objects and whole platform components on a cluster.
#[derive(Model)]
pub(crate) struct Settings {
    #[attribute(flatten)]
    connection: Connection,
    /// The kind of object that holds release records. Defaults to `HELM_DRIVER`, or else to `"secret"`.
    helm_driver: Option<HelmDriver>,
    /// The `preview` of every resource that sets none.
    #[attribute(default = "fields")]
    preview: PreviewDetail,
    /// Logins for OCI registries. Helm's and Docker's credential files and helpers apply too.
    #[attribute(optional)]
    registries: Vec<Registry>,
}

#[derive(Clone, Copy, Model)]
pub(crate) enum HelmDriver {
    Secret,
    #[attribute(rename = "configmap")]
    ConfigMap,
}

#[derive(Model)]
pub(crate) struct Registry {
    /// The registry, such as `oci://ghcr.io`.
    url: String,
    /// The name to log in with.
    username: String,
    /// The password or token to log in with.
    #[attribute(sensitive)]
    password: String,
}

impl HelmDriver {
    pub(super) fn choose(configured: Option<Self>, variables: &Variables) -> Result<Driver> {
        let name = configured
            .map(|driver| driver.as_str())
            .or(variables.get("HELM_DRIVER"));
        match name {
            None | Some("secret" | "secrets") => Ok(Driver::Secret),
            Some("configmap" | "configmaps") => Ok(Driver::ConfigMap),
            Some(other) => bail!(
                "HELM_DRIVER is {other:?}, which Windlass does not support\n\
                 Set the provider's `helm_driver` to \"secret\" or \"configmap\"."
            ),
        }
    }
}

impl From<Registry> for RegistryLogin {
    fn from(
        Registry {
            url,
            username,
            password,
        }: Registry,
    ) -> Self {
        Self {
            url,
            username,
            password,
        }
    }
}
