//! Decides which failures are worth another attempt, and when.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder, Retryable};
use futures::TryFutureExt;
use kube::Client;
use tokio::time::Instant;

use super::{HttpRequest, Request, Requester};
use crate::connection::{Failure, Purpose, Traffic};
use crate::{Error, Result, status::is_transient_code, sync::get_or_try_init};

/// A cluster that has never answered is tried for this long by all requests together. It is more likely misnamed or
/// gone than restarting.
const NEVER_REACHED: Duration = Duration::from_secs(10);
/// The DNS name and the access rules of a new cluster get this long to take effect.
const FIRST_CONTACT: Duration = Duration::from_secs(20);

/// The pauses between attempts, which double up to a limit and never run out.
pub(crate) fn delays() -> ExponentialBackoff {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(50))
        .with_max_delay(Duration::from_secs(1))
        .without_max_times()
        .build()
}

impl Requester {
    /// Makes attempts until one succeeds or fails for good, or the deadline has passed.
    pub(super) async fn retrying<T, F: Future<Output = kube::Result<T>>>(
        &self,
        request: &Request,
        traffic: Traffic,
        attempt: impl Fn(Client, HttpRequest) -> F,
    ) -> Result<T> {
        let connection = self.server.connection()?;
        let client = get_or_try_init(&self.server.client, || connection.clone().client())?;
        let started = Instant::now();
        let first_tried = *self.server.first_tried.get_or_init(|| started);
        let attempt = || {
            let mut http = request.http.clone();
            http.extensions_mut().insert(Purpose {
                action: request.action.clone(),
                traffic,
                deadline: Some(self.deadline),
                warnings: self.warnings.clone(),
            });
            attempt(client.clone(), http).map_err(|error| match &error {
                kube::Error::Service(error) if let Some(failure) = error.downcast_ref() => {
                    Failure::clone(failure)
                }
                _ => Error::not_kubernetes(&request.action, 200).into(),
            })
        };
        let mut may_renew = true;
        let next_delay = |Failure(error, retry_after): &Failure, delay| {
            let is_unauthorized = matches!(error, Error::Unauthorized { .. });
            // A refused credential is renewed once, but not twice in a row.
            let is_first_refusal =
                std::mem::replace(&mut may_renew, !is_unauthorized) && is_unauthorized;
            if is_first_refusal && connection.credentials.is_renewable() {
                return Some(Duration::ZERO);
            }
            let has_accepted = connection.has_accepted.load(Relaxed);
            let is_new =
                self.is_first_contact && !has_accepted && started.elapsed() < FIRST_CONTACT;
            let may_exist = has_accepted || is_new || first_tried.elapsed() < NEVER_REACHED;
            let is_transient = match error {
                Error::Unreachable { .. } => may_exist,
                Error::NotKubernetes { code, .. } => may_exist && is_transient_code(*code),
                Error::Unauthorized { .. } => is_new,
                Error::Refused { status, .. } => {
                    status.is_transient() || error.is_forbidden() && is_new
                }
                _ => false,
            };
            self.within_deadline(retry_after.or(delay).filter(|_| is_transient)?)
        };
        let attempts = attempt.retry(delays()).adjust(next_delay);
        let result = self.unless_cancelled(attempts).await?;
        result.map_err(|failure| failure.0)
    }

    /// Shortens a delay to the time that is left, if there is any.
    pub(crate) fn within_deadline(&self, delay: Duration) -> Option<Duration> {
        let remaining = self.deadline.saturating_duration_since(Instant::now());
        (!remaining.is_zero()).then(|| delay.min(remaining))
    }
}
