//! Waits for objects to become ready.

mod admission;
mod condition;
mod events;
mod faults;
mod load_balancer;
mod logs;
mod pods;
mod pull;
mod readiness;
mod report;
mod unblock;
mod watch;

use std::time::Duration;

use futures::{StreamExt, future::join_all, stream};
use kube_client::{LiveObject, ObjectRef, Session};

pub(crate) use admission::{Admission, admission};
pub use condition::{Condition, WaitFor};
pub use logs::{ContainerLog, logs};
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
        if readiness != Readiness::Skip && !applied.is_settled || !conditions.is_empty() {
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
    let (awaited, mut ready) = (waits.len(), 0);
    let mut results = stream::iter(waits).buffer_unordered(WATCHED_AT_ONCE);
    let mut timeouts = Vec::new();
    while timeouts.len() < REPORTED
        && let Some(result) = results.next().await
    {
        match result {
            Err(error) if error.is_timeout() => timeouts.push(error),
            Err(error) => return Err(error),
            Ok(_) => {
                ready += 1;
                tracing::info!("{ready} of {awaited} awaited objects are ready.");
            }
        }
    }
    timeouts.sort_by_cached_key(Error::to_string);
    Error::combine(timeouts)?;
    if matches!(wait.readiness, Readiness::Ready | Readiness::Skip) {
        let jobs = outcome
            .applied
            .iter()
            .filter(|applied| applied.object.is("batch", "Job"));
        let checks: Vec<_> = jobs
            .map(|job| Box::pin(warn_if_failed(session, &job.object)))
            .collect();
        join_all(checks).await;
    }
    Ok(())
}

/// Nobody waits for this Job to finish, but it may have failed by now.
async fn warn_if_failed(session: &Session, job: &ObjectRef) {
    if let Ok(Some(live)) = session.with_timeout(Duration::ZERO).get(job).await
        && let Verdict::Failed(reason) = readiness(&live, Readiness::JobsComplete)
    {
        let report = report::report(
            session,
            job,
            Some(&live),
            &reason,
            report::SavedPods::default(),
        )
        .await;
        session.warn(format!("A Job that is not awaited has failed. {report}"));
    }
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
