//! Takes over hashicorp/kubernetes's `kubernetes_labels` and `kubernetes_annotations`, which are server-side applies too.

use anyhow::{Context, Result};
use kube_client::ObjectRef;
use kube_client::json::text;
use migrate::METADATA_PATCH_MANAGER;
use protocol::Moved;
use serde_json::Value;

/// The object of the patch, and the manager that holds its fields.
pub(super) fn patch_of(source: &Moved) -> Result<Option<(Value, &str)>> {
    let mut fields = ["labels", "annotations"].into_iter();
    let is_source =
        |field: &&str| source.is("hashicorp/kubernetes", &format!("kubernetes_{field}"));
    let Some(field) = fields.find(is_source) else {
        return Ok(None);
    };
    let (state, metadata) = (&source.state, &source.state["metadata"][0]);
    let name = metadata["name"].as_str();
    let target = ObjectRef::new(
        text(&state["api_version"]),
        text(&state["kind"]),
        metadata["namespace"].as_str(),
        name.context("The moved resource has no name\nApply it first.")?,
    );
    let mut object = target.skeleton();
    object["metadata"][field] = state[field].as_object().cloned().unwrap_or_default().into();
    let manager = state["field_manager"]
        .as_str()
        .filter(|name| !name.is_empty());
    Ok(Some((object, manager.unwrap_or(METADATA_PATCH_MANAGER))))
}
