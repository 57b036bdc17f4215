//! Keeps a patch's overwritten values in an annotation of its target, so that a run that is killed before it saves
//! state loses nothing.

use kube_client::{LiveObject, ObjectRef};
use serde_json::{Value, json};

use super::state::Overwritten;
use crate::digest::digest;

const PREFIX: &str = "patch.windlass.dev/";
/// One patch uses at most this much of an object's 256 KiB of annotations.
const MOST_BYTES: usize = 32 * 1024;

/// A manager's name need not be fit for an annotation's key, so its digest stands in for it.
pub(super) fn key(manager: &str) -> String {
    format!("{PREFIX}{:.8}", digest(&manager.into()))
}

pub(super) fn read(live: &LiveObject, manager: &str) -> Vec<Overwritten> {
    serde_json::from_str(live.annotation(&key(manager)).unwrap_or_default()).unwrap_or_default()
}

/// Returns `body` with the annotation. Secrets stay out of it.
pub(super) fn add(mut body: Value, manager: &str, overwritten: &[Overwritten]) -> Value {
    let is_secret = ObjectRef::of(&body).is("", "Secret");
    let public = overwritten
        .iter()
        .filter(|field| !is_secret && !field.path.ends_in("password"));
    let mut room = MOST_BYTES;
    let fits = |entry: &Value| {
        room.checked_sub(entry.to_string().len())
            .map(|left| room = left)
            .is_some()
    };
    let journal: Vec<_> = public.map(|field| json!(field)).filter(fits).collect();
    if !journal.is_empty() {
        body["metadata"]["annotations"][key(manager)] = Value::from(journal).to_string().into();
    }
    body
}

/// The metadata of a merge patch that removes the annotation.
pub(super) fn removal(manager: &str) -> Value {
    json!({"annotations": {key(manager): null}})
}

/// Removes the annotations in which patches keep overwritten values.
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
