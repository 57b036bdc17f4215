//! Upgrades a release that has a serving revision.

use super::failure::{Failure, Recovery, record_failure, should_undo};
use super::preflight::Preflight;
use super::rollback::rollback;
use super::rollout::{Rollout, delete_added};
use super::unlock::lock;
use super::unplanned::check_deletions;
use crate::assess::Assessment;
use crate::context::Context;
use crate::error::Error;
use crate::observe::Observation;
use crate::storage::{History, Lease, Revision};

/// Returns `None` if another operation took the lock first.
pub(super) async fn upgrade(
    cx: &Context<'_>,
    assessment: &Assessment<'_>,
) -> Result<Option<Observation>, Failure> {
    let history = &assessment.history;
    let serving = history.serving().ok_or(Error::Gone)?;
    let mut rollout = Rollout::of_draft(cx, assessment).await?;
    check_deletions(cx, history, &rollout.set.index())?;
    let preflight = Preflight::run(cx, &rollout).await?;
    let Some(mut lease) = lock(cx, &rollout.record, &rollout.labels, None).await? else {
        return Ok(None);
    };
    let Err(error) = lease
        .hold(rollout.run(cx, preflight, &history.active))
        .await
    else {
        return Ok(Some(rollout.complete(cx, lease, assessment).await?));
    };
    let error = rollout.fail(error)?;
    let recovery = if should_undo(cx, &error) {
        Box::pin(rollback(cx, lease, rollout, serving, history)).await
    } else {
        leave_failed(cx, lease, rollout, serving, history).await
    };
    Err(Failure::after(cx, error, recovery))
}

async fn leave_failed(
    cx: &Context<'_>,
    mut lease: Lease,
    rollout: Rollout,
    serving: &Revision,
    history: &History,
) -> Result<Recovery, Error> {
    if cx.options.cleanup_on_fail && !cx.call.cancel.is_cancelled() {
        // The upgrade may also have recreated a missing object of the serving revision, and that one stays.
        let needed = serving.manifest.index(cx.namespace());
        let mut added = rollout.outcome.created();
        added.retain(|object| !needed.contains(object));
        if let Err(error) = lease.hold(delete_added(cx, &added)).await {
            cx.warn(format!(
                "The objects that the upgrade added could not be deleted: {error}"
            ));
        }
    }
    let message = format!(
        "Revision {} is marked failed; revision {} is the last that succeeded. Fix the cause and apply again.",
        rollout.record.version, serving.meta.revision
    );
    record_failure(cx, lease, rollout, history, message).await
}
