//! Makes the fields of earlier managers ours, so that an apply which leaves one out removes it.

use serde_json::{Value, json};

use crate::{
    Manager, ObjectRef, Owner, Patch, Result, Session,
    object::{entries, items},
};

/// Returns the object's new metadata, if there was anything to fold.
pub(super) async fn fold_managers(
    session: &Session,
    object: &ObjectRef,
    live: &Value,
    owner: &Owner,
) -> Result<Option<Value>> {
    let Some(managers) = folded(object, live, owner) else {
        return Ok(None);
    };
    let metadata =
        json!({"managedFields": managers, "resourceVersion": live["metadata"]["resourceVersion"]});
    let patch = Patch::merge(json!({"metadata": metadata}))
        .manager(&owner.manager)
        .metadata_only();
    session.patch(object, &patch).await.map(Some)
}

fn folded(object: &ObjectRef, live: &Value, owner: &Owner) -> Option<Vec<Value>> {
    let all = items(&live["metadata"]["managedFields"]);
    let (ours, others): (Vec<_>, Vec<_>) = all
        .iter()
        .partition(|entry| owner.includes(&Manager::of(entry)));
    let mut fields = json!({});
    for entry in &ours {
        unite(&mut fields, &entry["fieldsV1"]);
    }
    // Whoever applied a Secret's `stringData` is not on record for the keys of `data` that it became.
    let string_data = fields
        .as_object_mut()
        .filter(|_| object.is("", "Secret"))
        .and_then(|fields| fields.remove("f:stringData"));
    if let Some(keys) = &string_data {
        unite(&mut fields, &json!({"f:data": keys}));
    }
    if string_data.is_none() && ours.iter().all(|entry| owner.is(&Manager::of(entry))) {
        return None;
    }
    let entry = json!({
        "manager": owner.manager,
        "operation": "Apply",
        "apiVersion": object.api_version,
        "time": ours.first()?["time"],
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    });
    Some(others.into_iter().cloned().chain([entry]).collect())
}

fn unite(fields: &mut Value, more: &Value) {
    let Value::Object(fields) = fields else {
        return;
    };
    for (key, child) in entries(more) {
        unite(fields.entry(key).or_insert_with(|| json!({})), child);
    }
}
