//! Switches between fields that exclude each other, such as a variable's `value` and `valueFrom`.
//!
//! An apply removes only what we hold. An alternative that the server defaulted or someone else chose would stay
//! beside ours, and every apply from then on would be refused.

use kube_client::{
    LiveObject, Patch, Result, Session, WriteOptions,
    json::{entries, items},
};
use serde_json::{Value, json};

const HANDLERS: &[&str] = &["exec", "grpc", "httpGet", "sleep", "tcpSocket"];

/// Gives the live object our choice wherever it has another. Returns the result, unless there was nothing to do.
pub(super) async fn switch(
    session: &Session,
    body: &Value,
    live: &LiveObject,
    options: WriteOptions<'_>,
) -> Result<Option<LiveObject>> {
    let mut operations = Vec::new();
    collect(
        "/spec",
        "spec",
        &body["spec"],
        &live["spec"],
        &mut operations,
    );
    if operations.is_empty() {
        return Ok(None);
    }
    operations.push(json!({"op": "replace", "path": "/metadata/resourceVersion", "value": live.resource_version()}));
    session
        .patch(live.reference(), Patch::Json(&operations.into()), options)
        .await
        .map(Some)
}

/// `field` is the name of the value at `pointer`, or that of the list around it.
fn collect(pointer: &str, field: &str, wanted: &Value, live: &Value, operations: &mut Vec<Value>) {
    if wanted.is_object() && live.is_object() && chooses_otherwise(field, wanted, live) {
        operations.push(json!({"op": "replace", "path": pointer, "value": wanted}));
        return;
    }
    for (name, child) in entries(wanted).filter(|(name, _)| !name.contains(['/', '~'])) {
        collect(
            &format!("{pointer}/{name}"),
            name,
            child,
            &live[name],
            operations,
        );
    }
    for item in items(wanted).iter().filter(|item| item["name"].is_string()) {
        if let Some(index) = items(live)
            .iter()
            .position(|other| other["name"] == item["name"])
        {
            collect(
                &format!("{pointer}/{index}"),
                field,
                item,
                &live[index],
                operations,
            );
        }
    }
}

fn chooses_otherwise(field: &str, wanted: &Value, live: &Value) -> bool {
    let mut extra = entries(live)
        .map(|(name, _)| name.as_str())
        .filter(|name| wanted[name].is_null());
    match field {
        "strategy" | "updateStrategy" => {
            wanted["type"].is_string() && wanted["type"] != live["type"]
        }
        "env" | "valueFrom" => extra.next().is_some(),
        // A volume that names no source is defaulted to an empty folder.
        "volumes" => extra.next().is_some() && entries(wanted).count() > 1,
        "livenessProbe" | "readinessProbe" | "startupProbe" | "postStart" | "preStop" => {
            extra.any(|name| HANDLERS.contains(&name))
        }
        _ => false,
    }
}
