//! Tries a revision against the cluster without writing it.

use futures::future::join;
use kube_client::ObjectRef;
use kube_ops::{DryRun, Object};

use crate::action::Rollout;
use crate::context::Context;
use crate::crds;
use crate::error::Error;
use crate::render::api_versions_of;
use crate::storage::Payload;

const UNLESS_FIXED: &str = "The apply will fail unless another change in it fixes this";

pub(super) struct Findings {
    /// The objects from `crds/` that the apply will write.
    pub crds: Vec<Object>,
    pub objects: DryRun,
}

pub(super) async fn run(cx: &Context<'_>, rollout: &Rollout) -> Result<Findings, Error> {
    let crds = crds::outdated(cx, &rollout.crds, rollout.is_upgrade()).await;
    let crds = or_warn(cx, crds)?;
    // The server would judge these custom resources by the old schemas, which the apply replaces first.
    let redefined: Vec<_> = crds.iter().flat_map(api_versions_of).collect();
    let is_redefined =
        |it: &ObjectRef| redefined.contains(&format!("{}/{}", it.api_version, it.kind));
    let (mut set, mut previous) = (rollout.set.clone(), rollout.previous.clone());
    let declared = set.index();
    set.objects
        .retain(|object| !is_redefined(&object.reference()));
    previous.retain(|old| {
        declared
            .get(old)
            .is_none_or(|new| !is_redefined(&new.reference()))
    });

    let session = cx.session();
    let objects = kube_ops::dry_run(&session, &set, &previous, &rollout.rules);
    let (payload, objects) = join(Payload::of_new(&rollout.record), objects).await;
    payload?;
    let objects = or_warn(cx, objects.map_err(Error::from))?;
    // A create may be replacing a release whose objects are deleted first, so there nothing is certain to block it.
    if let Some(error) = objects.blocked.first().filter(|_| !cx.is_create) {
        return Err(error.clone().into());
    }
    for refusal in objects.refusals.iter().chain(&objects.blocked) {
        cx.warn(format!(
            "The API server rejected a dry run. {UNLESS_FIXED}: {refusal}"
        ));
    }
    Ok(Findings { crds, objects })
}

/// Turns an error into a warning, since the same apply may remove its cause.
fn or_warn<T: Default>(cx: &Context<'_>, result: Result<T, Error>) -> Result<T, Error> {
    match result {
        Err(error) if !error.is_cancelled() => {
            cx.warn(format!("{UNLESS_FIXED}: {error}"));
            Ok(T::default())
        }
        result => result,
    }
}
