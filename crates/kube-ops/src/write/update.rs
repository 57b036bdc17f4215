//! Writes an object by an update, where server-side apply refuses it.
//!
//! An apply removes only what we hold. So a field that the server defaulted or someone else set stays beside ours, even
//! if the two exclude each other, as a variable's `value` and `valueFrom` do. The refusal names the place. There we put
//! exactly what we declare, and then do the same one level further up, until the server accepts the object.
//! A patched or an ignored field is no leftover, so a refusal that only its removal would end stands.

use kube_client::{LiveObject, Result, Session, WriteOptions};
use serde_json::{Value, json};

use super::{
    merge::merge,
    refusal::{invalid_fields, may_be_for_leftovers},
};
use crate::{
    diff::patched_paths,
    field_path::{FieldPath, Step},
    set::{Owner, Rules},
};

/// How far above a refused field its cause may lie, as in `env[0].valueFrom.fieldRef`.
const MOST_LEVELS: usize = 3;

pub(super) async fn update(
    session: &Session,
    body: &Value,
    live: &LiveObject,
    owner: &Owner,
    rules: &Rules,
    options: WriteOptions<'_>,
) -> Result<LiveObject> {
    let mut object = merge(body, live.json(), &owner.holders(live));
    // The server cannot read the entry of an API version that was removed, and would then drop them all.
    let mut entries = live.managed_fields().to_vec();
    for entry in entries
        .iter_mut()
        .filter(|_| !live.reference().is_built_in())
    {
        entry.api_version = Some(live.reference().api_version.clone());
    }
    object["metadata"]["managedFields"] = json!(entries);

    let refusal = match session.replace(&object, options).await {
        Err(error) if may_be_for_leftovers(&error) => error,
        result => return result,
    };
    let refused: Vec<FieldPath> = invalid_fields(&refusal)
        .filter_map(|cause| cause.field.parse().ok())
        .collect();
    let spared: Vec<_> = patched_paths(live)
        .into_iter()
        .chain(rules.ignored_in(live.reference()).cloned())
        .collect();
    let mut tried = object.clone();
    for levels in 0..MOST_LEVELS {
        let mut narrowed = object.clone();
        // Later items go first, so that removing one does not move the next.
        let mut places: Vec<_> = refused
            .iter()
            .filter_map(|path| ancestor(path, levels))
            .collect();
        places.sort();
        places.dedup();
        for steps in places.into_iter().rev() {
            put_ours(&mut narrowed, body, steps);
        }
        if spared
            .iter()
            .any(|path| path.all(&narrowed) != path.all(&object))
        {
            break;
        } else if narrowed != tried {
            match session.replace(&narrowed, options).await {
                Err(error) if may_be_for_leftovers(&error) => tried = narrowed,
                result => return result,
            }
        }
    }
    Err(refusal)
}

/// A whole `spec` or `metadata` holds too much that is rightly someone else's, so it is never replaced.
fn ancestor(path: &FieldPath, levels: usize) -> Option<&[Step]> {
    let steps = path.steps();
    steps
        .get(..steps.len().checked_sub(levels)?)
        .filter(|steps| steps.len() > 1)
}

/// Gives `object` the value that `body` has at `steps`, or none if it has none.
fn put_ours(object: &mut Value, body: &Value, steps: &[Step]) {
    match (steps, object) {
        ([Step::Field(name)], Value::Object(fields)) => match body.get(name) {
            Some(ours) => drop(fields.insert(name.clone(), ours.clone())),
            None => drop(fields.remove(name)),
        },
        ([Step::Index(index)], Value::Array(list)) if *index < list.len() => {
            match body.get(index) {
                Some(ours) => list[*index] = ours.clone(),
                None => drop(list.remove(*index)),
            }
        }
        ([Step::Field(name), rest @ ..], Value::Object(fields)) => {
            if let Some(child) = fields.get_mut(name) {
                put_ours(child, &body[name], rest);
            }
        }
        ([Step::Index(index), rest @ ..], Value::Array(list)) if *index < list.len() => {
            put_ours(&mut list[*index], &body[index], rest);
        }
        _ => {}
    }
}
