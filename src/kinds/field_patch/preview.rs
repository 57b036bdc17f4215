//! Shows how a patch will change its target, by a dry run if the target exists.

use std::time::Duration;

use anyhow::Result;
use kube_client::DEFAULT_NAMESPACE;
use kube_ops::patch::{self, PatchState};
use kube_ops::{Object, ObjectIndex, Rules};
use serde_json::Value;

use super::{Fields, Patch, is_same_object, subject};
use crate::lifecycle::{Context, Preview, Prior, warn};

pub(super) async fn preview<F: Fields>(
    arguments: &Patch<F>,
    context: &Context,
    prior: Option<Prior<'_, Patch<F>>>,
) -> Result<Preview> {
    let Patch { fields, options } = arguments;
    let desired = options.patch(fields, context)?;
    let target = desired.object.reference();
    let (subject, mut paragraphs) = (subject(&target), Vec::new());
    let (mut before, mut after) = (target.skeleton(), desired.object.value().clone());
    let mut state = &PatchState::default();
    if let Some(prior) = prior {
        let patched = prior.arguments.patched_object(prior.private)?;
        if is_same_object(&patched, &target) {
            (state, before) = (
                &prior.private.patch,
                prior.arguments.fields.object()?.into_value(),
            );
        } else {
            paragraphs.push(format!("It lets go of {patched}, as on a destroy."));
        }
    }

    let mut live = None;
    if context.provider().has_cluster() {
        let session = context.session()?;
        // The same apply may yet start the cluster, or fix what it refuses.
        match session.cache().get(&target).await {
            Ok(found) => live = found,
            Err(error) => warn(
                context,
                &subject,
                "could not be tried in a dry run",
                &[error],
            ),
        }
        if let Some(live) = &live {
            fields.check_target(live)?;
            for secret in F::secrets_in(live.json()) {
                context.secret(secret);
            }
            // Nothing is retried, so that a webhook which is down does not hold up the plan.
            match patch::dry_run(&session.with_timeout(Duration::ZERO), &desired, state, live).await
            {
                Ok(Some((old, new))) => (before, after) = (old.json().clone(), new.json().clone()),
                Ok(None) => {}
                Err(error) => warn(context, &subject, "was refused in a dry run", &[error]),
            }
        }
    }
    warn(
        context,
        &subject,
        "needs care",
        &fields.cautions(options, live.as_ref()),
    );

    let (before, after) = (
        content::<F>(before, context)?,
        content::<F>(after, context)?,
    );
    let changes = kube_ops::Preview::between(&before, &after, context.detail(), &Rules::default())
        .repairing(prior.map_or(&[], |prior| prior.drift));
    paragraphs.extend((!changes.is_empty()).then(|| changes.to_string()));
    Ok(Preview {
        subject,
        predicate: "will change",
        paragraphs,
    })
}

/// Leaves out what the server and patches keep in an object for themselves, and registers its secrets.
fn content<F: Fields>(mut object: Value, context: &Context) -> Result<ObjectIndex> {
    if let Value::Object(metadata) = &mut object["metadata"] {
        metadata.retain(|field, _| field != "generation" && field != "resourceVersion");
    }
    patch::strip_journals(&mut object);
    for secret in F::secrets_in(&object) {
        context.secret(secret);
    }
    let object = Object::new(object)?;
    object
        .secret_values()
        .into_iter()
        .for_each(|secret| context.secret(secret));
    Ok(ObjectIndex::new(&[object], DEFAULT_NAMESPACE))
}
