//! Recovers from a live object what was declared for it, for an import.

use kube_client::LiveObject;
use serde_json::Value;

use crate::{
    field_path::FieldPath,
    managed_fields::{Holders, Manager},
    object::Object,
    set::{Owner, apply_body},
};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The part of a live object that its author set, without what the server, controllers and patches added.
pub struct Declared {
    pub object: Value,
    /// The author's field managers.
    pub managers: Vec<String>,
}

impl Declared {
    /// `tools` are the field managers that declare whole objects, as opposed to controllers and edits by hand. Whoever
    /// wrote one of the annotations `marks` is an author too, and those annotations are left out.
    pub fn of(live: &LiveObject, tools: &[&str], marks: &[&str]) -> Self {
        let managers = authors(live, tools, marks);
        let mut object = live.json().clone();
        if !managers.is_empty() {
            let authors = Owner {
                predecessors: managers.clone(),
                ..Owner::default()
            };
            keep_ours(&mut object, &authors.holders(live));
        }
        for field in ["apiVersion", "kind"] {
            object[field] = live[field].clone();
        }
        object["metadata"]["name"] = live.reference().name.as_str().into();
        if let Some(Value::Object(annotations)) = object["metadata"].get_mut("annotations") {
            annotations.retain(|key, _| key != LAST_APPLIED && !marks.contains(&key.as_str()));
        }
        let object = Object::new(object)
            .map(|object| apply_body(&object, live.reference(), &Owner::default()));
        Self {
            object: object.unwrap_or_default(),
            managers,
        }
    }
}

/// If none of an object's writers is known as an author, the one that holds the most of it counts.
fn authors(live: &LiveObject, tools: &[&str], marks: &[&str]) -> Vec<String> {
    let has_written = |manager: &Manager, mark| {
        live.annotation(mark).is_some()
            && manager.fields.owns(
                &FieldPath::of_fields(&["metadata", "annotations", mark]),
                live,
            )
    };
    let is_author = |manager: &Manager| {
        tools.iter().any(|tool| manager.is_named(tool))
            || marks.iter().any(|mark| has_written(manager, mark))
    };
    let writers =
        Manager::all(live).filter(|manager| manager.subresource.is_none() && !manager.is_patch());
    let mut authors: Vec<_> = writers.clone().filter(is_author).collect();
    if authors.is_empty() {
        authors
            .extend(writers.max_by_key(|manager| (manager.applied, manager.fields.leaves().len())));
    }
    authors
        .iter()
        .map(|manager| manager.name.to_owned())
        .collect()
}

/// Cuts `value` down to what is ours, and says whether anything is.
fn keep_ours(value: &mut Value, holders: &Holders) -> bool {
    match value {
        _ if holders.is_atomic() => {}
        Value::Object(fields) => {
            fields.retain(|name, value| keep_ours(value, &holders.field(name)));
        }
        Value::Array(list) => list.retain_mut(|item| keep_ours(item, &holders.item(item))),
        _ => {}
    }
    !holders.ours.is_empty()
}
