//! Shows how a component's objects will change, and tries the change in a dry run.

use anyhow::Result;
use kube_client::ObjectRef;
use kube_ops::{Error, Inventory, ObjectIndex};

use super::desired::{Desired, Location};
use super::{Component, Facts, Objects, Outputs, Private};
use crate::kinds::marks;
use crate::lifecycle::{Action, Context, Preview, Prior, warn};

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
        private
            .facts
            .gather(&arguments.component, &context.session()?)
            .await?;
    }
    let mut desired = Desired::new(arguments, context, outputs, &private)?;
    desired.rules.unfinished_label = prior.is_none().then_some(marks::INCOMPLETE);
    if action == Action::Repair && desired.rules.confidential {
        // Write-only objects are sent again only with a new version.
        desired.sets.clear();
        private.inventories.clear();
    }
    let recreated = dry_run(context, &desired, &private).await?;

    let old = match prior {
        Some(prior) => Desired::new(prior.arguments, context, outputs, prior.private)?.index(),
        None => ObjectIndex::default(),
    };
    let changes =
        kube_ops::Preview::between(&old, &desired.index(), context.detail(), &desired.rules)
            .recreating(&recreated)
            .repairing(prior.map_or(&[], |prior| prior.drift));
    let changes = private
        .inventories
        .values()
        .fold(changes, kube_ops::Preview::with_inventory);
    Ok(Preview {
        subject: desired.subject,
        predicate: if prior.is_some() {
            "will be updated"
        } else {
            "will be created"
        },
        paragraphs: Vec::from_iter((!changes.is_empty()).then(|| changes.to_string())),
    })
}

/// Reports what the API server would refuse, and returns the objects that have to be recreated.
async fn dry_run<F>(
    context: &Context,
    desired: &Desired,
    private: &Private<F>,
) -> Result<Vec<ObjectRef>> {
    let (subject, empty) = (&desired.subject, Inventory::default());
    let mut recreated = Vec::new();
    for (location, set) in &desired.sets {
        if *location == Location::Local && !context.provider().has_cluster() {
            continue;
        }
        let session = desired.session(context, *location)?;
        let inventory = private.inventories.get(location).unwrap_or(&empty);
        match kube_ops::dry_run(&session, set, inventory, &desired.rules).await {
            Ok(dry_run) => {
                Error::combine(dry_run.blocked).map_err(|error| context.failure(subject, error))?;
                warn(
                    context,
                    subject,
                    "was refused in a dry run",
                    &dry_run.refusals,
                );
                recreated.extend(dry_run.recreated);
            }
            // The same apply may yet start the cluster, or grant access to it.
            Err(error) => warn(
                context,
                subject,
                "could not be tried in a dry run",
                &[error],
            ),
        }
    }
    Ok(recreated)
}
