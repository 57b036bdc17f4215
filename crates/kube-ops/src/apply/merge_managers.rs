//! Makes the fields of earlier managers ours, so that an apply which leaves one out removes it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry};
use kube_client::{LiveObject, Result, Session, WriteOptions};
use serde_json::json;

use crate::{
    managed_fields::{Holders, edit},
    set::Owner,
};

/// Returns the object's new metadata, if there was anything to merge.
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
        ..WriteOptions::metadata_only()
    };
    edit::store(session, live, entries, json!({}), options)
        .await
        .map(Some)
}

fn merged(live: &LiveObject, owner: &Owner) -> Option<Vec<ManagedFieldsEntry>> {
    let Holders { ours, others } = owner.holders(live);
    let mut fields = json!({});
    for manager in &ours {
        edit::unite(&mut fields, manager.fields.0);
    }
    // Whoever applied a Secret's `stringData` is not on record for the keys of `data` that it became.
    let is_secret = live.reference().is("", "Secret");
    let string_data = fields
        .as_object_mut()
        .filter(|_| is_secret)
        .and_then(|fields| fields.remove("f:stringData"));
    match string_data {
        Some(keys) => edit::unite(&mut fields, &json!({"f:data": keys})),
        None if ours
            .iter()
            .all(|manager| manager.is_applier(&owner.manager)) =>
        {
            return None;
        }
        None => {}
    }
    let entry = ManagedFieldsEntry {
        manager: Some(owner.manager.clone()),
        operation: Some("Apply".to_owned()),
        api_version: Some(live.reference().api_version.clone()),
        fields_v1: Some(FieldsV1(fields)),
        ..ours.first()?.entry.clone()
    };
    Some(
        others
            .iter()
            .map(|manager| manager.entry.clone())
            .chain([entry])
            .collect(),
    )
}
