//! Deletes a release's objects, and then its records.

use futures::future::try_join;
use helm_chart::HookEvent;
use jiff::Timestamp;
use kube_client::ObjectRef;
use kube_ops::{Action, ObjectIndex, listing};

use super::unlock::{lock, unlocked_history};
use crate::context::Context;
use crate::error::Error;
use crate::hooks;
use crate::marks::{RESOURCE_POLICY, is_kept};
use crate::status::Status;
use crate::storage::{History, Lease, StoredHook};

/// This annotation says how far an uninstall got. Once objects have been deleted, the pre-delete hooks may lack what
/// they need to run again.
const STAGE: &str = "windlass.dev/uninstall-stage";
const HOOKS: &str = "hooks";
const OBJECTS: &str = "objects";

pub(crate) async fn uninstall(cx: &Context<'_>) -> Result<(), Error> {
    loop {
        let history = unlocked_history(cx).await?;
        let Some(last) = history.last() else {
            return delete_records(cx, &history).await;
        };
        let reached = last.meta.annotations.get(STAGE);
        let hooks_are_due = reached.is_none_or(|stage| stage == HOOKS)
            && !hooks::of_event(cx, &last.record.hooks, HookEvent::PreDelete).is_empty();

        // Helm marks the last record instead of adding one, which would not stop an upgrade that has just read it.
        let mut record = last.record.clone().renumbered(history.next_revision());
        record.set_status(Status::Uninstalling, "Deletion in progress");
        record.info.deleted = Timestamp::now().to_string();
        let stage = (STAGE, if hooks_are_due { HOOKS } else { OBJECTS });
        let mut lease = match lock(cx, &record, &last.meta.user_labels(), Some(stage)).await {
            Ok(None) => continue,
            // If no record can be created, as under a full quota, then no other operation can start either.
            Err(error) if error.cluster_is(kube_client::Error::is_forbidden) => None,
            lease => lease?,
        };
        if lease.is_some() && reached.is_some() {
            // The new record replaces the one that an earlier attempt left.
            _ = cx.store.delete(&cx.session(), [last.meta.revision]).await;
        }
        if hooks_are_due && let Err(error) = run_pre_delete(cx, &mut lease, &mut record.hooks).await
        {
            if let Some(lease) = lease.filter(|_| !error.is_lock_lost()) {
                lease.discard().await?;
            }
            return Err(error.with_consequence("Nothing was deleted. Fix the cause and destroy again, or first apply disable_hooks = true."));
        }
        return delete_release(cx, lease, &history, &mut record.hooks).await;
    }
}

async fn run_pre_delete(
    cx: &Context<'_>,
    lease: &mut Option<Lease>,
    hooks: &mut [StoredHook],
) -> Result<(), Error> {
    hold(lease, hooks::run(cx, hooks, HookEvent::PreDelete)).await?;
    match lease {
        Some(lease) => lease.annotate(STAGE, OBJECTS).await,
        None => Ok(()),
    }
}

async fn delete_release(
    cx: &Context<'_>,
    mut lease: Option<Lease>,
    history: &History,
    hooks: &mut [StoredHook],
) -> Result<(), Error> {
    let deletion = async {
        let sweep = hooks::sweep(cx, &history.active, &[]);
        try_join(delete_objects(cx, history), sweep).await?;
        hooks::run(cx, hooks, HookEvent::PostDelete).await?;
        delete_records(cx, history).await
    };
    match (hold(&mut lease, deletion).await, lease) {
        (Ok(()), Some(lease)) => lease.discard().await,
        (Ok(()), None) => Ok(()),
        (Err(error), _) if error.is_lock_lost() => Err(error),
        (Err(error), lease) => {
            if let Some(lease) = lease {
                // If this fails too, the heartbeat expires by itself.
                _ = lease.suspend().await;
            }
            Err(error.with_consequence(
                "The release stays in state, and the next destroy goes on from here.",
            ))
        }
    }
}

async fn delete_objects(cx: &Context<'_>, history: &History) -> Result<(), Error> {
    // `kube-ops` reads the resource policy from the live objects. Helm reads it from the manifest, so that counts too.
    let manifests = history.active.iter().map(|revision| &revision.manifest);
    let declared: Vec<_> = manifests
        .flat_map(|manifest| manifest.iter().cloned())
        .collect();
    let declared = ObjectIndex::new(&declared, cx.namespace());
    let stays = |object: &ObjectRef| declared.get(object).is_some_and(is_kept);
    let mut inventory = cx.last_applied.inventory(history, cx.namespace());
    let mut kept: Vec<_> = inventory.objects().filter(|o| stays(o)).cloned().collect();
    inventory.retain(|object| !stays(object));

    let outcome = kube_ops::delete(&cx.timed_session(), &inventory, &cx.owner()).await;
    kept.extend(outcome.objects(Action::Kept).cloned());
    if !kept.is_empty() {
        cx.warn(format!("These objects stay, because of their {RESOURCE_POLICY} or because they now belong to someone else:\n{}", listing(kept)));
    }
    Ok(outcome.result()?)
}

async fn delete_records(cx: &Context<'_>, history: &History) -> Result<(), Error> {
    let revisions: Vec<_> = history.records.iter().map(|meta| meta.revision).collect();
    cx.store.delete(&cx.session(), revisions).await
}

async fn hold(
    lease: &mut Option<Lease>,
    work: impl Future<Output = Result<(), Error>>,
) -> Result<(), Error> {
    match lease {
        Some(lease) => lease.hold(work).await,
        None => work.await,
    }
}
