//! Changes who holds fields, without changing their values.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry};
use kube_client::{LiveObject, Patch, Session, WriteOptions, json::entries};
use serde_json::{Value, json};

use super::{ManagedPath, Manager};

/// An entry without its fields and time, which is enough to find it again or to make it anew.
pub(crate) fn heading(entry: &ManagedFieldsEntry) -> ManagedFieldsEntry {
    ManagedFieldsEntry {
        fields_v1: None,
        time: None,
        ..entry.clone()
    }
}

/// Adds the fields of `more` to `fields`.
pub(crate) fn unite(fields: &mut Value, more: &Value) {
    if let Value::Object(fields) = fields {
        for (key, child) in entries(more) {
            unite(fields.entry(key).or_insert_with(|| json!({})), child);
        }
    }
}

/// Moves the field at `path` from what the manager `from` has applied to the entries with these headings.
pub(crate) fn transfer(
    all: &mut Vec<ManagedFieldsEntry>,
    path: &ManagedPath,
    from: &str,
    to: &[ManagedFieldsEntry],
) {
    for receiver in to {
        if !all.iter().any(|entry| heading(entry) == *receiver) {
            all.push(receiver.clone());
        }
    }
    let field = path
        .0
        .iter()
        .rfold(json!({}), |below, key| json!({key: below}));
    for entry in all.iter_mut() {
        let (gives, receives) = (
            Manager::of(entry).is_applier(from),
            to.contains(&heading(entry)),
        );
        let FieldsV1(fields) = entry.fields_v1.get_or_insert_with(|| FieldsV1(json!({})));
        if gives {
            remove(&path.0, fields);
        } else if receives {
            unite(fields, &field);
        }
    }
    all.retain(|entry| !Manager::of(entry).fields.is_leaf());
}

/// An empty node would mean that its whole value is held, so the nodes that this empties go too.
fn remove(keys: &[String], node: &mut Value) {
    let (Some((key, rest)), Value::Object(children)) = (keys.split_first(), node) else {
        return;
    };
    let Some(child) = children.get_mut(key) else {
        return;
    };
    remove(rest, child);
    if rest.is_empty() || entries(child).all(|(key, _)| key == ManagedPath::ITSELF) {
        children.remove(key);
    }
}

/// Replaces the `managedFields` of exactly this version of an object, and merges `metadata` in with them.
pub(crate) async fn store(
    session: &Session,
    live: &LiveObject,
    mut all: Vec<ManagedFieldsEntry>,
    mut metadata: Value,
    options: WriteOptions<'_>,
) -> kube_client::Result<LiveObject> {
    if all.is_empty() {
        // The server takes an empty list for "no change", and one empty entry for "none".
        all.push(ManagedFieldsEntry::default());
    }
    metadata["managedFields"] = json!(all);
    metadata["resourceVersion"] = live.resource_version().into();
    session
        .patch(
            live.reference(),
            Patch::Merge(&json!({"metadata": metadata})),
            options,
        )
        .await
}
