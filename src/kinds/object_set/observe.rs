//! Finds out whether a component's objects are still as they were applied.

use anyhow::Result;
use futures::future::{join, try_join_all};
use kube_ops::{Drift, Inventory, ObjectSet};
use protocol::Presence;

use super::desired::{Desired, Location};
use super::{Component, Objects};
use crate::lifecycle::{Context, OnDrift, StateMut};

pub(super) const PROVIDER_VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) async fn observe<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    state: StateMut<'_, Objects<C>>,
) -> Result<Presence> {
    let private = state.private;
    let desired = Desired::new(arguments, context, state.outputs, private)?;
    desired
        .check_remote(context, &mut private.remote_cluster)
        .await?;
    if private.compared_by != PROVIDER_VERSION {
        for (location, set) in &desired.sets {
            let inventory = private.inventories.entry(*location).or_default();
            inventory.assume(&set.objects, &set.namespace);
            inventory.forget_fingerprints();
        }
        PROVIDER_VERSION.clone_into(&mut private.compared_by);
    }

    let (session, empty) = (context.session()?, Inventory::default());
    let reads = desired.sets.iter().map(|(location, set)| {
        find_drift(
            context,
            &desired,
            *location,
            set,
            private.inventories.get(location).unwrap_or(&empty),
        )
    });
    let (found, outputs) = join(
        try_join_all(reads),
        arguments.component.outputs(&session, &private.facts),
    )
    .await;
    let found = found?;
    if found.iter().all(|drift| drift.all_missing) {
        return Ok(Presence::Gone);
    }
    state.outputs.component = outputs?;
    // Objects that were not compared keep their fingerprints, so that a later refresh still finds their drift.
    if context.on_drift() != OnDrift::Ignore {
        *state.drift = found.iter().flat_map(Drift::lines).collect();
        let locations = desired.sets.iter().map(|(location, _)| *location);
        private
            .inventories
            .extend(locations.zip(found.into_iter().map(|drift| drift.inventory)));
    }
    Ok(Presence::Present)
}

async fn find_drift(
    context: &Context,
    desired: &Desired,
    location: Location,
    set: &ObjectSet,
    inventory: &Inventory,
) -> Result<Drift> {
    let session = desired.session(context, location)?;
    let failure = |error| context.failure(&desired.subject, error);
    let partial = kube_ops::read_metadata(&session, inventory, &set.owner)
        .await
        .map_err(failure)?;
    if partial.needs_objects()
        && !desired.rules.confidential
        && context.on_drift() != OnDrift::Ignore
    {
        partial
            .compare(&session, set, &desired.rules)
            .await
            .map_err(failure)
    } else {
        Ok(partial.finish())
    }
}
