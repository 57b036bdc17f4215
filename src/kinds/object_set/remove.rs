//! Deletes a component's objects.

use anyhow::Result;
use kube_ops::{Action, Inventory};

use super::desired::{Desired, Part};
use super::{Component, Facts, Objects};
use crate::lifecycle::{Context, StateMut, list_under};

pub(super) async fn remove<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    state: StateMut<'_, Objects<C>>,
) -> Result<()> {
    // A tainted resource comes without private state, so its objects are worked out from the arguments.
    if state.private.inventories.is_empty() {
        let (facts, session) = (&mut state.private.facts, context.session()?);
        facts.gather(&arguments.component, &session).await?;
    }
    let desired = Desired::new(context, state.as_prior(arguments))?;
    let private = state.private;
    desired.check_remote(&mut private.remote_cluster).await?;
    for Part { location, set, .. } in desired.parts.iter().rev() {
        let inventory = private.inventories.entry(*location).or_insert_with(|| {
            let mut assumed = Inventory::default();
            assumed.assume(&set.objects, &set.namespace);
            assumed
        });
        let outcome = kube_ops::delete(&desired.session(*location)?, inventory, &set.owner).await;
        let heading = "These objects stay, since they now belong to something else:";
        let kept = list_under(heading, outcome.objects(Action::Kept));
        desired.warn("left objects behind", kept.as_slice());
        inventory.clone_from(&outcome.inventory);
        outcome.result().map_err(|error| desired.failure(error))?;
    }
    Ok(())
}
