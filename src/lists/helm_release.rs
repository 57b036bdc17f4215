//! The list and the identity of `windlass_helm_release`.

use anyhow::Result;
use protocol::{List, Model, State};

use crate::arguments::ReadTimeout;
use crate::kinds::release::Releases;
use crate::lifecycle::{Managed, Prior, explain};
use crate::provider::Call;
use crate::resources::HelmRelease;
use crate::validated::DnsLabel;

/// Finds Helm releases to import, whoever installed them. One that was uninstalled is left out.
#[derive(Model)]
pub(crate) struct HelmReleases {
    /// The releases' namespace. Without it, every namespace.
    namespace: Option<DnsLabel>,
    /// Selects by the labels of a release's latest record: those of `helm install --labels`, and Helm's own `name` and
    /// `status`.
    #[attribute(optional)]
    label_selector: String,
    /// Leaves out the releases that carry the token of a Windlass resource, from which an import would take them.
    #[attribute(default)]
    skip_managed: bool,
    #[attribute(flatten)]
    timeout: ReadTimeout,
}

#[derive(Model)]
pub(crate) struct Identity {
    /// The release's name.
    name: String,
    /// The release's namespace.
    #[attribute(default = "default")]
    namespace: String,
}

impl List for HelmReleases {
    type Resource = Managed<Releases<HelmRelease>>;
    type Identity = Identity;

    fn identity(state: &State<Self::Resource>) -> Option<Identity> {
        let id = Prior::of(state).arguments.set.id();
        Some(Identity {
            name: id.name,
            namespace: id.namespace,
        })
    }

    fn import_id(identity: &Identity) -> String {
        format!("{}/{}", identity.namespace, identity.name)
    }

    async fn list(&self, call: &Call) -> Result<Vec<Identity>> {
        let (session, driver) = (self.timeout.session(call)?, call.provider().helm_driver());
        let namespace = self.namespace.as_deref();
        let found = helm_release::list(&session, driver, namespace, &self.label_selector)
            .await
            .map_err(|error| explain("The releases", "cannot be listed", error, None))?;
        let wanted = found
            .into_iter()
            .filter(|release| !(self.skip_managed && release.has_token));
        let identities = wanted.map(|release| Identity {
            name: release.name,
            namespace: release.namespace,
        });
        Ok(identities.collect())
    }
}
