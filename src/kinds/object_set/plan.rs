//! Plans a component: whether it changes, and a preview of how.

use anyhow::Result;
use kube_ops::{Detail, Error, Object, Preview, Rehearsal, Rules};
use protocol::{Plan, State};

use super::identity::Identity;
use super::resource::Remembered;
use super::site::{Part, Place};
use super::{Arguments, Component, Deployed, Outputs, Policy, failure, warn};
use crate::provider::Call;

pub(super) async fn plan<C: Component>(call: &Call, plan: &mut Plan<Deployed<C>>) -> Result<()> {
    C::plan(plan, call)?;
    if plan.is_replacement() {
        return Ok(());
    }
    let prior = plan.prior();
    if let Some(oversight) = plan.config().get(Arguments::POLICY.then(Policy::OVERSIGHT)) {
        if let Some(State {
            outputs, private, ..
        }) = prior.as_deref()
        {
            let repairs =
                oversight.plan_drift(call, outputs.identity.subject::<C>(), &outputs.drift);
            if repairs || private.is_unfinished {
                plan.update();
            }
        }
        // Terraform calls for an owed apply only if it sees a difference, which an unknown `drift` is.
        let is_owed = prior
            .as_ref()
            .is_some_and(|prior| prior.private.is_unfinished);
        if plan.is_changed() && !is_owed && (oversight.repairs_drift() || prior.is_none()) {
            plan.set(Outputs::DRIFT, Vec::new());
        }
    }
    match plan.arguments() {
        Some(arguments) if plan.is_changed() && !plan.is_for_apply() => {
            preview(call, &arguments, prior.as_deref()).await
        }
        _ => Ok(()),
    }
}

async fn preview<C: Component>(
    call: &Call,
    arguments: &Arguments<C>,
    prior: Option<&State<Deployed<C>>>,
) -> Result<()> {
    let identity = prior.map_or_else(
        || Identity::of(&arguments.own),
        |prior| Ok(prior.outputs.identity.clone()),
    )?;
    let (subject, rules) = (
        identity.subject::<C>(),
        Rules {
            provisional: prior.is_none(),
            ..arguments.rules()
        },
    );
    let oversight = &arguments.policy.oversight;
    let has_cluster = call.provider().has_cluster();

    let mut memory = prior.map_or_else(Remembered::default, |prior| prior.private.clone());
    if has_cluster {
        memory.facts = arguments
            .own
            .gather(&oversight.session(call)?, memory.facts)
            .await?;
    }
    let parts = arguments.parts(call, &identity, &memory)?;
    let old = prior
        .map(|prior| prior.arguments.parts(call, &identity, &prior.private))
        .transpose()?;
    let old = old.unwrap_or_default();
    let is_same = prior.is_some_and(|prior| arguments.own.keeps_objects_of(&prior.arguments.own));

    let mut recreated = Vec::new();
    for part in parts
        .iter()
        .filter(|part| !is_same && (has_cluster || part.place == Place::Remote))
    {
        let session = arguments.session(call, part)?;
        let known = memory
            .sites
            .get(&part.place)
            .map(|site| site.inventory.clone());
        match session
            .rehearse(&part.set, &known.unwrap_or_default(), &rules)
            .await
        {
            Ok(Rehearsal {
                recreated: objects,
                refusals,
                blocked,
            }) => {
                Error::gather(blocked).map_err(|error| failure(&subject, &error))?;
                warn(call, &subject, "was refused in a dry run", &refusals);
                recreated.extend(objects);
            }
            // The same apply may yet start the cluster, or grant access to it.
            Err(error) => warn(call, &subject, "could not be tried in a dry run", &[error]),
        }
    }

    let new = if is_same { Vec::new() } else { objects(&parts) };
    let old_namespace = prior.map_or("", |prior| prior.arguments.own.namespace());
    let drift = prior
        .filter(|_| oversight.repairs_drift())
        .map(|prior| prior.outputs.drift.as_slice());
    let mut preview = Preview::between_namespaces(
        (&objects(&old), old_namespace),
        (&new, arguments.own.namespace()),
        oversight.detail(),
        &rules,
    )
    .recreating(&recreated)
    .repairing(drift.unwrap_or_default());
    for site in memory.sites.values().filter(|_| !is_same) {
        preview = preview.knowing(&site.inventory);
    }
    let mut paragraphs = Vec::from_iter((!preview.is_empty()).then(|| preview.to_string()));
    let was_applied = memory
        .sites
        .values()
        .any(|site| site.inventory.was_applied());
    if memory.is_unfinished && was_applied && oversight.detail() != Detail::Off {
        paragraphs.push(
            "The last apply did not finish. This one also puts right what it changed.".to_owned(),
        );
    }
    if !paragraphs.is_empty() {
        let what = if prior.is_some() {
            "will be updated"
        } else {
            "will be created"
        };
        warn(call, &subject, what, &paragraphs);
    }
    Ok(())
}

pub(super) fn objects(parts: &[Part]) -> Vec<Object> {
    parts
        .iter()
        .flat_map(|part| part.set.objects.clone())
        .collect()
}
