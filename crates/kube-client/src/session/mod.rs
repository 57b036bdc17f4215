//! One operation on a cluster, with a file for each thing that it can do.

mod backoff;
mod cache;
mod get;
mod get_many;
mod identity;
mod list;
mod watch;
mod write;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use tokio::{sync::OnceCell, time::Instant};
use tokio_util::sync::CancellationToken;

pub use backoff::Backoff;
pub use cache::ReadCache;
pub use get_many::ReadFor;
pub use list::Query;
pub use write::{Patch, WriteOptions};

use crate::discovery::{Discovery, DiscoveryCache};
use crate::{Freshness, Result, connection::Traffic, request::Requester, sync::lock};

/// Longer timeouts are cut to this, so that no clock overflows.
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 365);

/// What the sessions of one cluster have read, and share.
#[derive(Default)]
pub(crate) struct Caches {
    discovery: DiscoveryCache,
    objects: cache::Objects,
    identity: OnceCell<Option<String>>,
}

/// One operation on a cluster, with its deadline and its cancellation. Every future of a session is safe to drop.
#[derive(Clone)]
pub struct Session {
    requester: Requester,
    caches: Arc<Caches>,
}

impl Session {
    pub(crate) fn new(requester: Requester, caches: Arc<Caches>) -> Self {
        Self { requester, caches }
    }

    pub fn discovery(&self) -> Discovery<'_> {
        Discovery {
            requester: &self.requester,
            cache: &self.caches.discovery,
        }
    }

    pub fn cache(&self) -> ReadCache<'_> {
        ReadCache(self)
    }

    /// A session that is patient with a new cluster, whose DNS name and access rules take time to take effect.
    #[must_use]
    pub fn first_contact(&self) -> Self {
        self.with(|requester| requester.is_first_contact = true)
    }

    /// A session for small requests that must not queue behind the others, such as a heartbeat.
    #[must_use]
    pub fn urgent(&self) -> Self {
        self.with(|requester| requester.traffic = Traffic::Urgent)
    }

    /// The same session with a new deadline.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        self.with(|requester| requester.deadline = Instant::now() + timeout.min(LONGEST_TIMEOUT))
    }

    #[must_use]
    pub fn with_cancel(&self, cancel: CancellationToken) -> Self {
        self.with(|requester| requester.cancel = cancel)
    }

    /// A session for the last writes after a cancellation. It cannot be cancelled, and drops its requests after `limit`.
    #[must_use]
    pub fn detached(&self, limit: Duration) -> Self {
        let session = self
            .with_cancel(CancellationToken::new())
            .with_timeout(limit);
        session.with(|requester| requester.has_hard_deadline = true)
    }

    fn with(&self, change: impl FnOnce(&mut Requester)) -> Self {
        let mut session = self.clone();
        change(&mut session.requester);
        session
    }

    pub fn deadline(&self) -> Instant {
        self.requester.deadline
    }

    pub fn remaining(&self) -> Duration {
        self.deadline().saturating_duration_since(Instant::now())
    }

    pub async fn sleep(&self, duration: Duration) -> Result<()> {
        self.unless_cancelled(tokio::time::sleep(duration)).await
    }

    /// Runs `work` to its end, unless the session is cancelled first.
    pub fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> impl Future<Output = Result<T>> {
        self.requester.unless_cancelled(work)
    }

    /// Adds a warning about something that the operation has found in the cluster.
    pub fn warn(&self, warning: String) {
        lock(&self.requester.warnings).entry(warning).or_default();
    }

    /// Those warnings, and the ones that the server gave for writes, such as for a deprecated API.
    pub fn take_warnings(&self) -> Vec<String> {
        let warnings = std::mem::take(&mut *lock(&self.requester.warnings)).into_iter();
        let told = warnings.map(
            |(warning, actions)| match (actions.first(), actions.len()) {
                (None, _) => warning,
                (Some(action), 1) => format!("{warning} (when asked to {action})"),
                (Some(action), count) => {
                    format!("{warning} (for {count} writes, such as when asked to {action})")
                }
            },
        );
        told.collect()
    }

    /// The time by the server's clock, to a second.
    pub async fn now(&self) -> Result<Timestamp> {
        let connection = self.requester.server.connection()?;
        if connection.server_time().is_none() {
            self.discovery().version(Freshness::Cached).await?;
        }
        Ok(connection.server_time().unwrap_or_else(Timestamp::now))
    }
}
