//! What a manifest keeps from an import or a move, beside its arguments.
//!
//! hashicorp/kubernetes writes defaults into an object that the API server would not write again. An apply that
//! dropped them would change a pod template, which restarts a workload's pods and runs a Job again. So each stays for
//! as long as the configuration does not mention its field.

use anyhow::Result;
use kube_client::json::{entries, items};
use kube_client::{DEFAULT_NAMESPACE, ObjectRef, Session};
use kube_ops::Object;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Manifest;
use crate::kinds::object_set::Facts;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Inherited {
    #[default]
    Nothing,
    /// The manifest was moved from a typed resource.
    Defaults(Defaults),
    /// The objects that an import found. They stand in for `yaml` while `ignore_changes` holds that at null.
    Imported { imported: Vec<Value> },
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Defaults {
    object: ObjectRef,
    /// The object cut down to those defaults and the names of the list items that hold them, once it has been read.
    fields: Option<Value>,
}

impl From<ObjectRef> for Inherited {
    fn from(object: ObjectRef) -> Self {
        Self::Defaults(Defaults {
            object,
            fields: None,
        })
    }
}

impl Facts<Manifest> for Inherited {
    async fn gather(&mut self, _: &Manifest, session: &Session) -> Result<()> {
        if let Self::Defaults(Defaults {
            object,
            fields: fields @ None,
        }) = self
        {
            let live = session.cache().get(object).await?;
            *fields = Some(
                live.and_then(|live| only_defaults("", live.json()))
                    .unwrap_or_else(|| json!({})),
            );
        }
        Ok(())
    }

    fn settle(&mut self, manifest: &Manifest) {
        if manifest.has_source() && matches!(self, Self::Imported { .. }) {
            *self = Self::Nothing;
        }
    }
}

impl Inherited {
    pub(super) fn imported(&self) -> &[Value] {
        match self {
            Self::Imported { imported } => imported,
            Self::Nothing | Self::Defaults(_) => &[],
        }
    }

    pub(super) fn complete(&self, object: Object) -> Result<Object> {
        match self {
            Self::Defaults(Defaults {
                object: moved,
                fields: Some(fields),
            }) if moved.kind == object.kind() && moved.name == object.name() => {
                let mut value = object.into_value();
                fill_in(&mut value, fields);
                Ok(Object::new(value)?)
            }
            _ => Ok(object),
        }
    }
}

/// `parent` is the name of the field that holds this one, or of the list that does.
fn is_default(parent: &str, field: &str, value: &Value) -> bool {
    match (parent, field) {
        ("" | "spec", "automountServiceAccountToken")
        | ("", "allowVolumeExpansion")
        | ("spec", "enableServiceLinks")
        | ("securityContext", "allowPrivilegeEscalation") => *value == true,
        ("", "immutable")
        | ("spec", "shareProcessNamespace")
        | ("securityContext", "privileged" | "readOnlyRootFilesystem" | "runAsNonRoot")
        | ("windowsOptions", "hostProcess")
        | (_, "optional") => *value == false,
        ("spec", "completions" | "parallelism") => *value == 1,
        ("spec", "revisionHistoryLimit" | "backoffLimitPerIndex" | "maxFailedIndexes") => {
            *value == 0
        }
        ("volumeMounts", "mountPropagation") => value == "None",
        ("tolerations", "operator") => value == "Equal",
        ("resourceFieldRef", "divisor") => value == "1",
        ("seccompProfile", "localhostProfile") => value == "",
        ("metadata", "namespace") => value == DEFAULT_NAMESPACE,
        _ => false,
    }
}

fn only_defaults(parent: &str, value: &Value) -> Option<Value> {
    if let Value::Array(list) = value {
        let cut: Vec<_> = list
            .iter()
            .map(|item| json!({"name": item.get("name"), "fields": only_defaults(parent, item)}))
            .collect();
        return cut
            .iter()
            .any(|item| !item["fields"].is_null())
            .then(|| cut.into());
    }
    let declared = entries(value).filter(|(field, _)| {
        !parent.is_empty() || !matches!(field.as_str(), "metadata" | "status")
    });
    let cut = declared.filter_map(|(field, value)| {
        let kept = if is_default(parent, field, value) {
            Some(value.clone())
        } else {
            only_defaults(field, value)
        };
        Some((field.clone(), kept?))
    });
    Some(cut.collect::<Map<_, _>>())
        .filter(|cut| !cut.is_empty())
        .map(Value::Object)
}

/// A default is added only to a part that the configuration has.
fn fill_in(declared: &mut Value, defaults: &Value) {
    match declared {
        Value::Object(fields) => {
            for (field, default) in entries(defaults) {
                match fields.get_mut(field) {
                    Some(value) => fill_in(value, default),
                    None if default.is_object() || default.is_array() => {}
                    None => _ = fields.insert(field.clone(), default.clone()),
                }
            }
        }
        Value::Array(list) => {
            for (index, item) in list.iter_mut().enumerate() {
                let mut candidates = items(defaults)
                    .get(index)
                    .into_iter()
                    .chain(items(defaults));
                if let Some(found) = candidates.find(|candidate| candidate["name"] == item["name"])
                {
                    fill_in(item, &found["fields"]);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_defaults_that_the_configuration_leaves_open_are_kept() {
        let live = json!({"spec": {
            "automountServiceAccountToken": true, "enableServiceLinks": true, "shareProcessNamespace": true,
            "containers": [
                {"name": "a", "image": "one", "securityContext": {"privileged": false, "runAsUser": 0}},
                {"name": "b", "envFrom": [{"secretRef": {"name": "s", "optional": false}}]},
            ],
        }});
        let mut declared = json!({"spec": {"enableServiceLinks": false, "containers": [
            {"name": "b", "envFrom": [{"secretRef": {"name": "s"}}]},
            {"name": "new", "securityContext": {}},
            {"name": "a"},
        ]}});
        fill_in(&mut declared, &only_defaults("", &live).unwrap());
        assert_eq!(
            declared,
            json!({"spec": {"automountServiceAccountToken": true, "enableServiceLinks": false, "containers": [
                {"name": "b", "envFrom": [{"secretRef": {"name": "s", "optional": false}}]},
                {"name": "new", "securityContext": {}},
                {"name": "a"},
            ]}})
        );
    }
}
