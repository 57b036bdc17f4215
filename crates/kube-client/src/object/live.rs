use std::{fmt, ops::Index, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{
    ManagedFieldsEntry, ObjectMeta, OwnerReference,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::ObjectRef;

/// How much of an object the server is asked to return.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    #[default]
    Whole,
    Metadata,
}

/// The `Accept` headers allow whole objects too, since an aggregated API may offer nothing else.
impl Form {
    pub(crate) fn accept(self) -> &'static str {
        match self {
            Self::Whole => "application/json",
            Self::Metadata => {
                "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
            }
        }
    }

    pub(crate) fn accept_list(self) -> &'static str {
        match self {
            Self::Whole => "application/json",
            Self::Metadata => {
                "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
            }
        }
    }
}

/// An object as the server returned it. It never changes, and cloning it is cheap.
#[derive(Clone, PartialEq)]
pub struct LiveObject(Arc<Parts>);

#[derive(Clone, PartialEq)]
struct Parts {
    reference: ObjectRef,
    metadata: ObjectMeta,
    json: Value,
}

impl LiveObject {
    pub fn new(mut json: Value) -> Result<Self, serde_json::Error> {
        let fields = json.get_mut("metadata").and_then(Value::as_object_mut);
        let managed_fields = fields.and_then(|fields| fields.remove("managedFields"));
        let metadata = ObjectMeta {
            managed_fields: serde_json::from_value(managed_fields.unwrap_or_default())?,
            ..Option::deserialize(&json["metadata"])?.unwrap_or_default()
        };
        Ok(Self(Arc::new(Parts {
            reference: ObjectRef::of(&json),
            metadata,
            json,
        })))
    }

    pub fn reference(&self) -> &ObjectRef {
        &self.0.reference
    }

    pub fn metadata(&self) -> &ObjectMeta {
        &self.0.metadata
    }

    pub fn uid(&self) -> &str {
        self.metadata().uid.as_deref().unwrap_or_default()
    }

    pub fn resource_version(&self) -> &str {
        self.metadata()
            .resource_version
            .as_deref()
            .unwrap_or_default()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        Some(self.metadata().labels.as_ref()?.get(key)?)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        Some(self.metadata().annotations.as_ref()?.get(key)?)
    }

    pub fn is_terminating(&self) -> bool {
        self.metadata().deletion_timestamp.is_some()
    }

    pub fn managed_fields(&self) -> &[ManagedFieldsEntry] {
        self.metadata()
            .managed_fields
            .as_deref()
            .unwrap_or_default()
    }

    pub fn owner_references(&self) -> &[OwnerReference] {
        self.metadata()
            .owner_references
            .as_deref()
            .unwrap_or_default()
    }

    pub fn finalizers(&self) -> &[String] {
        self.metadata().finalizers.as_deref().unwrap_or_default()
    }

    /// The object without `metadata.managedFields`, which is large and is kept only in typed form.
    pub fn json(&self) -> &Value {
        &self.0.json
    }

    /// The whole object, including `metadata.managedFields`.
    pub fn into_json(self) -> Value {
        let Parts {
            mut json, metadata, ..
        } = Arc::unwrap_or_clone(self.0);
        if let Some(entries) = metadata.managed_fields {
            json["metadata"]["managedFields"] = json!(entries);
        }
        json
    }
}

impl Index<&str> for LiveObject {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.json()[field]
    }
}

/// Shows only the reference, since the content may be secret.
impl fmt::Debug for LiveObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LiveObject({})", self.reference())
    }
}
