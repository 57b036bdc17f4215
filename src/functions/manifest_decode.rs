//! The function `manifest_decode`.

use anyhow::Result;
use kube_client::ObjectRef;
use kube_ops::Object;
use protocol::{At, Function, Model};
use serde_json::Value;

use crate::arguments::Documents;

/// Splits YAML into a map from each object's key to the object, for `for_each`.
///
/// A key is `Kind.group/namespace/name`, such as `Deployment.apps/shop/web`. The group is left out for the core API,
/// and the namespace where the text names none: `Namespace/shop`. So a key stays the same when documents are added,
/// moved or given a new API version. Empty documents are skipped, a `List` gives its items, and an object that is given
/// twice is an error.
#[derive(Model)]
pub(crate) struct ManifestDecode {
    /// Any number of YAML or JSON documents.
    text: Documents,
}

impl Function for ManifestDecode {
    type Output = Value;

    const NAME: &'static str = "manifest_decode";

    fn call(self) -> Result<Value> {
        let objects = self.text.objects().at(Self::TEXT)?;
        let references: Vec<_> = objects.iter().map(Object::reference).collect();
        self.text.check_distinct(&references).at(Self::TEXT)?;
        let values = objects.into_iter().map(Object::into_value);
        Ok(references.iter().map(key).zip(values).collect())
    }
}

fn key(object: &ObjectRef) -> String {
    let kind = match object.group() {
        "" => object.kind.clone(),
        group => format!("{}.{group}", object.kind),
    };
    match &object.namespace {
        Some(namespace) => format!("{kind}/{namespace}/{}", object.name),
        None => format!("{kind}/{}", object.name),
    }
}
