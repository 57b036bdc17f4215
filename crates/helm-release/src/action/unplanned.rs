//! Stops an apply that would delete what its plan could not know of.

use kube_ops::{ObjectIndex, listing};

use crate::context::Context;
use crate::error::Error;
use crate::storage::History;

/// Fails if a revision that was made after the last refresh has added objects that are not among those `staying`.
pub(super) fn check_deletions(
    cx: &Context<'_>,
    history: &History,
    staying: &ObjectIndex,
) -> Result<(), Error> {
    let Some(observed) = &cx.last_applied.observed else {
        return Ok(());
    };
    let (known, later): (Vec<_>, Vec<_>) =
        (history.active.iter()).partition(|revision| revision.meta.revision <= observed.revision);
    let Some(newest) = later.last() else {
        return Ok(());
    };
    let mut inventory = observed.inventory.clone();
    for revision in known {
        inventory.assume(&revision.manifest.objects(), cx.namespace());
    }
    let count = inventory.objects().count();
    for revision in &later {
        inventory.assume(&revision.manifest.objects(), cx.namespace());
    }
    let added = inventory.objects().skip(count);
    let unplanned: Vec<_> = added.filter(|object| !staying.contains(object)).collect();
    if unplanned.is_empty() {
        return Ok(());
    }
    Err(Error::Unplanned {
        revision: newest.meta.revision,
        objects: listing(unplanned),
    })
}
