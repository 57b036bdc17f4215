//! Restores the serving revision after an upgrade with `atomic` has failed.

use jiff::Timestamp;
use kube_ops::Outcome;

use super::failure::Recovery;
use super::preflight::Preflight;
use super::rollout::Rollout;
use super::unlock::lock;
use crate::context::Context;
use crate::error::Error;
use crate::marks::UNFINISHED;
use crate::status::Status;
use crate::storage::{History, Lease, Revision};

pub(super) async fn rollback(
    cx: &Context<'_>,
    failed_lease: Lease,
    failed: Rollout,
    serving: &Revision,
    history: &History,
) -> Result<Recovery, Error> {
    let (from, to) = (failed.record.version, serving.meta.revision);
    let (revision, status) = (from.saturating_add(1), Status::PendingRollback);
    let description = format!("Rollback to {to}");
    let mut record = serving.record.clone().renumbered(revision);
    record.set_status(status, &description);
    record.info.last_deployed = Timestamp::now().to_string();
    record.apply_method.clone_from(&failed.record.apply_method);
    // The new lock is taken before the old one is released, so that no other operation can start in between.
    let lease = lock(cx, &record, &failed.labels, None).await;
    let failed_meta = failed.store(failed_lease).await?.meta;
    let mut lease = lease?.ok_or(Error::Busy { revision, status })?;

    let set = cx.object_set(serving.manifest.objects());
    let mut previous = failed.outcome.created();
    previous.assume(&set.objects, cx.namespace());
    // The objects of earlier failed revisions are deleted too, unless they may have been adopted.
    if !cx.options.take_ownership {
        previous = history.inventory(previous, cx.namespace());
    }
    let mut rollout = Rollout {
        record,
        manifest: serving.manifest.clone(),
        crds: Vec::new(),
        set,
        previous,
        // The record does not say whether its values are write-only or were generated.
        rules: cx.rollout_rules(true, true),
        outcome: Outcome::default(),
        ..failed
    };
    let (last, message) = match lease.hold(rollout.run(cx, Preflight::default(), &[])).await {
        Ok(()) => {
            // A create that was resumable before the upgrade still is.
            let mut labels = serving.meta.labels.clone();
            labels.retain(|key, _| key == UNFINISHED);
            let mut history = history.clone();
            history.records.push(failed_meta);
            let message = format!(
                "Revision {from} is marked failed. Since atomic is set, revision {revision} restored revision {to}."
            );
            (
                rollout
                    .commit(cx, lease, &history, &description, &labels)
                    .await?,
                message,
            )
        }
        Err(error) => {
            let description = format!("{description} {}", error.summary());
            rollout.record.set_status(Status::Failed, &description);
            let message = format!(
                "Rolling back to revision {to} failed too: {error}\n\nFix the cause and apply again."
            );
            (rollout.store(lease).await?, message)
        }
    };
    Ok(Recovery {
        last: Some(last),
        message,
    })
}
