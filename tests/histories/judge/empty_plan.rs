//! An empty plan means that the cluster matches the configuration, in every field that is not left to someone else now.

use std::fmt;

use serde_json::Value;

use super::{Promise, Verdict};
use crate::catalogue::{Field, Object};
use crate::configuration::chosen;
use crate::model::Model;
use crate::run::Run;

#[derive(Clone, PartialEq)]
pub(crate) struct Mismatch {
    pub(crate) object: Object,
    description: String,
}

/// Every way in which the cluster differs from the configuration.
pub(crate) fn mismatches(model: &Model) -> Vec<Mismatch> {
    let describe = |object: Object| {
        let is_declared = object == Object::Shared || model.configuration.owner(object).is_some();
        match (is_declared, model.live.get(object)) {
            (true, Some(live)) => object
                .fields()
                .filter_map(|field| wrong_value(model, field, &field.read(live)))
                .collect(),
            (true, None) => vec![format!("{object:?} is missing")],
            (false, Some(_)) if !object.can_hold_data() && !model.is_stray(object) => {
                vec![format!("{object:?} is left over")]
            }
            (false, _) => Vec::new(),
        }
    };
    Object::all()
        .flat_map(|object| {
            describe(object)
                .into_iter()
                .map(move |description| Mismatch {
                    object,
                    description,
                })
        })
        .collect()
}

fn wrong_value(model: &Model, field: Field, live: &Value) -> Option<String> {
    let expected = match model.configuration.patched(field) {
        Some(patched) => patched,
        None if model.is_abandoned(field) && field.is_from_a_patch(live) => return None,
        None if field.object() == Object::Shared => {
            let applied = chosen(&model.shared, field);
            // Nothing shows a patch that the owner has since dropped a field which it overwrote.
            let is_unknowable =
                model.shared_may_be_lost || (applied.is_null() && !field.is_from_a_patch(live));
            if is_unknowable {
                return None;
            }
            applied
        }
        None if model.is_left_to_others(field) => return None,
        None => model.configuration.planned(field),
    };
    let is_added_by_another = expected.is_null() && model.is_foreign(field);
    (*live != expected && !is_added_by_another)
        .then(|| format!("{field:?} is {live} and should be {expected}"))
}

/// Each mismatch needs a planned change of a resource that has a say in its object.
pub(crate) fn check_plan(model: &Model, plan: &Run) -> Verdict {
    let is_unseen = |mismatch: &Mismatch| {
        !model
            .writers(mismatch.object)
            .into_iter()
            .any(|writer| plan.changes(writer))
    };
    match mismatches(model).into_iter().find(is_unseen) {
        Some(mismatch) => Promise::EmptyPlanMeansMatch
            .broken(format!("{mismatch}, and the plan does nothing about it")),
        None => Ok(()),
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}
