//! Takes out of an apply the fields that are left to others. What remains is both what is sent and what is compared.

use kube_client::{LiveObject, ObjectRef, json::entries};
use serde_json::Value;

use super::placeholders::{Placeholders, maintained_paths};
use crate::{
    field_path::{FieldPath, Step},
    managed_fields::{Holders, ListType, Manager},
    set::Owner,
};

/// Returns `body` without the fields at `paths`, those that a patch holds, and the placeholders that were filled in.
pub(super) fn without_foreign_fields(
    body: &Value,
    live: &LiveObject,
    owner: &Owner,
    paths: &[FieldPath],
    has_new_bundles: bool,
) -> Value {
    let holders = owner.holders(live);
    let paths = [paths, &maintained_paths(body, live.json(), &holders)].concat();
    let mut remaining = leave_all(body, live, &paths, &holders);
    Placeholders::of(body, has_new_bundles).remove(&mut remaining, &holders);
    // An object that is taken over needs our marks, even if all its annotations or labels are ignored.
    for (field, marks) in [
        ("annotations", &owner.annotations),
        ("labels", &owner.labels),
    ] {
        for key in marks.keys() {
            if let Some(mark) = body["metadata"][field].get(key) {
                remaining["metadata"][field][key] = mark.clone();
            }
        }
    }
    remaining
}

/// Returns `body` with the live values at `paths` and of what a patch holds, for an object that replaces `live`.
pub(crate) fn with_foreign_values(body: &Value, live: &LiveObject, paths: &[FieldPath]) -> Value {
    leave_all(body, live, paths, &Holders::of(live, |_| true))
}

pub(crate) fn patched_paths(live: &LiveObject) -> Vec<FieldPath> {
    let patches = Manager::all(live).filter(Manager::is_patch);
    patches.flat_map(|patch| patch.fields.paths()).collect()
}

fn leave_all(body: &Value, live: &LiveObject, paths: &[FieldPath], holders: &Holders) -> Value {
    let mut remaining = body.clone();
    for path in paths.iter().cloned().chain(patched_paths(live)) {
        leave(&mut remaining, live.json(), path.steps(), holders);
    }
    // A path that leads to the name or the kind must not make this another object.
    if ObjectRef::of(&remaining) == ObjectRef::of(body) {
        remaining
    } else {
        body.clone()
    }
}

/// Leaves the fields that `steps` lead to to others, and says whether `wanted` is still to be sent.
fn leave(wanted: &mut Value, live: &Value, steps: &[Step], holders: &Holders) -> bool {
    let Some((step, rest)) = steps.split_first() else {
        return leave_here(wanted, live, holders);
    };
    match wanted {
        Value::Object(fields) => {
            // A field of ours that is no longer applied would be deleted.
            if let (Step::Field(name), []) = (step, rest)
                && !holders.field(name).ours.is_empty()
            {
                fields.entry(name).or_insert(Value::Null);
            }
            fields.retain(|name, value| {
                let is_meant = matches!(step, Step::Every)
                    || matches!(step, Step::Field(meant) if meant == name);
                !is_meant || leave(value, &live[name], rest, &holders.field(name))
            });
        }
        Value::Array(list) => {
            let list_type = holders.list_type();
            let mut indices = 0..;
            list.retain_mut(|item| {
                let index = indices.next().unwrap_or_default();
                !step.selects(index, item)
                    || leave_in_item(item, &list_type, index, live, rest, holders)
            });
        }
        _ => {}
    }
    true
}

fn leave_in_item(
    item: &mut Value,
    list_type: &ListType,
    index: usize,
    live: &Value,
    rest: &[Step],
    holders: &Holders,
) -> bool {
    let Some(found) = list_type.step_to(index, item).find(live) else {
        return !rest.is_empty();
    };
    let keys: Vec<_> = match list_type {
        ListType::Map(keys) => entries(item)
            .filter(|(key, _)| keys.contains(key))
            .map(|(k, v)| (k.clone(), v.clone()))
            .collect(),
        ListType::Set | ListType::Atomic => Vec::new(),
    };
    let is_sent = leave(item, found, rest, &holders.item(found));
    if let Value::Object(fields) = item {
        fields.extend(keys);
    }
    is_sent
}

/// A value that another holds is safe to omit. One that only we hold would be deleted, so its live value is sent.
fn leave_here(wanted: &mut Value, live: &Value, holders: &Holders) -> bool {
    let has_parts = !holders.is_atomic() && holders.ours.len() + holders.others.len() > 0;
    if has_parts && (wanted.is_object() || wanted.is_array()) {
        return leave(wanted, live, &[Step::Every], holders);
    }
    wanted.clone_from(live);
    !live.is_null() && (has_parts || holders.others.is_empty())
}
