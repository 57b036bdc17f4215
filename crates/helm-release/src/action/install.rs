//! Installs a release, or resumes an install that did not finish.

use futures::future::try_join;
use helm_chart::HookEvent;
use kube_client::{ObjectRef, WriteOptions};
use kube_ops::{Action, listing};
use serde_json::json;

use super::failure::{Failure, Recovery, record_failure, should_undo};
use super::preflight::Preflight;
use super::rollout::{Rollout, delete_added};
use super::unlock::lock;
use crate::assess::Assessment;
use crate::context::Context;
use crate::error::Error;
use crate::hooks;
use crate::observe::Observation;
use crate::storage::{History, Lease};

/// Returns `None` if another operation took the lock first.
pub(super) async fn install(
    cx: &Context<'_>,
    assessment: &Assessment<'_>,
) -> Result<Option<Observation>, Failure> {
    let history = &assessment.history;
    if let Some(last) = history.last() {
        cx.warn(format!(
            "Resumed an incomplete release: revision {} was {}.",
            last.meta.revision, last.meta.status
        ));
    }
    let mut rollout = Rollout::of_draft(cx, assessment).await?;
    let checks = try_join(Preflight::run(cx, &rollout), lacks_namespace(cx, history));
    let (mut preflight, lacks_namespace) = checks.await?;
    if lacks_namespace {
        create_namespace(cx, &rollout, &mut preflight).await?;
    }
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
        undo(cx, lease, rollout, history).await
    } else {
        leave_failed(cx, lease, rollout, history).await
    };
    Err(Failure::after(cx, error, recovery))
}

async fn lacks_namespace(cx: &Context<'_>, history: &History) -> Result<bool, Error> {
    if !cx.options.create_namespace || !history.records.is_empty() {
        return Ok(false);
    }
    match cx.session().get_metadata(&release_namespace(cx)).await {
        // A user who is confined to a namespace cannot read it, but it exists.
        Err(error) if error.is_forbidden() => Ok(false),
        found => Ok(found?.is_none()),
    }
}

async fn create_namespace(
    cx: &Context<'_>,
    rollout: &Rollout,
    preflight: &mut Preflight,
) -> Result<(), Error> {
    let mut metadata = json!({"name": cx.namespace()});
    // A namespace that is in the chart too gets the release's marks at once, and has to be read again.
    if rollout
        .manifest
        .index(cx.namespace())
        .contains(&release_namespace(cx))
    {
        metadata["labels"] = json!(rollout.set.owner.labels);
        metadata["annotations"] = json!(rollout.set.owner.annotations);
        preflight.prepared = None;
    }
    metadata["labels"]["name"] = cx.namespace().into();
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    match cx
        .session()
        .create(&namespace, WriteOptions::metadata_only())
        .await
    {
        Err(error) if !error.is_already_exists() => Err(error.into()),
        _ => Ok(()),
    }
}

fn release_namespace(cx: &Context<'_>) -> ObjectRef {
    ObjectRef::new("v1", "Namespace", None, cx.namespace())
}

async fn leave_failed(
    cx: &Context<'_>,
    lease: Lease,
    rollout: Rollout,
    history: &History,
) -> Result<Recovery, Error> {
    let left = match &rollout.outcome.inventory {
        left if left.is_empty() => String::new(),
        left => format!(
            " These objects stay in the cluster:\n{}",
            listing(left.objects())
        ),
    };
    let message = format!(
        "Revision {} is marked failed, and the next apply resumes the install.{left}\n\nTo remove the release instead, run:\n  {}",
        rollout.record.version,
        cx.store.helm_command("uninstall", None),
    );
    record_failure(cx, lease, rollout, history, message).await
}

/// Deletes what this run created, and nothing that was there before it.
async fn undo(
    cx: &Context<'_>,
    mut lease: Lease,
    mut rollout: Rollout,
    history: &History,
) -> Result<Recovery, Error> {
    let outcome = &mut rollout.outcome;
    let existing: Vec<_> = outcome
        .changes
        .iter()
        .filter(|change| {
            !matches!(
                change.action,
                Action::Created | Action::Deleted | Action::Released
            )
        })
        .map(|change| change.object.clone())
        .collect();
    let is_first_attempt = history.last().is_none();
    let mut added = outcome.created();
    if is_first_attempt {
        // The inventory also lists an object whose create request got no answer.
        added.clone_from(&outcome.inventory);
        added.retain(|object| !existing.contains(object));
    }
    // A delete hook may destroy anything of the release's, so none runs if an object was adopted.
    let mut delete_hooks = Vec::new();
    if is_first_attempt && existing.is_empty() && !added.is_empty() {
        delete_hooks.clone_from(&rollout.record.hooks);
    }
    let removal = async {
        if let Err(error) = hooks::run(cx, &mut delete_hooks, HookEvent::PreDelete).await {
            cx.warn(error.to_string());
        }
        delete_added(cx, &added).await?;
        hooks::run(cx, &mut delete_hooks, HookEvent::PostDelete).await
    };
    match lease.hold(removal).await {
        Ok(()) if is_first_attempt => {
            lease.discard().await?;
            let mut message = "The install was undone, since atomic is set.".to_owned();
            if !existing.is_empty() {
                message += " These objects were there before, and stay:\n";
                message += &listing(&existing);
            }
            return Ok(Recovery {
                last: None,
                message,
            });
        }
        Ok(()) => outcome
            .inventory
            .retain(|object| added.objects().all(|gone| gone != object)),
        Err(error) => cx.warn(format!("The install could not be undone: {error}")),
    }
    leave_failed(cx, lease, rollout, history).await
}
