//! Shows how a component's objects will change, and tries the change in a dry run.

use anyhow::Result;
use kube_ops::{DryRun, Error, ObjectIndex};

use super::desired::{Desired, Location};
use super::observe::find_drift;
use super::{Component, Facts, Objects, Outputs, Private};
use crate::kinds::marks;
use crate::lifecycle::{Action, Context, Preview, Prior, list_under};

pub(super) async fn preview<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    action: Action,
    prior: Option<Prior<'_, Objects<C>>>,
) -> Result<Preview> {
    let outputs = match prior {
        Some(prior) => prior.outputs,
        None => &Outputs::new(&arguments.component)?,
    };
    let mut private = prior.map_or_else(Private::default, |prior| prior.private.clone());
    if context.provider().has_cluster() {
        let session = context.session()?;
        private.facts.gather(&arguments.component, &session).await?;
    }
    let drift = prior.map_or(&[][..], |prior| prior.drift);
    let mut desired = Desired::new(
        context,
        Prior {
            arguments,
            outputs,
            drift,
            private: &private,
        },
    )?;
    desired.rules.unfinished_label = prior.is_none().then_some(marks::INCOMPLETE);
    if action == Action::Repair && desired.rules.confidential {
        // Write-only objects are sent again only with a new version.
        desired.parts.clear();
    }
    let dry_runs = dry_run(&desired).await?;

    let (old, predicate) = match prior {
        Some(_) if private.is_outline => (desired.index(), "will be updated"),
        Some(prior) => (Desired::new(context, prior)?.index(), "will be updated"),
        None => (ObjectIndex::default(), "will be created"),
    };
    let mut changes =
        kube_ops::Preview::between(&old, &desired.index(), context.detail(), &desired.rules);
    changes = dry_runs
        .iter()
        .fold(changes.repairing(drift), kube_ops::Preview::with_dry_run);
    for part in &desired.parts {
        changes = changes.with_inventory(&part.inventory);
    }
    for dry_run in &dry_runs {
        let unlisted = changes.unlisted(dry_run);
        changes = changes.repairing(&unlisted);
    }
    let mut paragraphs = Vec::from_iter((!changes.is_empty()).then(|| changes.to_string()));
    if private.is_outline && context.provider().has_cluster() {
        for part in &desired.parts {
            let heading = "These fields differ from the configuration, and will be changed:";
            paragraphs.extend(list_under(
                heading,
                find_drift(&desired, part).await?.lines(),
            ));
        }
    }
    Ok(Preview {
        subject: desired.subject,
        predicate,
        paragraphs,
    })
}

/// Reports what the API server would refuse, and fails if the apply itself would refuse to lose data.
async fn dry_run(desired: &Desired<'_>) -> Result<Vec<DryRun>> {
    let mut dry_runs = Vec::new();
    for part in &desired.parts {
        if part.location == Location::Local && !desired.context.provider().has_cluster() {
            continue;
        }
        let session = desired.session(part.location)?;
        match kube_ops::dry_run(&session, &part.set, &part.inventory, &desired.rules).await {
            Ok(dry_run) => {
                Error::combine(dry_run.blocked.clone()).map_err(|error| desired.failure(error))?;
                desired.warn("was refused in a dry run", &dry_run.refusals);
                let kept = list_under(
                    "These are kept in the cluster. To delete one that holds data, list it in allow_delete:",
                    &dry_run.kept,
                );
                let deleted = list_under(
                    "These are deleted with all that they hold:",
                    &dry_run.deleted_data,
                );
                let paragraphs: Vec<_> = kept.into_iter().chain(deleted).collect();
                desired.warn(
                    "drops objects that hold data or are marked to be kept",
                    &paragraphs,
                );
                dry_runs.push(dry_run);
            }
            // The same apply may yet start the cluster, or grant access to it.
            Err(error) => desired.warn("could not be tried in a dry run", &[error]),
        }
    }
    Ok(dry_runs)
}
