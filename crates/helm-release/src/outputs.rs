//! A revision as it is shown to users, with Secret data redacted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kube_ops::{Object, Session};
use serde_json::Value;

use crate::Error;
use crate::manifest::Part;
use crate::storage::Revision;

const REDACTED: &str = "(redacted)";
/// Shorter data, such as a port or "yes", would only garble the notes.
const SHORTEST_SECRET: usize = 4;

/// All `None` when write-only values may be in them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs {
    pub manifest: Option<String>,
    /// One document for each object, by `kind/namespace/name` or `kind/name`.
    pub resources: Option<BTreeMap<String, String>>,
    pub notes: Option<String>,
}

impl Outputs {
    pub(crate) async fn of(
        revision: &Revision,
        namespace: &str,
        session: &Session,
    ) -> Result<Self, Error> {
        let mut documents = Vec::new();
        let mut resources = BTreeMap::new();
        for part in revision.manifest.parts.iter() {
            for (object, text) in shown(part) {
                documents.push(format!("---\n# Source: {}\n{text}", part.path));
                if let Some(object) = object {
                    resources.insert(key(object, namespace, session).await?, text);
                }
            }
        }
        Ok(Self {
            manifest: Some(documents.join("\n")),
            resources: Some(resources).filter(|resources| !resources.is_empty()),
            notes: Some(redacted_notes(revision)),
        })
    }
}

/// A document keeps the chart's own text unless it is a Secret or a list.
fn shown(part: &Part) -> Vec<(Option<&Object>, String)> {
    let is_plain = |object: &Object| object.kind() != "Secret";
    match part.objects.as_slice() {
        [] => vec![(None, part.text.trim().to_owned())],
        [object] if is_plain(object) => vec![(Some(object), part.text.trim().to_owned())],
        objects => objects
            .iter()
            .map(|object| {
                (
                    Some(object),
                    go_yaml::to_string(&redacted(object)).trim().to_owned(),
                )
            })
            .collect(),
    }
}

fn redacted(object: &Object) -> Value {
    let mut value = object.value().clone();
    if object.kind() == "Secret" {
        for field in ["data", "stringData"] {
            if let Some(Value::Object(data)) = value.get_mut(field) {
                data.values_mut().for_each(|entry| *entry = REDACTED.into());
            }
        }
    }
    value
}

fn redacted_notes(revision: &Revision) -> String {
    let encoded = |object: &Object| {
        let data = object.value()["data"].as_object();
        data.into_iter()
            .flatten()
            .filter_map(|(_, entry)| entry.as_str().map(str::to_owned))
            .collect::<Vec<_>>()
    };
    let objects = revision.manifest.secrets(&revision.record.hooks);
    let mut secrets: Vec<_> = objects
        .iter()
        .flat_map(|object| [object.secret_values(), encoded(object)].concat())
        .collect();
    secrets.retain(|secret| secret.trim().len() >= SHORTEST_SECRET);
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    secrets
        .iter()
        .fold(revision.record.info.notes.clone(), |notes, secret| {
            notes.replace(secret.trim(), REDACTED)
        })
}

async fn key(object: &Object, namespace: &str, session: &Session) -> Result<String, Error> {
    let namespaced = match session
        .is_namespaced(object.api_version(), object.kind())
        .await
    {
        Err(error) if error.is_unknown_kind() => true,
        known => known?,
    };
    let (kind, name) = (object.kind().to_lowercase(), object.name());
    Ok(if namespaced {
        format!("{kind}/{}/{name}", object.namespace().unwrap_or(namespace))
    } else {
        format!("{kind}/{name}")
    })
}
