//! A patch's plan: its drift, its preview, and a dry run where the target exists.

use std::time::Duration;

use anyhow::Result;
use kube_ops::{DEFAULT_NAMESPACE, Hold, Object, PatchError, Preview, Rules};
use protocol::Plan;
use serde_json::Value;

use super::resource::{Arguments, Outputs, held_target};
use super::{Fields, Patched, Terms, is_same_target, subject};
use crate::kinds::object_set::warn;
use crate::provider::Call;

pub(super) async fn plan<F: Fields>(call: &Call, plan: &mut Plan<Patched<F>>) -> Result<()> {
    let prior = plan.prior();
    if let Some(prior) = &prior {
        let oversight = plan.config().get(Arguments::TERMS.then(Terms::OVERSIGHT));
        let subject = subject(&held_target(prior)?);
        let repairs = oversight
            .is_some_and(|oversight| oversight.plan_drift(call, subject, &prior.outputs.drift));
        if repairs || prior.private.unfinished.is_some() {
            plan.update();
        }
    }
    if !plan.is_changed() || plan.is_replacement() {
        return Ok(());
    }
    plan.set(Outputs::DRIFT, Vec::new());
    let Some(arguments) = plan.arguments().filter(|_| !plan.is_for_apply()) else {
        return Ok(());
    };
    let Arguments { fields, terms } = &*arguments;
    let patch = terms.patch(fields.object()?, call);
    let target = patch.object.reference();
    let mut notes = Vec::new();
    let (mut hold, mut before, mut after) = (
        Hold::default(),
        target.skeleton(),
        patch.object.value().clone(),
    );
    if let Some(prior) = &prior {
        let former = held_target(prior)?;
        if is_same_target(&former, &target) {
            (hold, before) = (
                prior.private.hold.clone(),
                prior.arguments.fields.object()?.into_value(),
            );
        } else {
            notes.push(format!("It lets go of {former}, as on a destroy."));
        }
    }

    let mut live = None;
    if call.provider().has_cluster() {
        let session = terms.oversight.session(call)?;
        // The same apply may yet start the cluster, or cure what it refuses.
        live = session.glance(&target).await.unwrap_or_else(|error| {
            warn(
                call,
                subject(&target),
                "could not be tried in a dry run",
                &[error],
            );
            None
        });
        if let Some(live) = &live {
            fields.check_target(live)?;
            // A webhook that is away must not hold the plan up.
            match session
                .with_timeout(Duration::ZERO)
                .rehearse_fields(&patch, &hold, live)
                .await
            {
                Ok(Some(rehearsed)) => (before, after) = rehearsed,
                Ok(None) => {}
                Err(PatchError::Cluster(error)) if error.is_cancelled() => return Ok(()),
                Err(error) => warn(call, subject(&target), "was refused in a dry run", &[error]),
            }
        }
    }
    for secret in live.iter().chain([&before]).flat_map(F::secrets_in) {
        call.secret(secret);
    }
    let (before, after) = ([content(before)?], [content(after)?]);
    before[0]
        .secret_values()
        .into_iter()
        .for_each(|secret| call.secret(secret));
    let drift = prior.as_ref().map_or(&[][..], |prior| &prior.outputs.drift);
    let preview = Preview::between(
        &before,
        &after,
        DEFAULT_NAMESPACE,
        terms.oversight.detail(),
        &Rules::default(),
    )
    .repairing(drift);
    notes.extend((!preview.is_empty()).then(|| preview.to_string()));
    warn(call, subject(&target), "will change", &notes);
    warn(
        call,
        subject(&target),
        "needs care",
        &fields.cautions(terms, live.as_ref()),
    );
    Ok(())
}

/// An object less what the server and patches keep in it for themselves.
fn content(mut object: Value) -> Result<Object> {
    if let Value::Object(metadata) = &mut object["metadata"] {
        metadata.retain(|field, _| {
            !["generation", "managedFields", "resourceVersion"].contains(&field.as_str())
        });
    }
    Hold::strip_journals(&mut object);
    Ok(Object::new(object)?)
}
