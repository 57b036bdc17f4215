//! A revision as it is shown to users, with Secret data redacted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kube_client::{ObjectRef, Session};
use kube_ops::Object;
use serde_json::Value;

use crate::error::Error;
use crate::storage::{Revision, secrets_in};

const REDACTED: &str = "(redacted)";
/// Redacting shorter data, such as a port or "yes", would only garble the notes.
pub(crate) const SHORTEST_SECRET: usize = 4;

/// Every field is `None` if write-only values may be in the revision.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs {
    pub manifest: Option<String>,
    /// One document for each object, by `kind/namespace/name` or `kind/name`. Objects that differ only in their API
    /// group have `kind.group` in place of `kind`.
    pub resources: Option<BTreeMap<String, String>>,
    pub notes: Option<String>,
}

impl Outputs {
    pub(crate) fn notes_of(revision: &Revision) -> Self {
        Self {
            notes: Some(redacted_notes(revision)),
            ..Self::default()
        }
    }

    pub(crate) async fn of(
        revision: &Revision,
        namespace: &str,
        session: &Session,
    ) -> Result<Self, Error> {
        let mut documents = Vec::new();
        let mut by_path: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for document in revision.manifest.documents.iter() {
            let mut show =
                |text: &str| documents.push(format!("---\n# Source: {}\n{text}", document.path));
            if document.objects.is_empty() {
                show(document.text.trim());
            }
            for object in &document.objects {
                // A document keeps the chart's own text unless it is a Secret or a list.
                let text = match document.objects.len() {
                    1 if object.kind() != "Secret" => document.text.trim().to_owned(),
                    _ => go_yaml::to_string(&redacted(object)).trim().to_owned(),
                };
                show(&text);
                let reference = object.reference();
                let path = (
                    reference.kind.to_lowercase(),
                    path_of(&reference, namespace, session).await?,
                );
                by_path
                    .entry(path)
                    .or_default()
                    .insert(reference.group().to_owned(), text);
            }
        }
        let mut resources = BTreeMap::new();
        for ((kind, path), by_group) in by_path {
            let is_ambiguous = by_group.len() > 1;
            for (group, text) in by_group {
                if is_ambiguous && !group.is_empty() {
                    resources.insert(format!("{kind}.{group}/{path}"), text);
                } else {
                    resources.insert(format!("{kind}/{path}"), text);
                }
            }
        }
        Ok(Self {
            manifest: Some(documents.join("\n")),
            resources: Some(resources).filter(|resources| !resources.is_empty()),
            ..Self::notes_of(revision)
        })
    }
}

/// `namespace/name`, or only the name of a cluster-scoped object.
async fn path_of(object: &ObjectRef, namespace: &str, session: &Session) -> Result<String, Error> {
    let namespace = object.namespace.as_deref().unwrap_or(namespace);
    let discovery = session.discovery();
    match discovery.resource(&object.api_version, &object.kind).await {
        Ok(resource) if !resource.namespaced => Ok(object.name.clone()),
        Err(error) if !error.is_unknown_kind() => Err(error.into()),
        _ => Ok(format!("{namespace}/{}", object.name)),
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
    let mut secrets = Vec::new();
    for object in secrets_in(&revision.manifest, &revision.record.hooks) {
        secrets.extend(object.secret_values());
        let encoded = object.value()["data"].as_object().into_iter().flatten();
        secrets.extend(encoded.filter_map(|(_, entry)| entry.as_str().map(str::to_owned)));
    }
    secrets.retain(|secret| secret.trim().len() >= SHORTEST_SECRET);
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    let redact = |notes: String, secret: &String| notes.replace(secret.trim(), REDACTED);
    secrets
        .iter()
        .fold(revision.record.info.notes.clone(), redact)
}
