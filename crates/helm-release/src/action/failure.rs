//! Records a failed install or upgrade, and reports what it left behind.

use kube_ops::ObjectIndex;

use super::rollout::{Rollout, delete_excess};
use crate::context::Context;
use crate::error::Error;
use crate::observe::{Inspection, Observation};
use crate::state::ObservedRevision;
use crate::status::Status;
use crate::storage::{History, Lease, RecordMeta, Revision};

pub struct Failure {
    pub error: Error,
    /// The revision that the failure left, if it made one.
    pub observation: Option<Box<Observation>>,
    pub warnings: Vec<String>,
}

/// The release's last revision after a failure has been handled, and what to tell the user about it.
pub(super) struct Recovery {
    pub last: Option<Revision>,
    pub message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            error,
            observation: None,
            warnings: Vec::new(),
        }
    }
}

impl Failure {
    pub(super) fn after(cx: &Context<'_>, error: Error, recovery: Result<Recovery, Error>) -> Self {
        let Recovery { last, message } = recovery.unwrap_or_else(|second| Recovery {
            last: None,
            message: format!("The failure could not be recorded: {second}\nApply again: that marks the revision as failed and goes on."),
        });
        let observation = last.map(|last| {
            let applied = cx.last_applied.spec.clone();
            let mut observed = ObservedRevision::new(cx.store.driver, &last, applied.as_ref());
            // Without a resource version, the next refresh reads the record and the objects again.
            observed.resource_version.clear();
            observed.unfinished = true;
            Box::new(Inspection::new(applied, observed).without_outputs(cx))
        });
        Self {
            observation,
            ..error.with_consequence(message).into()
        }
    }
}

pub(super) fn should_undo(cx: &Context<'_>, error: &Error) -> bool {
    cx.options.atomic && !error.is_cancelled()
}

/// Stores the failed revision and applies `max_history`. A record stays if it is the only one that lists some object.
pub(super) async fn record_failure(
    cx: &Context<'_>,
    lease: Lease,
    rollout: Rollout,
    history: &History,
    message: String,
) -> Result<Recovery, Error> {
    let last = rollout.store(lease).await?;
    let mut listed = rollout.set.objects;
    listed.extend(
        history
            .serving()
            .iter()
            .flat_map(|serving| serving.manifest.objects()),
    );
    let listed = ObjectIndex::new(&listed, cx.namespace());
    let is_needed = |revision: &Revision| {
        let objects = revision.manifest.index(cx.namespace());
        revision.meta.status != Status::Failed
            || !objects.iter().all(|(object, _)| listed.contains(object))
    };
    let stays = |meta: &RecordMeta| {
        cx.last_applied.is_stored_in(meta)
            || history
                .active_revision(meta.revision)
                .is_some_and(is_needed)
    };
    let excess = history.excess(cx.options.max_history, stays);
    if let Err(error) = delete_excess(cx, &excess).await {
        tracing::warn!(%error, "old revisions were not pruned");
    }
    Ok(Recovery {
        last: Some(last),
        message,
    })
}
