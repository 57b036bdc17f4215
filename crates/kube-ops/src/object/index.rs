//! Tells where declared objects go without asking a cluster. A kind of unknown scope is taken to be namespaced.

use std::collections::{BTreeMap, HashMap};

use kube_client::{ObjectKey, ObjectRef, Resource};

use super::Object;

/// An API version and a kind.
pub(crate) type Kind = (String, String);

pub(crate) fn kind_of(object: &ObjectRef) -> Kind {
    (object.api_version.clone(), object.kind.clone())
}

/// Gives `object` the default `namespace` if it needs one, and removes its own if its kind has none.
pub(crate) fn in_scope(mut object: ObjectRef, namespaced: bool, namespace: &str) -> ObjectRef {
    object.namespace = namespaced.then(|| {
        object
            .namespace
            .take()
            .unwrap_or_else(|| namespace.to_owned())
    });
    object
}

/// The kinds that the CRDs among `objects` define.
pub(crate) fn defined_kinds(objects: &[Object]) -> HashMap<Kind, Resource> {
    let crds = objects.iter().filter(|object| object.reference().is_crd());
    crds.flat_map(|crd| Resource::defined_by(crd.value()))
        .map(|resource| {
            (
                (resource.api_version.clone(), resource.kind.clone()),
                resource,
            )
        })
        .collect()
}

/// The reference of each object, in order, with its namespace filled in.
pub fn references(objects: &[Object], namespace: &str) -> Vec<ObjectRef> {
    let defined = defined_kinds(objects);
    let scoped = objects.iter().map(Object::reference).map(|object| {
        let scope = object
            .built_in_scope()
            .or_else(|| Some(defined.get(&kind_of(&object))?.namespaced));
        in_scope(object, scope.unwrap_or(true), namespace)
    });
    scoped.collect()
}

/// Declared objects by their keys. Of two with the same key, the last counts.
#[derive(Clone, Debug, Default)]
pub struct ObjectIndex {
    by_key: BTreeMap<ObjectKey, (ObjectRef, Object)>,
    /// The custom resources again, in case their kind turns out to be cluster-scoped.
    without_namespace: HashMap<ObjectKey, ObjectKey>,
}

impl ObjectIndex {
    pub fn new(objects: &[Object], namespace: &str) -> Self {
        let mut index = Self::default();
        for (reference, object) in references(objects, namespace).into_iter().zip(objects) {
            if !reference.is_built_in() {
                index
                    .without_namespace
                    .insert(reference.without_namespace().key(), reference.key());
            }
            index
                .by_key
                .insert(reference.key(), (reference, object.clone()));
        }
        index
    }

    /// Finds an object even if only one side knows that its kind is cluster-scoped.
    pub fn get(&self, reference: &ObjectRef) -> Option<&Object> {
        let key = reference.key();
        let found = (self.by_key.get(&key))
            .or_else(|| self.by_key.get(self.without_namespace.get(&key)?))
            .or_else(|| self.by_key.get(&reference.without_namespace().key()));
        found.map(|(_, object)| object)
    }

    pub fn contains(&self, reference: &ObjectRef) -> bool {
        self.get(reference).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&ObjectRef, &Object)> {
        self.by_key
            .values()
            .map(|(reference, object)| (reference, object))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::parse_objects;

    #[test]
    fn objects_differ_by_group_and_namespace_but_not_by_version() {
        let objects =
            parse_objects("{apiVersion: a.io/v1, kind: Thing, metadata: {name: t}}").unwrap();
        let index = ObjectIndex::new(&objects, "shop");
        let has = |api_version, namespace| {
            index.contains(&ObjectRef::new(api_version, "Thing", namespace, "t"))
        };
        assert!(has("a.io/v2", Some("shop")) && has("a.io/v1", None));
        assert!(!has("b.io/v1", Some("shop")) && !has("a.io/v1", Some("other")));
    }
}
