//! A revision's YAML documents, and the objects in them.

use std::sync::Arc;

use helm_chart::Document;
use kube_ops::{Object, ObjectIndex};
use serde_json::Value;

use crate::error::Error;

#[derive(Clone, Default)]
pub(crate) struct Manifest {
    pub documents: Arc<[ParsedDocument]>,
}

pub(crate) struct ParsedDocument {
    pub path: String,
    pub text: String,
    /// A `List` holds several objects, and a document of only comments holds none.
    pub objects: Vec<Object>,
}

impl Manifest {
    pub(crate) fn new(documents: Vec<Document>) -> Result<Self, Error> {
        let parse = |Document { path, text, object }| {
            objects_in(&path, object).map(|objects| ParsedDocument {
                path,
                text,
                objects,
            })
        };
        let documents = documents.into_iter().map(parse).collect::<Result<_, _>>()?;
        Ok(Self { documents })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Object> {
        self.documents.iter().flat_map(|document| &document.objects)
    }

    pub(crate) fn objects(&self) -> Vec<Object> {
        self.iter().cloned().collect()
    }

    pub(crate) fn index(&self, namespace: &str) -> ObjectIndex {
        ObjectIndex::new(&self.objects(), namespace)
    }
}

/// The objects in one document of the file at `path`.
pub(crate) fn objects_in(path: &str, document: Value) -> Result<Vec<Object>, Error> {
    Object::flatten(document).map_err(|error| Error::Object {
        path: path.to_owned(),
        problem: error.to_string(),
    })
}
