//! A revision's documents, and the objects in them.

use std::sync::Arc;

use helm_chart::Document;
use kube_ops::Object;
use serde_json::Value;

use crate::Error;
use crate::operation::{KEEP, RESOURCE_POLICY};
use crate::storage::StoredHook;

#[derive(Clone, Default)]
pub(crate) struct Manifest {
    pub parts: Arc<[Part]>,
}

/// One document. A `List` holds several objects, and a comment none.
pub(crate) struct Part {
    pub path: String,
    pub text: String,
    pub objects: Vec<Object>,
}

impl Manifest {
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        Self::new(helm_chart::parse_manifest(text)?)
    }

    pub(crate) fn new(documents: Vec<Document>) -> Result<Self, Error> {
        let parts = documents
            .into_iter()
            .map(|Document { path, text, object }| {
                let objects = objects_in(&path, object)?;
                Ok(Part {
                    path,
                    text,
                    objects,
                })
            });
        Ok(Self {
            parts: parts.collect::<Result<_, Error>>()?,
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Object> {
        self.parts.iter().flat_map(|part| &part.objects)
    }

    pub(crate) fn objects(&self) -> Vec<Object> {
        self.iter().cloned().collect()
    }

    /// The Secrets among these objects and `hooks`.
    pub(crate) fn secrets(&self, hooks: &[StoredHook]) -> Vec<Object> {
        let hooks = hooks.iter().filter(|hook| hook.kind == "Secret");
        let own = self
            .iter()
            .filter(|object| object.kind() == "Secret")
            .cloned();
        own.chain(hooks.flat_map(StoredHook::objects).flatten())
            .collect()
    }
}

/// The objects of one document of the file at `path`.
pub(crate) fn objects_in(path: &str, document: Value) -> Result<Vec<Object>, Error> {
    Object::flatten(document).map_err(|error| Error::Object {
        path: path.to_owned(),
        problem: error.to_string(),
    })
}

/// What Helm matches an object by across revisions: group, kind, namespace and name.
pub(crate) fn identity<'a>(object: &'a Object, namespace: &'a str) -> [&'a str; 4] {
    [
        object.group(),
        object.kind(),
        object.namespace().unwrap_or(namespace),
        object.name(),
    ]
}

/// Whether the object is to outlive its release.
pub(crate) fn is_kept(object: &Object) -> bool {
    object
        .annotation(RESOURCE_POLICY)
        .is_some_and(|policy| policy.trim().eq_ignore_ascii_case(KEEP))
}
