//! Waits for objects to become ready.

mod condition;
mod pods;
mod pull;
mod readiness;
mod report;
mod watch;

use futures::{StreamExt, stream};
use kube_client::{LiveObject, ObjectRef, Session};

pub use condition::{Condition, WaitFor};
pub(crate) use readiness::has_readiness;
pub use readiness::{Readiness, Verdict, readiness};
pub(crate) use watch::await_ready;

use crate::{
    delete::WATCHED_AT_ONCE,
    error::{Error, Result},
    set::Outcome,
};

/// After a timeout, this many objects are explained.
const REPORTED: usize = 5;

/// What to wait for.
#[derive(Clone, Debug, Default)]
pub struct Wait {
    pub readiness: Readiness,
    /// For a custom kind these replace `readiness`, and for a built-in kind they add to it.
    pub conditions: Vec<WaitFor>,
}

/// Waits until every object of an apply is ready, one of them never can be, or the deadline passes.
pub async fn wait(session: &Session, outcome: &Outcome, wait: &Wait) -> Result<()> {
    let mut waits = Vec::new();
    for applied in &outcome.applied {
        let object = &applied.object;
        let conditions = wait
            .conditions
            .iter()
            .filter(|wanted| wanted.concerns(object));
        let conditions: Vec<_> = conditions.map(|wanted| wanted.condition.clone()).collect();
        let readiness = if conditions.is_empty() || object.is_built_in() {
            wait.readiness
        } else {
            Readiness::Skip
        };
        if readiness != Readiness::Skip && has_readiness(object) && !applied.is_settled
            || !conditions.is_empty()
        {
            waits.push(Box::pin(async move {
                await_ready(
                    session,
                    object,
                    applied.live.as_ref(),
                    readiness,
                    &conditions,
                )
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
            result => drop(result?),
        }
    }
    timeouts.sort_by_cached_key(Error::to_string);
    Error::combine(timeouts)
}

/// Waits until someone else's object exists and meets every condition. Its kind need not exist yet. It writes nothing.
pub async fn wait_for(
    session: &Session,
    object: &ObjectRef,
    conditions: &[Condition],
) -> Result<LiveObject> {
    let live = await_ready(session, object, None, Readiness::Skip, conditions).await?;
    live.ok_or_else(|| kube_client::Error::TimedOut(object.to_string()).into())
}
