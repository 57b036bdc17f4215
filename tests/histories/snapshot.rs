//! The cluster at one moment, from plain reads.

use std::collections::BTreeMap;

use serde_json::Value;
use testbed::{Access, text};

use crate::catalogue::{Field, Object};

#[derive(Clone, Default)]
pub(crate) struct Snapshot(BTreeMap<Object, Value>);

impl Snapshot {
    /// An object that is being deleted counts as gone.
    pub(crate) fn read(cluster: &Access, objects: impl Iterator<Item = Object>) -> Self {
        let read = |object: Object| match cluster.request(
            "GET",
            &object.path(cluster.namespace_name()),
            None,
        ) {
            (200, live) => object
                .part_of(live, cluster.namespace_name())
                .filter(|live| live["metadata"]["deletionTimestamp"].is_null())
                .map(|live| (object, live)),
            (404, _) => None,
            (status, answer) => panic!("reading {object:?} gave {status}: {answer}"),
        };
        Self(objects.filter_map(read).collect())
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = Object> {
        self.0.keys().copied()
    }

    pub(crate) fn get(&self, object: Object) -> Option<&Value> {
        self.0.get(&object)
    }

    pub(crate) fn has(&self, object: Object) -> bool {
        self.0.contains_key(&object)
    }

    pub(crate) fn uid(&self, object: Object) -> Option<&str> {
        Some(text(&self.get(object)?["metadata"]["uid"]))
    }

    /// `None` if the object is missing, and null if only the field is.
    pub(crate) fn value(&self, field: Field) -> Option<Value> {
        Some(field.read(self.get(field.object())?))
    }

    pub(crate) fn holds_data(&self, object: Object) -> bool {
        self.get(object)
            .is_some_and(|live| object.is_namespace() || live["status"]["phase"] == "Bound")
    }

    /// The objects that were created, deleted or given other values between this snapshot and a later one.
    pub(crate) fn changed_in(&self, later: &Self) -> Vec<Object> {
        let has_changed = |object: &Object| {
            self.uid(*object) != later.uid(*object)
                || object
                    .fields()
                    .any(|field| self.value(field) != later.value(field))
        };
        Object::all().filter(has_changed).collect()
    }
}
