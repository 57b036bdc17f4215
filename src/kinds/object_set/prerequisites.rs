//! Brings up what an update depends on, while everything else stays as it is.

use std::collections::BTreeMap;

use anyhow::Result;
use kube_client::ObjectRef;
use kube_ops::{Inventory, ObjectSet, Wait};

use super::desired::{Desired, Location};
use crate::lifecycle::explain;

/// Applies and awaits the chosen objects in the provider's cluster, whatever `wait` says, and prunes nothing.
pub(super) async fn apply(
    desired: &mut Desired<'_>,
    is_chosen: fn(&ObjectRef) -> bool,
    inventories: &mut BTreeMap<Location, Inventory>,
) -> Result<()> {
    let session = desired.session(Location::Local)?;
    let Some(part) = desired
        .parts
        .iter_mut()
        .find(|part| part.location == Location::Local)
    else {
        return Ok(());
    };
    let objects = part
        .set
        .objects
        .iter()
        .filter(|object| is_chosen(&object.reference()));
    let set = ObjectSet {
        objects: objects.cloned().collect(),
        namespace: part.set.namespace.clone(),
        owner: part.set.owner.clone(),
    };
    let (declared, mut previous) = (set.index(), part.inventory.clone());
    previous.retain(|object| declared.contains(object));
    part.inventory.retain(|object| !declared.contains(object));

    let outcome = kube_ops::apply(&session, &set, &previous, &desired.rules).await;
    part.inventory.merge(outcome.inventory.clone());
    inventories.insert(Location::Local, part.inventory.clone());
    let ready = async {
        outcome.result()?;
        kube_ops::wait(&session, &outcome, &Wait::default()).await
    };
    ready.await.map_err(|error| {
        let advice = "The rest of the update waits for this, so what was running has not been touched. Fix the cause and apply again.";
        explain(&desired.subject, error.summary(), &error, [advice.to_owned()])
    })
}
