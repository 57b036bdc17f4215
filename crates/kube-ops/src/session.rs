use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{
    Error, ObjectRef, Result,
    cluster::{Shared, lock},
};

/// Longer timeouts are cut to this, which no clock overflows on.
const LONGEST: Duration = Duration::from_hours(24 * 365);

/// One operation on a cluster: its deadline and its cancellation. Every future of a session is safe to drop.
#[derive(Clone)]
pub struct Session {
    pub(crate) cluster: Arc<Shared>,
    cancel: CancellationToken,
    pub(crate) deadline: Instant,
    /// Whether requests in flight end at the deadline too.
    stops_dead: bool,
    pub(crate) is_first_contact: bool,
    pub(crate) is_urgent: bool,
    pub(crate) warnings: Arc<Mutex<BTreeSet<String>>>,
}

impl Session {
    pub(crate) fn new(cluster: Arc<Shared>, cancel: CancellationToken, timeout: Duration) -> Self {
        let deadline = Instant::now() + timeout.min(LONGEST);
        Self {
            cluster,
            cancel,
            deadline,
            stops_dead: false,
            is_first_contact: false,
            is_urgent: false,
            warnings: Arc::default(),
        }
    }

    /// Bears with a cluster that was made a moment ago, whose name and access rules take time to spread.
    #[must_use]
    pub fn first_contact(&self) -> Self {
        Self {
            is_first_contact: true,
            ..self.clone()
        }
    }

    /// For small requests that must not queue behind the others, such as a heartbeat.
    #[must_use]
    pub fn urgent(&self) -> Self {
        Self {
            is_urgent: true,
            ..self.clone()
        }
    }

    /// The same session with a new deadline.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self {
            deadline: Instant::now() + timeout.min(LONGEST),
            ..self.clone()
        }
    }

    #[must_use]
    pub fn with_cancel(&self, cancel: CancellationToken) -> Self {
        Self {
            cancel,
            ..self.clone()
        }
    }

    /// A session for the last writes after a cancellation: it ignores the token and stops dead after `limit`.
    #[must_use]
    pub fn detached(&self, limit: Duration) -> Self {
        Self {
            cancel: CancellationToken::new(),
            stops_dead: true,
            ..self.with_timeout(limit)
        }
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub async fn sleep(&self, duration: Duration) -> Result<()> {
        self.unless_cancelled(tokio::time::sleep(duration)).await
    }

    /// The warnings that the server gave for writes, such as for a deprecated API.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut *lock(&self.warnings))
            .into_iter()
            .collect()
    }

    /// The namespace of the kubeconfig's context, else `default`.
    pub fn default_namespace(&self) -> Result<String> {
        Ok(self.cluster.connection()?.default_namespace().to_owned())
    }

    /// The time by the server's clock, to a second.
    pub async fn now(&self) -> Result<Timestamp> {
        if lock(&self.cluster.clock).is_none() {
            self.version().await?;
        }
        let reading = *lock(&self.cluster.clock);
        Ok(reading
            .and_then(|(time, read)| time.checked_add(read.elapsed()).ok())
            .unwrap_or_else(Timestamp::now))
    }

    /// The UID of `kube-system`, if we may read it.
    pub async fn identity(&self) -> Result<Option<String>> {
        let read = || async {
            // A user confined to a namespace is refused for good, so a refusal is not waited out.
            let session = Self {
                is_first_contact: false,
                ..self.clone()
            };
            let system = ObjectRef::new("v1", "Namespace", None, "kube-system");
            let namespace = match session.get_metadata(&system).await {
                Err(Error::Unreachable { .. } | Error::Unauthorized { .. })
                    if self.is_first_contact =>
                {
                    self.version().await?;
                    session.get_metadata(&system).await
                }
                namespace => namespace,
            };
            match namespace {
                Err(error) if error.is_forbidden() => Ok(None),
                namespace => Ok(namespace?.and_then(|namespace| {
                    namespace["metadata"]["uid"].as_str().map(str::to_owned)
                })),
            }
        };
        self.unless_cancelled(self.cluster.identity.get_or_try_init(read))
            .await?
            .cloned()
    }

    /// Checks that this is the remembered cluster, and returns the identity to remember from now on.
    pub async fn check_identity(&self, remembered: Option<&str>) -> Result<Option<String>> {
        match (remembered, self.identity().await?) {
            (Some(remembered), Some(found))
                if remembered != found && !self.cluster.settings.allow_cluster_change =>
            {
                Err(Error::OtherCluster {
                    remembered: remembered.to_owned(),
                    found,
                })
            }
            (remembered, found) => Ok(found.or(remembered.map(str::to_owned))),
        }
    }

    /// The work is boxed, or each layer of requests would double the size of the futures above it.
    pub(crate) fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> impl Future<Output = Result<T>> {
        let work = Box::pin(work);
        async move {
            tokio::select! {
                biased;
                () = self.cancel.cancelled() => Err(Error::Cancelled),
                () = tokio::time::sleep_until(self.deadline), if self.stops_dead => Err(Error::TimedOut("the cluster".into())),
                result = work => Ok(result),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Cluster, Settings};

    use super::*;

    #[tokio::test]
    async fn a_session_without_a_cluster_says_how_to_name_one() {
        let session =
            Cluster::new(Settings::default()).session(CancellationToken::new(), Duration::MAX);
        let error = tokio::spawn(async move { session.check_identity(None).await })
            .await
            .unwrap()
            .unwrap_err();
        assert!(error.to_string().contains("config_path"));
    }
}
