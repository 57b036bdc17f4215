//! Kubernetes objects as JSON, and the values inside them that have more than one spelling.

mod meaning;
mod parse;
mod quantity;
mod reference;
mod secret;

use std::{fmt, sync::Arc};

use serde::Serialize;
use serde_json::Value;

pub use meaning::{parse_duration, same_meaning};
pub use parse::{Document, ParseError, parse_documents, parse_objects};
pub use quantity::{InvalidQuantity, Quantity};
pub use reference::{DEFAULT_NAMESPACE, ObjectRef};
pub(crate) use reference::{Key, group_of};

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

    pub fn label(&self, key: &str) -> Option<&str> {
        self.0["metadata"]["labels"][key].as_str()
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
        ObjectRef::new(
            self.api_version(),
            self.kind(),
            self.namespace(),
            self.name(),
        )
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

/// A string's text; empty for anything else, as for a field that Go leaves out.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list's items; none for anything else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A map's entries; none for anything else.
pub(crate) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Whether a value is null, or an empty string, list or map.
pub(crate) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// A scalar as a person would type it: a string without its quotes.
pub(crate) fn spelling(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
