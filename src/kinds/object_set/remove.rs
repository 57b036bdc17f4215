//! Deletes a component's objects.

use anyhow::Result;
use kube_ops::{Action, Inventory};

use super::desired::Desired;
use super::{Component, Facts, Objects};
use crate::lifecycle::{Context, StateMut, list_under, warn};

pub(super) async fn remove<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    state: StateMut<'_, Objects<C>>,
) -> Result<()> {
    let private = state.private;
    // A tainted resource comes without private state, so its objects are worked out from the arguments.
    if private.inventories.is_empty() {
        private
            .facts
            .gather(&arguments.component, &context.session()?)
            .await?;
    }
    let desired = Desired::new(arguments, context, state.outputs, private)?;
    desired
        .check_remote(context, &mut private.remote_cluster)
        .await?;
    for (location, set) in desired.sets.iter().rev() {
        let inventory = private.inventories.entry(*location).or_insert_with(|| {
            let mut assumed = Inventory::default();
            assumed.assume(&set.objects, &set.namespace);
            assumed
        });
        let outcome =
            kube_ops::delete(&desired.session(context, *location)?, inventory, &set.owner).await;
        let kept = list_under(
            "These objects stay, since they now belong to something else:",
            outcome.objects(Action::Kept),
        );
        warn(
            context,
            &desired.subject,
            "left objects behind",
            kept.as_slice(),
        );
        *inventory = outcome.inventory;
        if let Some(error) = outcome.error {
            return Err(context.failure(&desired.subject, error));
        }
    }
    Ok(())
}
