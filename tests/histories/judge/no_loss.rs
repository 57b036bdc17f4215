//! Data goes only in a destroy or a replacement that the plan showed, or where the user named the object.

use super::{Promise, Verdict};
use crate::catalogue::{Kind, Object, Resource};
use crate::model::Model;
use crate::run::Run;
use crate::snapshot::Snapshot;

/// `replaced` is the resource that the user named with `-replace`.
pub(crate) fn check_nothing_is_lost(
    model: &Model,
    before: &Snapshot,
    run: &Run,
    replaced: Option<Resource>,
) -> Verdict {
    // No step changes a name or a namespace.
    let is_needless = |resource: &Resource| {
        run.plans(*resource, "replace")
            && Some(*resource) != replaced
            && resource.kind() != Kind::Patch
    };
    if let Some(resource) = Resource::ALL.into_iter().find(is_needless) {
        return Promise::NothingIsLost.broken(format!(
            "the plan replaces {resource:?}, though no value calls for it"
        ));
    }
    let may_delete = |owner: Resource, object: Object| {
        let temporary = &model.configuration.options(owner).temporary;
        let is_declared = model.configuration.owner(object) == Some(owner);
        let named = if is_declared {
            &temporary.allow_recreate
        } else {
            &temporary.allow_delete
        };
        run.destroys(owner) || named.contains(&object)
    };
    let is_lost = |object: &Object| {
        before.holds_data(*object)
            && before.uid(*object) != model.live.uid(*object)
            && !model
                .owners(*object)
                .any(|owner| may_delete(owner, *object))
    };
    match Object::all().find(is_lost) {
        Some(object) => Promise::NothingIsLost.broken(format!(
            "{object:?} held data and was deleted, with no destroy or replacement in the plan"
        )),
        None => Ok(()),
    }
}

/// A second state must neither change nor delete what the first one owns.
pub(crate) fn check_untouched(model: &Model, before: &Snapshot) -> Verdict {
    match before.changed_in(&model.live).first() {
        Some(object) => {
            Promise::NothingIsLost.broken(format!("a second state changed or deleted {object:?}"))
        }
        None => Ok(()),
    }
}
