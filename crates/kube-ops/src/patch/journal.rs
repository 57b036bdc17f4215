//! The annotation that a patch keeps on its target. It says whose the patch is, and lets a run that has no state
//! restore what the patch overwrote.

use kube_client::{LiveObject, ObjectRef};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{FieldPatch, state::Overwritten};
use crate::{diff::may_show, digest::digest};

const PREFIX: &str = "patch.windlass.dev/";
/// One patch uses at most this much of an object's 256 KiB of annotations for values.
const MOST_BYTES: usize = 32 * 1024;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    /// The token of the resource that the patch belongs to.
    pub(super) owner: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_unfinished: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) overwritten: Vec<Overwritten>,
}

/// A manager's name need not be fit for an annotation's key, so its digest stands in for it.
pub(super) fn key(manager: &str) -> String {
    format!("{PREFIX}{:.8}", digest(&manager.into()))
}

pub(super) fn read(live: &LiveObject, manager: &str) -> Journal {
    let text = live.annotation(&key(manager)).unwrap_or_default();
    // Version 0.1.0 wrote only the list of overwritten fields.
    match serde_json::from_str(text) {
        Ok(overwritten) => Journal {
            overwritten,
            ..Journal::default()
        },
        Err(_) => serde_json::from_str(text).unwrap_or_default(),
    }
}

/// Returns `body` with the annotation. Annotations are widely read and copied, so it holds only the values that a
/// preview may show. Of the other fields it holds the path and the owners.
pub(super) fn add(
    mut body: Value,
    patch: &FieldPatch,
    manager: &str,
    overwritten: &[Overwritten],
) -> Value {
    let (target, mut room) = (ObjectRef::of(&body), MOST_BYTES);
    let public = overwritten.iter().cloned().map(|mut field| {
        let is_public = !field.path.ends_in("password")
            && may_show(
                &target,
                &field.path.field_path(),
                &field.value,
                patch.detail,
            );
        match room
            .checked_sub(field.value.to_string().len())
            .filter(|_| is_public)
        {
            Some(left) => room = left,
            None => field.value = Value::Null,
        }
        field
    });
    let journal = Journal {
        owner: Some(patch.owner.token.clone()),
        is_unfinished: patch.is_unfinished,
        overwritten: public.collect(),
    };
    body["metadata"]["annotations"][key(manager)] = json!(journal).to_string().into();
    body
}

/// The metadata of a merge patch that removes the annotation.
pub(super) fn removal(manager: &str) -> Value {
    json!({"annotations": {key(manager): null}})
}

/// Removes the annotations that patches keep for themselves.
pub fn strip_journals(object: &mut Value) {
    if let Some(Value::Object(metadata)) = object.get_mut("metadata")
        && let Some(Value::Object(annotations)) = metadata.get_mut("annotations")
    {
        annotations.retain(|key, _| !key.starts_with(PREFIX));
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
}
