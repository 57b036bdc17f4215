use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use kube_client::ObjectRef;
use kube_client::json::{entries, text};
use serde_json::{Map, Value};

use super::Object;

/// The annotations in which client-side tools keep a copy of the whole object.
const COPIES: [&str; 2] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
];

/// Removes a stored Secret's data, with any copy of it, and returns it in base64. Any other kind is left as it is.
pub fn take_secret_data(object: &mut Value) -> BTreeMap<String, String> {
    if !ObjectRef::of(object).is("", "Secret") {
        return BTreeMap::new();
    }
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.retain(|key, _| !COPIES.contains(&key.as_str()));
    }
    let data = object
        .as_object_mut()
        .and_then(|fields| fields.remove("data"));
    serde_json::from_value(data.unwrap_or_default()).unwrap_or_default()
}

impl Object {
    pub fn is_secret(&self) -> bool {
        self.kind() == "Secret" && self.group().is_empty()
    }

    /// The texts that a Secret holds. Any other kind has none.
    pub fn secret_values(&self) -> Vec<String> {
        if !self.is_secret() {
            return Vec::new();
        }
        let values = |field: &str| entries(&self.0[field]).filter_map(|(_, value)| value.as_str());
        let decoded = values("data").map(|encoded| {
            let bytes = BASE64_STANDARD.decode(encoded).ok();
            bytes
                .and_then(|bytes| String::from_utf8(bytes).ok())
                .unwrap_or_else(|| encoded.to_owned())
        });
        decoded
            .chain(values("stringData").map(str::to_owned))
            .collect()
    }

    /// The object as the server stores it: a Secret's `stringData` is moved into `data`.
    pub fn stored_form(&self) -> Value {
        let mut value = self.value().clone();
        if let Some(secret) = value.as_object_mut().filter(|_| self.is_secret()) {
            encode_string_data(secret);
        }
        value
    }
}

/// The server moves `stringData` into `data` and records no owner for it there, so a removed key would never go.
fn encode_string_data(secret: &mut Map<String, Value>) {
    let is_map_of_text = |value: &Value| {
        value.is_null()
            || value.is_object() && entries(value).all(|(_, v)| v.is_string() || v.is_null())
    };
    // Anything else is left for the server to refuse.
    if !["data", "stringData"]
        .into_iter()
        .filter_map(|field| secret.get(field))
        .all(is_map_of_text)
    {
        return;
    }
    // The server reads base64 across line breaks, and writes it without.
    for encoded in secret
        .get_mut("data")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
    {
        if let Value::String(encoded) = encoded {
            encoded.retain(|c| c != '\r' && c != '\n');
        }
    }
    for (key, value) in entries(&secret.remove("stringData").unwrap_or_default()) {
        secret.entry("data").or_insert(Value::Null)[key] =
            BASE64_STANDARD.encode(text(value)).into();
    }
}
