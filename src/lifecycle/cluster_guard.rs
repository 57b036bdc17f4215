//! Keeps a resource with its cluster. In any other cluster, all of its objects would seem to be gone.

use kube_client::{Result, Session};
use kube_ops::Detail;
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

/// Asks for the cluster's UID beside a preview's own requests, so that the update's check need not wait for it.
pub(super) async fn read_ahead(context: &Context) {
    if context.detail() != Detail::Off
        && let Ok(session) = context.session()
        && context.provider().claim_read_ahead()
    {
        // The check asks again after a failure, and reports it.
        _ = session.identity().await;
    }
}
