//! Decides which failures are worth another attempt, and when.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder, Retryable};
use tokio::time::Instant;

use super::Requester;
use crate::{
    Error, Result, Status,
    connection::{Connection, Failure},
    error::with_causes,
};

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
    /// Runs `attempt` until it succeeds, fails for good or runs out of time. `action` follows "cannot" in an error.
    pub(crate) async fn call<'a, T, F>(
        &'a self,
        action: &str,
        attempt: impl Fn(&'a kube::Client) -> F,
    ) -> Result<T>
    where
        F: Future<Output = kube::Result<T>>,
    {
        let connection = self.server.connection()?;
        let started = Instant::now();
        let first_tried = *self.server.first_tried.get_or_init(|| started);
        let mut may_renew = true;
        let attempts = (|| async {
            let result = attempt(connection.client()).await;
            result.map_err(|error| explain(error, action, connection))
        })
        .retry(delays())
        .adjust(|(error, retry_after), delay| {
            let is_unauthorized = matches!(error, Error::Unauthorized { .. });
            if is_unauthorized && may_renew && connection.has_renewable_credentials() {
                may_renew = false;
                return Some(Duration::ZERO);
            }
            may_renew |= !is_unauthorized;
            let has_accepted = connection.has_accepted();
            let is_settling =
                self.is_first_contact && !has_accepted && started.elapsed() < FIRST_CONTACT;
            let may_exist = has_accepted || is_settling || first_tried.elapsed() < NEVER_REACHED;
            let is_transient = match error {
                Error::Unreachable { .. }
                | Error::NotKubernetes {
                    code: 429 | 500 | 502..=504,
                    ..
                } => may_exist,
                Error::Unauthorized { .. } => is_settling,
                Error::Refused { status, .. } => {
                    status.is_transient() || status.code == 403 && is_settling
                }
                _ => false,
            };
            self.deadline
                .limit(retry_after.or(delay).filter(|_| is_transient)?)
        });
        self.deadline
            .unless_cancelled(attempts)
            .await?
            .map_err(|(error, _)| error)
    }
}

/// Returns the error to report, and the pause that the server asked for.
fn explain(error: kube::Error, action: &str, connection: &Connection) -> (Error, Option<Duration>) {
    let action = action.to_owned();
    let unreachable = |cause| Error::Unreachable {
        server: connection.server().to_owned(),
        cause,
    };
    let error = match error {
        kube::Error::Service(error) => match error.downcast().map(|failure| *failure) {
            Ok(Failure::Response {
                code,
                status,
                retry_after,
            }) => {
                let error = match status {
                    Some(status) => Error::Refused { action, status },
                    None => Error::NotKubernetes { action, code },
                };
                return (error, retry_after);
            }
            Ok(Failure::Other(error)) => error,
            Err(error) => unreachable(with_causes(&*error)),
        },
        kube::Error::SerdeError(_) | kube::Error::FromUtf8(_) => {
            Error::NotKubernetes { action, code: 200 }
        }
        // The request could not be built, so it is refused as the server would refuse it.
        error => {
            let status =
                kube::core::Status::failure(&error.to_string(), "BadRequest").with_code(400);
            Error::Refused {
                action,
                status: Status::new(status).into(),
            }
        }
    };
    (error, None)
}
