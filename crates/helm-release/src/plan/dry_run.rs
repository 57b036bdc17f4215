//! Tries a revision against the cluster without writing it.

use futures::future::join3;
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
    let session = cx.session();
    let (payload, crds, objects) = join3(
        Payload::of_new(&rollout.record),
        crds::outdated(cx, &rollout.crds, rollout.is_upgrade()),
        kube_ops::dry_run(&session, &rollout.set, &rollout.previous, &rollout.rules),
    )
    .await;
    payload?;
    let crds = or_warn(cx, crds)?;
    let mut objects = or_warn(cx, objects.map_err(Error::from))?;
    if !objects.refusals.is_empty() && !crds.is_empty() {
        // The server judged the custom resources by the old schemas, which the apply replaces first.
        let redefined: Vec<_> = crds.iter().flat_map(api_versions_of).collect();
        let mut others = rollout.set.clone();
        others
            .objects
            .retain(|it| !redefined.contains(&format!("{}/{}", it.api_version(), it.kind())));
        let again = kube_ops::dry_run(&session, &others, &rollout.previous, &rollout.rules).await;
        objects.refusals = or_warn(cx, again.map_err(Error::from))?.refusals;
    }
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
