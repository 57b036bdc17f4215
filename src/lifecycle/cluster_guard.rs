//! Keeps a resource with its cluster. In any other cluster, all of its objects would seem to be gone.

use std::time::Duration;

use kube_client::{Result, Session};
use serde::{Deserialize, Serialize};

use super::Context;

/// The UID of the cluster's `kube-system` namespace, where that can be read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ClusterUid(Option<String>);

impl ClusterUid {
    /// Fails if `session` is with another cluster than the remembered one, and otherwise remembers its cluster.
    pub(crate) async fn check(&mut self, session: &Session) -> Result<()> {
        self.0 = session.check_identity(self.0.as_deref()).await?;
        Ok(())
    }
}

/// An update may write only after the check, so the plan just before it asks for the UID beside its own reads.
pub(super) async fn read_ahead(context: &Context) {
    if context.provider().has_cluster()
        && let Ok(session) = context.session()
    {
        // The check asks again after a failure, and reports it.
        _ = session.with_timeout(Duration::ZERO).identity().await;
    }
}
