//! Finds drift in objects whose declared values are not stored, from `managedFields` alone.
//!
//! Whoever changes or removes a field takes it from us, so we then hold fewer. Only that number is remembered.

use kube_client::{LiveObject, Result, Session};

use super::{Autoscalers, Difference};
use crate::{
    field_path::FieldPath,
    managed_fields::Manager,
    set::{Entry, JOURNAL_MANAGER, Owner, Rules, held_count},
};

pub(super) async fn differences(
    session: &Session,
    entry: &Entry,
    live: &LiveObject,
    owner: &Owner,
    rules: &Rules,
) -> Result<Vec<Difference>> {
    let Some(held) = entry.held else {
        return Ok(Vec::new());
    };
    let applied_at = Manager::applier(live, &owner.manager).and_then(|manager| manager.time);
    if entry.uid.as_deref() != Some(live.uid()) || applied_at != entry.applied_at {
        return Ok(vec![Difference::Rewritten]);
    }
    let lost = held.saturating_sub(held_count(live, owner));
    let is_later =
        |manager: &Manager| manager.time >= applied_at || manager.subresource == Some("scale");
    let others = Manager::all(live).filter(|manager| {
        !owner.includes(manager)
            && manager.subresource != Some("status")
            && manager.name != JOURNAL_MANAGER
    });

    let replicas = FieldPath::of_fields(&["spec", "replicas"]);
    let (mut taken, mut excused) = (Vec::new(), 0);
    for manager in others.filter(is_later) {
        for path in manager.fields.paths() {
            let is_left_to_it = manager.is_patch()
                || rules
                    .ignored_in(live.reference())
                    .any(|ignored| ignored.covers(&path))
                || path == replicas
                    && lost > 0
                    && Autoscalers::beside(live.reference())
                        .scales(session, live.reference())
                        .await?
                        != Some(false);
            if is_left_to_it {
                excused += 1;
            // An apply of `stringData` changes a Secret's data without taking it.
            } else if lost > 0 || path.names().first() == Some(&"stringData") {
                taken.push(Difference::Field(path));
            }
        }
    }
    if taken.is_empty() && lost > excused {
        taken.push(Difference::FieldsRemoved);
    }
    Ok(taken)
}
