//! Finds out whether a component's objects are still as they were applied.

use anyhow::Result;
use futures::future::{join, try_join_all};
use kube_client::Session;
use kube_ops::{Drift, PartialDrift};
use protocol::Presence;

use super::desired::{Desired, Part};
use super::{Component, Objects};
use crate::lifecycle::{Context, OnDrift, StateMut};

pub(super) const PROVIDER_VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) async fn observe<C: Component>(
    arguments: &Objects<C>,
    context: &Context,
    state: StateMut<'_, Objects<C>>,
) -> Result<Presence> {
    state
        .private
        .recover_facts(&arguments.component, context)
        .await?;
    let mut desired = Desired::new(context, state.as_prior(arguments))?;
    let private = state.private;
    desired.check_remote(&mut private.remote_cluster).await?;
    desired
        .recover_inventories(&mut private.inventories)
        .await?;
    if private.compared_by != PROVIDER_VERSION {
        for Part { set, inventory, .. } in &mut desired.parts {
            inventory.assume(&set.objects, &set.namespace);
            inventory.forget_fingerprints();
        }
        PROVIDER_VERSION.clone_into(&mut private.compared_by);
    }

    let session = context.session()?;
    let reads = desired.parts.iter().map(|part| find_drift(&desired, part));
    let outputs = arguments.component.outputs(&session, &private.facts);
    let (found, outputs) = join(try_join_all(reads), outputs).await;
    let found = found?;
    if found.iter().all(|drift| drift.all_missing) {
        return Ok(Presence::Gone);
    }
    state.outputs.component = outputs?;
    *state.drift = found.iter().flat_map(Drift::lines).collect();
    // Objects that were not compared keep their fingerprints, so that a later refresh still finds their drift.
    let is_compared = context.on_drift() != OnDrift::Ignore;
    for (part, drift) in desired.parts.into_iter().zip(found) {
        let inventory = if is_compared {
            drift.inventory
        } else {
            part.inventory
        };
        private.inventories.insert(part.location, inventory);
    }
    Ok(Presence::Present)
}

pub(super) async fn find_drift(desired: &Desired<'_>, part: &Part) -> Result<Drift> {
    let (session, rules) = (desired.session(part.location)?, &desired.rules);
    let owner = &part.set.owner;
    let partial = read_metadata(desired, part, &session)
        .await
        .map_err(|error| desired.failure(error))?;
    let drift = if !partial.needs_objects() || desired.context.on_drift() == OnDrift::Ignore {
        Ok(partial.finish())
    } else if rules.confidential {
        partial.finish_write_only(&session, owner, rules).await
    } else {
        partial.compare(&session, &part.set, rules).await
    };
    drift.map_err(|error| desired.failure(error))
}

async fn read_metadata(
    desired: &Desired<'_>,
    part: &Part,
    session: &Session,
) -> kube_ops::Result<PartialDrift> {
    let partial = kube_ops::read_metadata(session, &part.inventory, &part.set.owner).await?;
    if !desired.context.has_unique_token() {
        return Ok(partial);
    }
    // The remote cluster may be the local one.
    let others = desired
        .parts
        .iter()
        .filter(|other| other.location != part.location);
    let elsewhere: Vec<_> = others.flat_map(|other| other.inventory.objects()).collect();
    partial.find_unnoted(session, &part.set, &elsewhere).await
}
