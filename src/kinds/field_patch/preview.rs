//! Says how a patch will change its target, and tries that in a dry run if the target exists.

use std::time::Duration;

use anyhow::Result;
use kube_client::{DEFAULT_NAMESPACE, ObjectRef, Status};
use kube_ops::patch::{self, PatchState};
use kube_ops::{Changes, Fate, Inventory, Object, ObjectIndex, ObjectSet, Owner, Rules};
use serde_json::Value;

use super::{Fields, Patch, is_same_object, subject};
use crate::lifecycle::{Context, Preview, Prior, warn};

pub(super) fn forecast<F: Fields>(
    arguments: &Patch<F>,
    context: &Context,
    prior: Option<Prior<'_, Patch<F>>>,
) -> Result<Changes> {
    let after = arguments.fields.object()?;
    let target = after.reference();
    let (before, former_target) = match prior {
        Some(prior) => match prior.arguments.patched_object(prior.private)? {
            patched if is_same_object(&patched, &target) => {
                (prior.arguments.fields.object()?.into_value(), None)
            }
            patched => (target.skeleton(), Some(patched)),
        },
        None => (target.skeleton(), None),
    };
    let mut changes = between::<F>(before, after.into_value(), context)?;
    if let Some(object) = &former_target {
        let fate = "update (the patch lets go of it, as on a destroy)";
        changes.set(object, Fate::Other(fate.to_owned()));
    } else if let Some(prior) = prior {
        changes = changes.repairing(prior.drift, &subject(&target));
    }
    Ok(changes)
}

pub(super) async fn preview<F: Fields>(
    arguments: &Patch<F>,
    context: &Context,
    prior: Option<Prior<'_, Patch<F>>>,
) -> Result<Preview> {
    let Patch { fields, options } = arguments;
    let desired = options.patch(fields, context)?;
    let target = desired.object.reference();
    let mut preview = Preview {
        subject: subject(&target),
        predicate: "will change",
        changes: forecast(arguments, context, prior)?,
        is_read_only: false,
    };
    let subject = &preview.subject;
    let mut live = None;
    if context.provider().has_cluster() {
        let session = context.session()?;
        // The same apply may yet start the cluster, or fix what it refuses.
        match session.cache().get(&target).await {
            Ok(found) => live = found,
            Err(error) => warn(
                context,
                subject,
                "could not be tried in a dry run",
                &[error],
            ),
        }
        if let Some(live) = &live {
            fields.check_target(live)?;
            for secret in F::secrets_in(live.json()) {
                context.secret(secret);
            }
            let (new, held) = (PatchState::default(), held_in(&target, prior)?);
            // Nothing is retried, so that a webhook which is down does not hold up the plan.
            let hasty = session.with_timeout(Duration::ZERO);
            match patch::dry_run(&hasty, &desired, held.unwrap_or(&new), live).await {
                Ok(Some((old, new))) => {
                    preview.changes = between::<F>(old.into_json(), new.into_json(), context)?;
                }
                Ok(None) => {}
                Err(error) if error.status().is_some_and(Status::lacks_permission) => {
                    preview.is_read_only = true;
                }
                Err(error) => warn(context, subject, "was refused in a dry run", &[error]),
            }
        }
    }
    let cautions = fields.cautions(options, live.as_ref());
    warn(context, subject, "needs care", &cautions);
    Ok(preview)
}

/// What the patch holds in `target` already.
fn held_in<'a, F: Fields>(
    target: &ObjectRef,
    prior: Option<Prior<'a, Patch<F>>>,
) -> Result<Option<&'a PatchState>> {
    let Some(prior) = prior else { return Ok(None) };
    let patched = prior.arguments.patched_object(prior.private)?;
    Ok(is_same_object(&patched, target).then_some(&prior.private.patch))
}

fn between<F: Fields>(before: Value, after: Value, context: &Context) -> Result<Changes> {
    let before = ObjectIndex::new(&[content::<F>(before, context)?], DEFAULT_NAMESPACE);
    let after = ObjectSet {
        objects: vec![content::<F>(after, context)?],
        namespace: DEFAULT_NAMESPACE.to_owned(),
        owner: Owner::default(),
    };
    let (inventory, rules) = (Inventory::default(), Rules::default());
    Ok(Changes::between(
        &before,
        &after,
        &inventory,
        &rules,
        context.detail(),
    ))
}

/// Leaves out what patches keep in an object for themselves, and registers its secrets.
fn content<F: Fields>(mut object: Value, context: &Context) -> Result<Object> {
    patch::strip_journals(&mut object);
    for secret in F::secrets_in(&object) {
        context.secret(secret);
    }
    let object = Object::new(object)?;
    for secret in object.secret_values() {
        context.secret(secret);
    }
    Ok(object)
}
