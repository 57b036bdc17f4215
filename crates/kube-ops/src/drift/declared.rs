//! Recovers from a live object what was declared for it, for an import.

use serde_json::Value;

use super::holders::Holders;
use crate::{
    FieldPath, FieldSet, Manager, Object, ObjectRef, Owner,
    set::{WINDLASS_MARK, payload},
};

/// The field managers of tools that declare whole objects, as opposed to controllers and edits by hand.
const DECLARING_TOOLS: [&str; 6] = [
    "HashiCorp",
    "Terraform",
    "kubectl",
    "kubectl-client-side-apply",
    "kubectl-create",
    "terraform-provider-*",
];

/// The part of a live object that its author set, without what the server, controllers and patches added.
pub struct Declared {
    pub object: Value,
    /// The author's field managers.
    pub managers: Vec<String>,
}

impl Declared {
    pub fn in_live(live: &Value) -> Self {
        let managers = authors(live);
        let mut object = live.clone();
        if !managers.is_empty() {
            keep_ours(
                &mut object,
                &Holders::of(
                    live,
                    &Owner {
                        predecessors: managers.clone(),
                        ..Owner::default()
                    },
                ),
            );
        }
        for field in ["apiVersion", "kind"] {
            object[field] = live[field].clone();
        }
        object["metadata"]["name"] = live["metadata"]["name"].clone();
        if let Some(annotations) = object["metadata"]
            .get_mut("annotations")
            .and_then(Value::as_object_mut)
        {
            annotations.retain(|key, _| {
                key != WINDLASS_MARK && key != "kubectl.kubernetes.io/last-applied-configuration"
            });
        }
        let object = Object::new(object)
            .map(|object| payload(&object, &ObjectRef::of(live), &Owner::default()));
        Self {
            object: object.unwrap_or_default(),
            managers,
        }
    }
}

/// The known tools among an object's writers; failing those, whoever holds the most of it.
fn authors(live: &Value) -> Vec<String> {
    let tools = Owner {
        predecessors: DECLARING_TOOLS.map(str::to_owned).into(),
        ..Owner::default()
    };
    let mark = FieldPath::of_fields(&["metadata", "annotations", WINDLASS_MARK]);
    let has_marked =
        |manager: &Manager| Owner::windlass_id(live).is_some() && manager.fields.owns(&mark, live);
    let mut writers = FieldSet::managers(live);
    writers.retain(|manager| manager.subresource.is_none() && !manager.is_patch());
    let mut authors: Vec<_> = writers
        .iter()
        .filter(|manager| tools.includes(manager) || has_marked(manager))
        .collect();
    if authors.is_empty() {
        authors.extend(
            writers
                .iter()
                .max_by_key(|manager| (manager.applied, manager.fields.leaves().len())),
        );
    }
    authors
        .into_iter()
        .map(|manager| manager.name.to_owned())
        .collect()
}

/// Says whether anything of `value` is ours, and cuts it down to that.
fn keep_ours(value: &mut Value, holders: &Holders) -> bool {
    match value {
        _ if holders.is_whole() => {}
        Value::Object(fields) => {
            fields.retain(|name, value| keep_ours(value, &holders.field(name)));
        }
        Value::Array(list) => list.retain_mut(|item| keep_ours(item, &holders.item(item))),
        _ => {}
    }
    !holders.ours.is_empty()
}
