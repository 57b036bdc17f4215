//! Lets the objects that a release took over outlive it, as [`Options::keeps_adopted`](crate::Options) asks.
//!
//! They get Helm's own resource policy. That needs no stored state, so it also holds after a failed create.

use futures::future::try_join_all;
use kube_client::{LiveObject, ObjectRef, Patch, WriteOptions};
use kube_ops::{Object, ObjectIndex, RELEASED};
use serde_json::json;

use crate::action::Rollout;
use crate::context::Context;
use crate::error::Error;
use crate::marks::{KEEP, RESOURCE_POLICY, TOKEN, is_kept, release_of};
use crate::storage::Revision;

/// The release's own manager would remove the annotation with its next apply.
const FIELD_MANAGER: &str = "windlass-adoption";

/// Marks the objects that the rollout is about to take over. `earlier` holds the revisions that are in force.
pub(crate) async fn keep_existing(
    cx: &Context<'_>,
    rollout: &Rollout,
    earlier: &[Revision],
) -> Result<(), Error> {
    let is_from_helm = |revision: &Revision| {
        revision.meta.status.has_succeeded() && !revision.meta.labels.contains_key(TOKEN)
    };
    let takes_release =
        cx.is_create && cx.options.upgrade_install && earlier.iter().any(is_from_helm);
    if !takes_release && !cx.options.take_ownership {
        return Ok(());
    }
    let declared = rollout.set.index();
    let mut existing = read(cx, declared.iter().map(|(reference, _)| reference)).await?;
    existing.retain(|live| {
        // An object that an owner has let go of was made by a release like this one.
        if is_member(cx, live) {
            takes_release
        } else {
            live.annotation(RELEASED).is_none()
        }
    });
    keep(cx, &existing).await
}

/// Before an uninstall, marks what the manifest says to keep, and whatever a kept workload needs to go on running.
pub(crate) async fn keep_needed(cx: &Context<'_>, declared: &ObjectIndex) -> Result<(), Error> {
    let workloads = declared
        .iter()
        .map(|(reference, _)| reference)
        .filter(|reference| reference.runs_pods());
    let workloads = read(cx, workloads).await?;
    let kept = workloads
        .iter()
        .filter(|live| live.annotation(RESOURCE_POLICY) == Some(KEEP));
    let kept: Vec<_> = kept
        .filter_map(|live| declared.get(live.reference()))
        .collect();
    let stays =
        |object: &Object| is_kept(object) || kept.iter().any(|workload| needs(workload, object));
    let staying = declared.iter().filter(|(_, object)| stays(object));
    let mut existing = read(cx, staying.map(|(reference, _)| reference)).await?;
    existing.retain(|live| is_member(cx, live));
    keep(cx, &existing).await
}

/// Whether `object` grants rights, or is something that the workload's pods refer to by name.
fn needs(workload: &Object, object: &Object) -> bool {
    match (object.group(), object.kind()) {
        ("rbac.authorization.k8s.io", _) => true,
        ("", "ServiceAccount" | "ConfigMap" | "Secret" | "PersistentVolumeClaim") => {
            let pod = workload.value()["spec"]["template"]["spec"].to_string();
            pod.contains(&json!(object.name()).to_string())
        }
        _ => false,
    }
}

fn is_member(cx: &Context<'_>, live: &LiveObject) -> bool {
    release_of(live) == Some(cx.store.id())
}

/// The metadata of those that exist. A kind that the release itself is about to add has none.
async fn read<'a>(
    cx: &Context<'_>,
    objects: impl Iterator<Item = &'a ObjectRef>,
) -> Result<Vec<LiveObject>, Error> {
    let session = cx.session();
    let mut reads = Vec::new();
    for object in objects {
        let session = &session;
        reads.push(async move {
            match session.get_metadata(object).await {
                Err(error) if error.is_unknown_kind() => Ok(None),
                found => found,
            }
        });
    }
    Ok(try_join_all(reads).await?.into_iter().flatten().collect())
}

async fn keep(cx: &Context<'_>, objects: &[LiveObject]) -> Result<(), Error> {
    let (session, patch) = (
        cx.session(),
        json!({"metadata": {"annotations": {RESOURCE_POLICY: KEEP}}}),
    );
    let options = WriteOptions {
        manager: Some(FIELD_MANAGER),
        ..WriteOptions::metadata_only()
    };
    let mut writes = Vec::new();
    for live in objects {
        if live.annotation(RESOURCE_POLICY) != Some(KEEP) && !live.is_terminating() {
            writes.push(session.patch(live.reference(), Patch::Merge(&patch), options));
        }
    }
    try_join_all(writes).await?;
    Ok(())
}
