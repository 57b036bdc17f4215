//! Tells one cluster from another by the UID of its `kube-system` namespace.

use super::Session;
use crate::{Error, Result, object::ObjectRef, sync::Freshness};

impl Session {
    /// The UID of `kube-system`, if the user may read it.
    pub async fn identity(&self) -> Result<Option<String>> {
        let identity = self
            .caches
            .identity
            .get_or_try_init(|| self.read_identity());
        self.unless_cancelled(identity).await?.cloned()
    }

    /// Checks that this is the remembered cluster, and returns the identity to remember from now on.
    pub async fn check_identity(&self, remembered: Option<&str>) -> Result<Option<String>> {
        let may_differ = self.requester.server.settings.allow_cluster_change;
        match (remembered.map(str::to_owned), self.identity().await?) {
            (Some(remembered), Some(found)) if remembered != found && !may_differ => {
                Err(Error::OtherCluster { remembered, found })
            }
            (remembered, found) => Ok(found.or(remembered)),
        }
    }

    async fn read_identity(&self) -> Result<Option<String>> {
        // A user who is confined to a namespace is refused for good, so a 403 is not retried even at first contact.
        let session = self.with(|requester| requester.is_first_contact = false);
        let system = ObjectRef::new("v1", "Namespace", None, "kube-system");
        let mut namespace = session.get_metadata(&system).await;
        if self.requester.is_first_contact
            && matches!(
                namespace,
                Err(Error::Unreachable { .. } | Error::Unauthorized { .. })
            )
        {
            self.discovery().version(Freshness::Cached).await?;
            namespace = session.get_metadata(&system).await;
        }
        match namespace {
            Err(error) if error.is_forbidden() => Ok(None),
            namespace => Ok(namespace?.and_then(|namespace| namespace.metadata().uid.clone())),
        }
    }
}
