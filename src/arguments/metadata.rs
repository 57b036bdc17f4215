//! The `metadata` of resources that stand for one object, and their way into the API's JSON.

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube_client::ObjectRef;
use kube_ops::Object;
use protocol::Model;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::validated::{Annotations, DnsLabel, DnsName, Labels};

#[derive(Model, Serialize, Deserialize)]
pub(crate) struct Metadata {
    /// The object's name.
    #[attribute(forces_replacement)]
    pub name: DnsName,
    /// The object's namespace.
    #[attribute(default = "default", forces_replacement)]
    pub namespace: DnsLabel,
    /// Labels. Each is held by itself, and those of others stay.
    pub labels: Option<Labels>,
    /// Annotations. Each is held by itself, and those of others stay.
    pub annotations: Option<Annotations>,
}

/// A kind of object that has a typed resource.
#[derive(Clone, Copy)]
pub(crate) struct TypedKind {
    pub api_version: &'static str,
    pub name: &'static str,
}

impl TypedKind {
    pub(crate) fn reference(self, namespace: &str, name: &str) -> ObjectRef {
        ObjectRef::new(self.api_version, self.name, Some(namespace), name)
    }

    /// An object with only the fields that are set.
    pub(crate) fn object(self, metadata: &impl Serialize, spec: &impl Serialize) -> Result<Object> {
        let mut object = json!({ "apiVersion": self.api_version, "kind": self.name, "metadata": metadata, "spec": spec });
        drop_unset(&mut object);
        Ok(Object::new(object)?)
    }
}

fn drop_unset(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_unset);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        _ => {}
    }
}

/// Reads a top-level field of an object from the cluster.
pub(crate) fn read_part<T: DeserializeOwned>(object: &Value, field: &str) -> Result<T> {
    T::deserialize(&object[field]).with_context(|| {
        format!(
            "The `{field}` of {} does not have the expected form",
            ObjectRef::of(object)
        )
    })
}

/// A value of a Secret's data, if it is text.
pub(crate) fn decode_text(encoded: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
}
