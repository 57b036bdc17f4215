//! Waits for applied objects to become ready.

mod pods;
mod pull;
mod readiness;
mod report;
mod test;
mod vigil;

use futures::{StreamExt, stream};

pub(crate) use readiness::has_readiness;
pub use readiness::{Readiness, Verdict, readiness};
pub use test::{Test, WaitFor};

use crate::{Error, Outcome, Result, Session};

/// The rest have their turn as these finish, and are mostly ready by then.
pub(crate) const WATCHED_AT_ONCE: usize = 64;
/// After a timeout, this many objects are explained.
const REPORTED: usize = 5;

/// What to wait for.
#[derive(Clone, Debug, Default)]
pub struct Wait {
    pub readiness: Readiness,
    /// For a custom kind these stand in for `readiness`; for a built-in kind they add to it.
    pub conditions: Vec<WaitFor>,
}

impl Session {
    /// Waits until every object of an apply is ready, one of them never can be, or the deadline passes.
    pub async fn wait(&self, outcome: &Outcome, wait: &Wait) -> Result<()> {
        let mut waits = Vec::new();
        for applied in &outcome.applied {
            let object = &applied.object;
            let tests: Vec<_> = wait
                .conditions
                .iter()
                .filter(|wanted| wanted.concerns(object))
                .map(|wanted| &wanted.test)
                .collect();
            let is_judged =
                wait.readiness != Readiness::Skip && has_readiness(object) && !applied.is_settled;
            if is_judged || !tests.is_empty() {
                waits.push(Box::pin(async move {
                    self.await_ready(object, applied.live.as_ref(), wait.readiness, &tests)
                        .await
                }));
            }
        }
        let mut results = stream::iter(waits).buffer_unordered(WATCHED_AT_ONCE);
        let mut timeouts = Vec::new();
        while timeouts.len() < REPORTED
            && let Some(result) = results.next().await
        {
            match result {
                Err(error) if error.is_timeout() => timeouts.push(error),
                result => result?,
            }
        }
        timeouts.sort_by_cached_key(Error::to_string);
        Error::gather(timeouts)
    }
}
