//! Which cluster a resource lives in. In any other, all of its objects would seem to be gone.

use futures::future::join;
use kube_ops::{Error, Session};
use serde::{Deserialize, Serialize};

/// The UID of the cluster's `kube-system`, where that can be read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Home(Option<String>);

impl Home {
    /// For before a write.
    pub(crate) async fn check(&mut self, session: &Session) -> Result<(), Error> {
        self.0 = session.check_identity(self.0.as_deref()).await?;
        Ok(())
    }

    /// Checks beside `reads`, so that no round trip is spent on it.
    pub(crate) async fn confirm<T>(
        &mut self,
        session: &Session,
        reads: impl Future<Output = T>,
    ) -> Result<T, Error> {
        let (checked, read) = join(self.check(session), reads).await;
        checked.map(|()| read)
    }

    /// Learns the cluster beside a create. Failing to must not lose what was created, and the next
    /// refresh makes up for it.
    pub(crate) async fn learn<T>(
        &mut self,
        session: &Session,
        create: impl Future<Output = T>,
    ) -> T {
        join(self.check(session), create).await.1
    }
}
