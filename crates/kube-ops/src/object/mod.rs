//! Kubernetes objects as their authors declare them.

mod index;
mod parse;
mod quantity;
mod secret;

use std::{fmt, sync::Arc};

use kube_client::{
    ObjectRef, group_of,
    json::{entries, text},
};
use serde::Serialize;
use serde_json::Value;

pub(crate) use index::{Kind, defined_kinds, in_scope, kind_of};
pub use index::{ObjectIndex, references};
pub use parse::{Document, ParseError, parse_documents, parse_objects};
pub use quantity::{InvalidQuantity, Quantity};
pub use secret::take_secret_data;

/// A JSON object that has an `apiVersion`, a `kind` and a name. Cloning it is cheap.
#[derive(Clone, PartialEq)]
pub struct Object(Arc<Value>);

/// Why a value is not an [`Object`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidObject {
    #[error("expected a Kubernetes object, a map with apiVersion, kind and metadata")]
    NotAMap,
    #[error("the object has no kind")]
    NoKind,
    #[error("the {kind} has no apiVersion")]
    NoApiVersion { kind: String },
    #[error("the {kind}'s apiVersion must be GROUP/VERSION, such as apps/v1, or v1")]
    MalformedApiVersion { kind: String },
    #[error("the {kind} has no metadata.name")]
    NoName { kind: String },
    #[error(
        "the {kind} has only metadata.generateName; give it a name, so that it can be found again"
    )]
    GeneratedName { kind: String },
    #[error("the {kind}'s {field} must be a string; put it in quotes")]
    NotText { kind: String, field: String },
    #[error("the {kind}'s metadata.{field} must be a map")]
    NotStringMap { kind: String, field: &'static str },
    #[error("the {kind}'s metadata.{field} may not be \".\" or \"..\", nor contain \"/\" or \"%\"")]
    NotPathSegment { kind: String, field: &'static str },
}

impl Object {
    pub fn new(value: Value) -> Result<Self, InvalidObject> {
        if !value.is_object() {
            return Err(InvalidObject::NotAMap);
        }
        let kind = match text(&value["kind"]) {
            "" => return Err(InvalidObject::NoKind),
            kind => kind.to_owned(),
        };
        match text(&value["apiVersion"]) {
            "" => return Err(InvalidObject::NoApiVersion { kind }),
            version if version.split('/').count() > 2 || version.split('/').any(str::is_empty) => {
                return Err(InvalidObject::MalformedApiVersion { kind });
            }
            _ => check_metadata(&value["metadata"], kind)?,
        }
        Ok(Self(Arc::new(value)))
    }

    /// Converts a typed object, such as one of `k8s-openapi`.
    pub fn from_typed(typed: &impl Serialize) -> Result<Self, InvalidObject> {
        Self::new(serde_json::to_value(typed).map_err(|_| InvalidObject::NotAMap)?)
    }

    /// The objects in one document: none in an empty one, and the items of a `List` or of a plain list.
    pub fn flatten(document: Value) -> Result<Vec<Self>, InvalidObject> {
        let mut objects = Vec::new();
        let mut pending = vec![document];
        while let Some(mut value) = pending.pop() {
            if let Value::Array(items) = value {
                pending.extend(items.into_iter().rev());
            } else if is_list(&value) {
                if let Value::Array(items) = value["items"].take() {
                    pending.extend(
                        items
                            .into_iter()
                            .rev()
                            .map(|item| typed_as_item(item, &value)),
                    );
                }
            } else if !value.is_null() && value.as_object().is_none_or(|map| !map.is_empty()) {
                objects.push(Self::new(value)?);
            }
        }
        Ok(objects)
    }

    pub fn api_version(&self) -> &str {
        text(&self.0["apiVersion"])
    }

    pub fn group(&self) -> &str {
        group_of(self.api_version())
    }

    pub fn kind(&self) -> &str {
        text(&self.0["kind"])
    }

    pub fn name(&self) -> &str {
        text(&self.0["metadata"]["name"])
    }

    pub fn namespace(&self) -> Option<&str> {
        self.0["metadata"]["namespace"]
            .as_str()
            .filter(|namespace| !namespace.is_empty())
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.0["metadata"]["annotations"][key].as_str()
    }

    pub fn value(&self) -> &Value {
        &self.0
    }

    pub fn into_value(self) -> Value {
        Arc::unwrap_or_clone(self.0)
    }

    pub fn reference(&self) -> ObjectRef {
        ObjectRef::of(&self.0)
    }
}

/// Shows only the identity, since the content may be secret.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Object({})", self.reference())
    }
}

fn check_metadata(metadata: &Value, kind: String) -> Result<(), InvalidObject> {
    for field in ["name", "namespace"] {
        match &metadata[field] {
            Value::String(name) if name == "." || name == ".." || name.contains(['/', '%']) => {
                return Err(InvalidObject::NotPathSegment { kind, field });
            }
            Value::Null | Value::String(_) => {}
            _ => {
                return Err(InvalidObject::NotText {
                    kind,
                    field: format!("metadata.{field}"),
                });
            }
        }
    }
    for field in ["labels", "annotations"] {
        if !metadata[field].is_null() && !metadata[field].is_object() {
            return Err(InvalidObject::NotStringMap { kind, field });
        }
        if let Some((key, _)) =
            entries(&metadata[field]).find(|(_, value)| !value.is_string() && !value.is_null())
        {
            return Err(InvalidObject::NotText {
                kind,
                field: format!("metadata.{field}[{key:?}]"),
            });
        }
    }
    match (text(&metadata["name"]), text(&metadata["generateName"])) {
        ("", "") => Err(InvalidObject::NoName { kind }),
        ("", _) => Err(InvalidObject::GeneratedName { kind }),
        _ => Ok(()),
    }
}

/// A custom kind may end in `List` too, such as `AllowList`; it has a name and no items.
fn is_list(value: &Value) -> bool {
    text(&value["kind"]).ends_with("List")
        && (value["items"].is_array() || value["metadata"]["name"].is_null())
}

/// The items of a list such as `ConfigMapList` may leave their own type out.
fn typed_as_item(mut item: Value, list: &Value) -> Value {
    if let Value::Object(fields) = &mut item
        && !fields.contains_key("kind")
    {
        fields.insert(
            "kind".into(),
            text(&list["kind"]).strip_suffix("List").into(),
        );
        fields
            .entry("apiVersion")
            .or_insert_with(|| list["apiVersion"].clone());
    }
    item
}
