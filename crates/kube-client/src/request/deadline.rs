//! When an operation has to stop.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::{Error, Result};

/// Longer timeouts are cut to this, so that no clock overflows.
const LONGEST: Duration = Duration::from_hours(24 * 365);

/// Retries and waits end at `at`. Cancellation also ends the requests in flight.
#[derive(Clone)]
pub(crate) struct Deadline {
    pub(crate) at: Instant,
    pub(crate) cancel: CancellationToken,
    /// Whether the requests in flight end at `at` too.
    pub(crate) is_hard: bool,
}

impl Deadline {
    pub(crate) fn new(cancel: CancellationToken, timeout: Duration) -> Self {
        Self {
            at: Self::after(timeout),
            cancel,
            is_hard: false,
        }
    }

    pub(crate) fn after(timeout: Duration) -> Instant {
        Instant::now() + timeout.min(LONGEST)
    }

    pub(crate) fn remaining(&self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    /// Shortens a delay to the time that is left, if there is any.
    pub(crate) fn limit(&self, delay: Duration) -> Option<Duration> {
        let remaining = self.remaining();
        (!remaining.is_zero()).then(|| delay.min(remaining))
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
                () = sleep_until(self.at), if self.is_hard => Err(Error::TimedOut("the cluster".into())),
                result = work => Ok(result),
            }
        }
    }
}
