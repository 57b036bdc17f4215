//! Says how a component's objects will change, and tries the change in a dry run.

use anyhow::Result;
use kube_ops::{Changes, DryRun, Error, Fate, Field, ObjectIndex};

use super::desired::{Desired, Location, Part};
use super::observe::find_drift;
use super::{Component, Facts, Objects, Outputs, Private};
use crate::kinds::marks;
use crate::lifecycle::{Action, Context, Preview, Prior};

pub(super) fn forecast<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    action: Action,
    prior: Option<Prior<'_, Objects<C>>>,
) -> Result<Changes> {
    if let Some(prior) = prior {
        return forecast_with(prior.private, arguments, context, action, Some(prior));
    }
    let with = |facts| {
        let private = Private {
            facts,
            ..Private::default()
        };
        forecast_with(&private, arguments, context, action, None)
    };
    let mut changes = with(C::Facts::default())?;
    for facts in C::Facts::alternatives() {
        changes = changes.or_creating(with(facts)?);
    }
    Ok(changes)
}

fn forecast_with<C: Component>(
    private: &Private<C::Facts>,
    arguments: &Objects<C>,
    context: &Context,
    action: Action,
    prior: Option<Prior<'_, Objects<C>>>,
) -> Result<Changes> {
    let mut desired = desired(arguments, context, action, prior, private)?;
    let Some(version) = desired.settings.write_only_version else {
        return declared_changes(&desired, prior);
    };
    // A write-only argument may be another in the apply, and none of it may reach the plan.
    let secret = desired.settings.write_only_secret.clone();
    let has_objects = secret.is_some();
    desired.parts.retain(|_| has_objects);
    for part in &mut desired.parts {
        part.set.objects = Vec::from_iter(secret.clone());
    }
    let mut changes = declared_changes(&desired, prior)?;
    let previous = prior.map(|prior| prior.arguments.component.settings());
    let is_new = previous.transpose()?.and_then(|it| it.write_only_version) != Some(version);
    match desired.index().iter().next() {
        Some((secret, _)) if is_new => changes.add_field(secret, Field::named('~', "data")),
        None if action == Action::Converge => {
            let fate = Fate::Whole(format!("apply (version {version})"));
            changes = changes.with_entry("Write-only objects", fate);
            for inventory in private.inventories.values() {
                changes = changes.rewriting(inventory, &desired.rules);
            }
        }
        _ => {}
    }
    Ok(changes)
}

pub(super) async fn preview<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    action: Action,
    prior: Option<Prior<'_, Objects<C>>>,
) -> Result<Preview> {
    let has_cluster = context.provider().has_cluster();
    let mut private = prior.map_or_else(Private::default, |prior| prior.private.clone());
    if has_cluster {
        let session = context.session()?;
        private.facts.gather(&arguments.component, &session).await?;
    }
    let mut desired = desired(arguments, context, action, prior, &private)?;
    if let Some(prior) = prior {
        desired.note_shrunk(&prior.arguments.component, &private.facts)?;
    }
    let (mut changes, mut is_read_only) = (declared_changes(&desired, prior)?, false);
    for part in &desired.parts {
        if part.location == Location::Local && !has_cluster {
            continue;
        }
        let dry_run = dry_run(&desired, part).await?;
        changes = changes.with_dry_run(&dry_run);
        is_read_only |= dry_run.is_read_only;
        if private.is_outline && dry_run.is_read_only {
            let drift = find_drift(&desired, part).await?;
            changes = changes.repairing(&drift.lines(), &desired.subject);
        }
        if part.location == Location::Local {
            changes = changes.with_autoscalers(&context.session()?).await;
        }
    }
    Ok(Preview {
        subject: desired.subject,
        predicate: prior.map_or("will be created", |_| "will be updated"),
        changes,
        is_read_only,
    })
}

fn desired<'a, C: Component>(
    arguments: &Objects<C>,
    context: &'a Context,
    action: Action,
    prior: Option<Prior<'_, Objects<C>>>,
    private: &Private<C::Facts>,
) -> Result<Desired<'a>> {
    let outputs = match prior {
        Some(prior) => prior.outputs,
        None => &Outputs::new(&arguments.component)?,
    };
    let stored = Prior {
        arguments,
        outputs,
        drift: &[],
        private,
    };
    let mut desired = Desired::new(context, stored)?;
    match prior {
        Some(prior) => desired.keep_write_only_data(&prior.arguments.component.settings()?),
        None => desired.rules.unfinished_label = Some(marks::INCOMPLETE),
    }
    if action == Action::Repair && desired.rules.confidential {
        // Write-only objects are sent again only with a new version.
        desired.parts.clear();
    }
    Ok(desired)
}

fn declared_changes<C: Component>(
    desired: &Desired<'_>,
    prior: Option<Prior<'_, Objects<C>>>,
) -> Result<Changes> {
    let (context, detail) = (desired.context, desired.context.detail());
    let previous = prior
        .map(|prior| Desired::new(context, prior))
        .transpose()?;
    let is_outline = prior.is_some_and(|prior| prior.private.is_outline);
    let mut changes = Changes::none(detail);
    for Part {
        location,
        set,
        inventory,
    } in &desired.parts
    {
        let mut before = previous.iter().flat_map(|previous| &previous.parts);
        let old = match before.find(|part| part.location == *location) {
            Some(_) if is_outline => set.index(),
            Some(part) => part.set.index(),
            None => ObjectIndex::default(),
        };
        changes.extend(Changes::between(
            &old,
            set,
            inventory,
            &desired.rules,
            detail,
        ));
    }
    changes = changes.repairing(prior.map_or(&[], |prior| prior.drift), &desired.subject);
    let inventories = desired.parts.iter().map(|part| &part.inventory);
    Ok(inventories.fold(changes, |changes, it| changes.reverting(it, &desired.rules)))
}

/// Reports what the API server would refuse, and fails if the apply itself would refuse to lose data.
async fn dry_run(desired: &Desired<'_>, part: &Part) -> Result<DryRun> {
    let session = desired.session(part.location)?;
    match kube_ops::dry_run(&session, &part.set, &part.inventory, &desired.rules).await {
        Ok(dry_run) => {
            Error::combine(dry_run.blocked.clone()).map_err(|error| desired.failure(error))?;
            desired.warn("was refused in a dry run", &dry_run.refusals);
            Ok(dry_run)
        }
        // The same apply may yet start the cluster, or grant access to it.
        Err(error) => {
            desired.warn("could not be tried in a dry run", &[error]);
            Ok(DryRun::default())
        }
    }
}
