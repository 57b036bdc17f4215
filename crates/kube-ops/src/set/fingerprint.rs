//! Lets an object's metadata prove that nothing of ours has changed, so that the object need not be read in full.

use kube_client::{LiveObject, ObjectRef};
use serde_json::json;

use super::Owner;
use crate::{digest::digest, managed_fields::Manager};

/// Whether the server raises the generation with every change outside `metadata` and `status`.
pub(crate) fn has_generation(object: &ObjectRef) -> bool {
    !object.is_built_in()
        || object.runs_pods() && object.kind != "Pod"
        || matches!(
            object.kind.as_str(),
            "CronJob" | "CustomResourceDefinition" | "Ingress" | "PodDisruptionBudget"
        )
}

/// Any write to the object changes this.
pub(super) fn by_version(live: &LiveObject) -> String {
    digest(&json!([live.uid(), live.resource_version()]))
}

/// This stays the same while only the status changes, or metadata that is not ours.
///
/// It covers who holds our fields and those of patches, since that decides which of them are left to others.
pub(super) fn by_generation(live: &LiveObject, owner: &Owner) -> Option<String> {
    let generation = live
        .metadata()
        .generation
        .filter(|_| has_generation(live.reference()))?;
    let managers =
        Manager::all(live).filter(|manager| owner.includes(manager) || manager.is_patch());
    let covered = managers.map(|manager| {
        let paths = manager.fields.within("metadata");
        let metadata: Vec<_> = paths
            .iter()
            .map(|path| path.get(&live["metadata"]))
            .collect();
        json!([manager.name, manager.time, manager.fields.0, metadata])
    });
    Some(digest(&json!([
        live.uid(),
        generation,
        covered.collect::<Vec<_>>()
    ])))
}
