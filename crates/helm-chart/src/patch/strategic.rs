//! Kubernetes' strategic merge patch: a JSON merge patch in which some lists merge by a key.

use serde_json::Value;

use super::target::group_and_version;
use crate::Table;

const DIRECTIVE: &str = "$patch";

/// Leaves null if the patch deletes the object.
pub(super) fn apply(object: &mut Value, patch: &Value) -> Result<(), String> {
    let identity = [
        "/apiVersion",
        "/kind",
        "/metadata/name",
        "/metadata/namespace",
    ]
    .map(|at| object.pointer(at).cloned());
    let (group, _) = group_and_version(object);
    // The Gateway API's group is the one under k8s.io that has such field names and is not built in.
    let built_in =
        !group.contains('.') || group.ends_with(".k8s.io") && !group.starts_with("gateway.");
    Merger { built_in }.merge(object, patch, ["", ""])?;
    if let Value::Object(fields) = object {
        let [api_version, kind, name, namespace] = identity;
        fields.extend(
            [("apiVersion", api_version), ("kind", kind)]
                .into_iter()
                .filter_map(present),
        );
        if let Value::Object(metadata) = fields
            .entry("metadata")
            .or_insert_with(|| Table::new().into())
        {
            metadata.extend(
                [("name", name), ("namespace", namespace)]
                    .into_iter()
                    .filter_map(present),
            );
        }
    }
    Ok(())
}

fn present((key, value): (&str, Option<Value>)) -> Option<(String, Value)> {
    Some((key.to_owned(), value?))
}

struct Merger {
    /// Custom kinds have no merge keys, so their lists are replaced.
    built_in: bool,
}

/// The names of the enclosing field and of the field at hand.
type Place<'a> = [&'a str; 2];

impl Merger {
    fn merge(&self, target: &mut Value, patch: &Value, place: Place) -> Result<(), String> {
        match patch {
            Value::Object(fields) => self.merge_map(target, fields, place),
            Value::Array(items) => self.merge_list(target, items, place),
            scalar => {
                target.clone_from(scalar);
                Ok(())
            }
        }
    }

    fn merge_map(
        &self,
        target: &mut Value,
        patch: &Table,
        [_, field]: Place,
    ) -> Result<(), String> {
        let mut fields = match (
            patch.get(DIRECTIVE).map_or(Some("merge"), Value::as_str),
            target.take(),
        ) {
            (Some("delete"), _) => return Ok(()),
            (Some("merge"), Value::Object(fields)) => fields,
            (Some("merge" | "replace"), _) => Table::new(),
            _ => return Err(format!("{DIRECTIVE} must be merge, replace or delete")),
        };
        for (key, value) in patch.iter().filter(|(key, _)| *key != DIRECTIVE) {
            if [
                "$retainKeys",
                "$setElementOrder/",
                "$deleteFromPrimitiveList/",
            ]
            .iter()
            .any(|name| key.starts_with(name))
            {
                return Err(format!(
                    "{key} is not supported; use {DIRECTIVE} or a JSON patch"
                ));
            }
            let mut merged = fields.remove(key).unwrap_or_default();
            self.merge(&mut merged, value, [field, key])?;
            if !merged.is_null() {
                fields.insert(key.clone(), merged);
            }
        }
        *target = Value::Object(fields);
        Ok(())
    }

    fn merge_list(&self, target: &mut Value, patch: &[Value], place: Place) -> Result<(), String> {
        let is_directive = |item: &&Value| {
            item.as_object()
                .is_some_and(|item| item.len() == 1 && item.contains_key(DIRECTIVE))
        };
        let directive = patch
            .iter()
            .find(is_directive)
            .and_then(|item| item[DIRECTIVE].as_str());
        let key = merge_key(place)
            .filter(|_| directive != Some("replace") && (self.built_in || place[0] == "metadata"));
        let mut items = match target.take() {
            _ if directive == Some("delete") => return Ok(()),
            Value::Array(items) if key.is_some() => items,
            _ => Vec::new(),
        };
        for change in patch.iter().filter(|item| !is_directive(item)) {
            let existing = match key {
                Some("") => items.iter().position(|item| item == change),
                Some(key) if change[key].is_null() => {
                    return Err(format!("each item of {} needs its {key}", place[1]));
                }
                Some(key) => items
                    .iter()
                    .position(|item| item[key] == change[key] && same_protocol(item, change)),
                None => None,
            };
            let index = existing.unwrap_or(items.len());
            items.resize(items.len().max(index + 1), Value::Null);
            self.merge(&mut items[index], change, place)?;
            if items[index].is_null() {
                items.remove(index);
            }
        }
        *target = Value::Array(items);
        Ok(())
    }
}

/// One port number may be listed once for each protocol.
fn same_protocol(item: &Value, change: &Value) -> bool {
    change["protocol"]
        .as_str()
        .is_none_or(|protocol| item["protocol"].as_str().unwrap_or("TCP") == protocol)
}

/// The field by which the items of a list merge; an empty one for a set of scalars.
fn merge_key(place: Place) -> Option<&'static str> {
    Some(match place {
        ["metadata", "finalizers"] => "",
        ["metadata", "ownerReferences"] => "uid",
        ["spec", "ports"] => "port",
        ["spec", "hostAliases"] => "ip",
        ["spec", "topologySpreadConstraints"] => "topologyKey",
        [
            "containers" | "initContainers" | "ephemeralContainers",
            field,
        ] => match field {
            "env" => "name",
            "ports" => "containerPort",
            "volumeMounts" => "mountPath",
            "volumeDevices" => "devicePath",
            _ => return None,
        },
        ["", "imagePullSecrets"] => return None,
        [
            "spec",
            "containers" | "initContainers" | "ephemeralContainers" | "volumes",
        ]
        | [
            _,
            "imagePullSecrets" | "resourceClaims" | "schedulingGates" | "matchConditions"
            | "variables",
        ]
        | ["", "secrets" | "webhooks"] => "name",
        _ => return None,
    })
}
