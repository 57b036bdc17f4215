//! Deletes a release's objects, and then its records.

use futures::future::try_join;
use helm_chart::HookEvent;
use jiff::Timestamp;
use kube_client::ObjectRef;
use kube_ops::{Action, Inventory, ObjectIndex, Reason, listing};

use super::unlock::{lock, unlocked_history};
use super::unplanned::check_deletions;
use crate::context::Context;
use crate::error::Error;
use crate::history::{list_records, read_history};
use crate::marks::{RESOURCE_POLICY, is_kept};
use crate::ownership::is_taken_over;
use crate::status::Status;
use crate::storage::{History, Lease, StoredHook};
use crate::{adoption, hooks};

/// This annotation says how far an uninstall got. Once objects have been deleted, the pre-delete hooks may lack what
/// they need to run again.
const STAGE: &str = "windlass.dev/uninstall-stage";
const HOOKS: &str = "hooks";
const OBJECTS: &str = "objects";

const LEFT_TO_NEW_OWNER: &str =
    "The release was not uninstalled, because another resource has taken it over.";

pub(crate) async fn uninstall(cx: &Context<'_>) -> Result<(), Error> {
    loop {
        let history = unlocked_history(cx).await?;
        let Some(last) = history.last() else {
            return delete_records(cx, &history).await;
        };
        if is_taken_over(cx, &history.records) {
            cx.warn(LEFT_TO_NEW_OWNER.to_owned());
            return Ok(());
        }
        check_deletions(cx, &history, &ObjectIndex::default())?;
        let reached = last.meta.annotations.get(STAGE);
        let hooks_are_due = reached.is_none_or(|stage| stage == HOOKS)
            && !hooks::of_event(cx.options, &last.record.hooks, HookEvent::PreDelete).is_empty();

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
        // A takeover that makes no revision takes no lock either, so it may have happened since the history was read.
        let records = list_records(cx).await;
        let is_lost = records.map(|records| is_taken_over(cx, &records));
        if !matches!(is_lost, Ok(false)) {
            if let Some(lease) = lease {
                lease.discard().await?;
            }
            is_lost?;
            continue;
        }
        if lease.is_some() && reached.is_some() {
            // The new record replaces the one that an earlier attempt left.
            let (session, earlier) = (cx.session(), [last.meta.clone()]);
            _ = cx.store.delete(&session, &earlier, Reason::Unblock).await;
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

/// The objects that hold data and that an uninstall would delete.
pub(crate) async fn data_at_stake(cx: &Context<'_>) -> Result<Vec<ObjectRef>, Error> {
    let history = read_history(cx).await?;
    if is_taken_over(cx, &history.records) {
        return Ok(Vec::new());
    }
    let (inventory, _) = divide_objects(cx, &history);
    Ok(kube_ops::data_in(&cx.session(), &inventory, &cx.owner()).await?)
}

/// Returns the objects to delete, and those that the manifest says to keep.
fn divide_objects(cx: &Context<'_>, history: &History) -> (Inventory, Vec<ObjectRef>) {
    // `kube-ops` reads the resource policy from the live objects. Helm reads it from the manifest, so that counts too.
    let declared = declared_objects(cx, history);
    let stays = |object: &ObjectRef| declared.get(object).is_some_and(is_kept);
    let mut inventory = cx.last_applied.inventory(history, cx.namespace());
    let kept = inventory.objects().filter(|o| stays(o)).cloned().collect();
    inventory.retain(|object| !stays(object));
    (inventory, kept)
}

fn declared_objects(cx: &Context<'_>, history: &History) -> ObjectIndex {
    let manifests = history.active.iter().map(|revision| &revision.manifest);
    let declared: Vec<_> = manifests
        .flat_map(|manifest| manifest.iter().cloned())
        .collect();
    ObjectIndex::new(&declared, cx.namespace())
}

async fn delete_objects(cx: &Context<'_>, history: &History) -> Result<(), Error> {
    let (inventory, mut kept) = if cx.options.keeps_adopted {
        // With the policy on the live objects, the gate keeps them and takes the release's marks off.
        adoption::keep_needed(cx, &declared_objects(cx, history)).await?;
        let mut inventory = cx.last_applied.inventory(history, cx.namespace());
        inventory.forget_fingerprints();
        (inventory, Vec::new())
    } else {
        divide_objects(cx, history)
    };
    let reason = if cx.options.keeps_data {
        Reason::Prune
    } else {
        Reason::Destroy
    };
    let (session, rules) = (cx.timed_session(), cx.options.rules(false));
    let outcome = kube_ops::delete(&session, &inventory, &cx.owner(), &rules, reason).await;
    let released: Vec<_> = outcome.objects(Action::Released).collect();
    if !released.is_empty() {
        cx.warn(format!("These objects stay, because they were adopted, hold data or are marked to be kept:\n{}", listing(released)));
    }
    kept.extend(outcome.objects(Action::Kept).cloned());
    if !kept.is_empty() {
        cx.warn(format!("These objects stay, because of their {RESOURCE_POLICY} or because they now belong to someone else:\n{}", listing(kept)));
    }
    Ok(outcome.result()?)
}

async fn delete_records(cx: &Context<'_>, history: &History) -> Result<(), Error> {
    cx.store
        .delete(&cx.session(), &history.records, Reason::Destroy)
        .await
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
