//! Makes the fields of earlier managers ours, so that an apply which leaves one out removes it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry};
use kube_client::{Form, LiveObject, Result, Session, WriteOptions};
use serde_json::{Value, json};

use crate::{
    managed_fields::{Holders, Manager, edit},
    set::Owner,
};

const STRING_DATA: &str = "f:stringData";

/// Returns the object as it is afterwards, if there was anything to merge.
pub(super) async fn merge_managers(
    session: &Session,
    live: &LiveObject,
    owner: &Owner,
) -> Result<Option<LiveObject>> {
    let Some(entries) = merged(live, owner) else {
        return Ok(None);
    };
    let options = WriteOptions {
        manager: Some(&owner.manager),
        form: Form::Whole,
        ..WriteOptions::default()
    };
    edit::store(session, live, entries, json!({}), options)
        .await
        .map(Some)
}

pub(super) fn has_predecessors(live: &LiveObject, owner: &Owner) -> bool {
    let ours = owner.holders(live).ours;
    !ours
        .iter()
        .all(|manager| manager.is_applier(&owner.manager))
}

fn merged(live: &LiveObject, owner: &Owner) -> Option<Vec<ManagedFieldsEntry>> {
    let Holders { ours, others } = owner.holders(live);
    let is_secret = live.reference().is("", "Secret");
    let has_string_data =
        is_secret && Manager::all(live).any(|manager| manager.fields.0.get(STRING_DATA).is_some());
    if !has_string_data && !has_predecessors(live, owner) {
        return None;
    }
    let mut fields = json!({});
    for manager in &ours {
        edit::unite(&mut fields, manager.fields.0);
    }
    let entry = ManagedFieldsEntry {
        manager: Some(owner.manager.clone()),
        operation: Some("Apply".to_owned()),
        api_version: Some(live.reference().api_version.clone()),
        fields_v1: Some(FieldsV1(fields)),
        ..ours.first()?.entry.clone()
    };
    let mut entries: Vec<_> = others
        .iter()
        .map(|manager| manager.entry.clone())
        .chain([entry])
        .collect();
    for FieldsV1(fields) in entries
        .iter_mut()
        .filter(|_| is_secret)
        .filter_map(|entry| entry.fields_v1.as_mut())
    {
        record_as_data(fields);
    }
    Some(entries)
}

/// Whoever applied a Secret's `stringData` is not on record for the keys of `data` that it became.
fn record_as_data(fields: &mut Value) {
    if let Some(keys) = fields
        .as_object_mut()
        .and_then(|fields| fields.remove(STRING_DATA))
    {
        edit::unite(fields, &json!({"f:data": keys}));
    }
}
