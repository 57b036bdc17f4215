//! Deletes a component's objects.

use anyhow::Result;
use kube_client::ObjectRef;
use kube_ops::{Inventory, Reason};

use super::desired::{Desired, Part};
use super::{Component, Objects};
use crate::lifecycle::{Context, Prior, StateMut};

pub(super) async fn remove<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    state: StateMut<'_, Objects<C>>,
) -> Result<()> {
    state
        .private
        .recover_facts(&arguments.component, context)
        .await?;
    let desired = Desired::new(context, state.as_prior(arguments))?;
    let private = state.private;
    desired.check_remote(&mut private.remote_cluster).await?;
    for Part { location, set, .. } in desired.parts.iter().rev() {
        // Without private state, the objects are worked out from the arguments.
        let inventory = private.inventories.entry(*location).or_insert_with(|| {
            let mut assumed = Inventory::default();
            assumed.assume(&set.objects, &set.namespace);
            assumed
        });
        let (session, rules) = (desired.session(*location)?, &desired.rules);
        let outcome =
            kube_ops::delete(&session, inventory, &set.owner, rules, Reason::Destroy).await;
        desired.warn_of_survivors(&outcome);
        inventory.clone_from(&outcome.inventory);
        outcome.result().map_err(|error| desired.failure(error))?;
    }
    Ok(())
}

pub(super) async fn data_at_stake<C: Component>(
    context: &Context,
    prior: Prior<'_, Objects<C>>,
) -> Result<Vec<ObjectRef>> {
    let (desired, mut objects) = (Desired::new(context, prior)?, Vec::new());
    for part in &desired.parts {
        let session = desired.session(part.location)?;
        objects.extend(kube_ops::data_in(&session, &part.inventory, &part.set.owner).await?);
    }
    Ok(objects)
}
