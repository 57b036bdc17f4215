//! Which failures are worth another attempt, and when.

use std::{sync::atomic::Ordering, time::Duration};

use tokio::time::Instant;

use crate::{Error, Result, Session};

/// How long a cluster that has never answered is tried, by all requests together. It is more likely misnamed or gone than restarting.
const NEVER_REACHED: Duration = Duration::from_secs(10);
/// How long a new cluster's name and access rules are given.
const FIRST_CONTACT: Duration = Duration::from_secs(20);

/// Pauses that double up to a limit.
pub(crate) struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(Duration::from_millis(25))
    }
}

impl Backoff {
    const LONGEST: Duration = Duration::from_secs(1);

    /// Pauses, and says whether there was time left to do so.
    pub(crate) async fn pause(&mut self, session: &Session) -> Result<bool> {
        self.0 = (self.0 * 2).min(Self::LONGEST);
        pause(session, self.0).await
    }
}

async fn pause(session: &Session, duration: Duration) -> Result<bool> {
    let remaining = session.remaining();
    session.sleep(duration.min(remaining)).await?;
    Ok(!remaining.is_zero())
}

/// A failed attempt.
pub(super) struct Setback {
    pub(super) error: Error,
    pub(super) retry_after: Option<Duration>,
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self {
            error,
            retry_after: None,
        }
    }
}

impl Session {
    pub(super) async fn retrying<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T, Setback>>,
    {
        let started = Instant::now();
        self.cluster.first_tried.get_or_init(|| started);
        let mut backoff = Backoff::default();
        let mut may_renew = self.cluster.connection()?.has_renewable_credentials();
        loop {
            let Setback { error, retry_after } = match self.unless_cancelled(attempt()).await? {
                Ok(answer) => return Ok(answer),
                Err(setback) => setback,
            };
            if matches!(error, Error::Unauthorized { .. }) && std::mem::take(&mut may_renew) {
                continue;
            }
            let tries_again = self.may_pass(&error, started.elapsed())
                && match retry_after {
                    Some(duration) => pause(self, duration).await?,
                    None => backoff.pause(self).await?,
                };
            if !tries_again {
                return Err(error);
            }
            may_renew |= !matches!(error, Error::Unauthorized { .. });
        }
    }

    fn may_pass(&self, error: &Error, elapsed: Duration) -> bool {
        let has_accepted = self.cluster.has_accepted.load(Ordering::Relaxed);
        let is_settling = self.is_first_contact && !has_accepted && elapsed < FIRST_CONTACT;
        match error {
            Error::Unreachable { .. }
            | Error::NotKubernetes {
                code: 429 | 500 | 502..=504,
                ..
            } => {
                has_accepted
                    || is_settling
                    || self
                        .cluster
                        .first_tried
                        .get()
                        .is_some_and(|at| at.elapsed() < NEVER_REACHED)
            }
            Error::Unauthorized { .. } => is_settling,
            Error::Refused { status, .. } => {
                status.is_passing() || status.code == 403 && is_settling
            }
            _ => false,
        }
    }
}
