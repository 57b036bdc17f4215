//! Finds out with a dry run whether a controller could create a pod now.

use std::time::Duration;

use kube_client::{Session, WriteOptions};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    Admitted,
    /// A webhook that fails closed does not answer.
    WebhookIsDown,
    /// The refusal may concern only us, as when we may not create pods.
    Unknown,
}

/// `template` is a pod, or a workload's template of one.
pub(crate) async fn admission(session: &Session, namespace: &str, template: &Value) -> Admission {
    let (labels, annotations) = (
        &template["metadata"]["labels"],
        &template["metadata"]["annotations"],
    );
    let metadata = json!({"name": "windlass-dry-run", "namespace": namespace, "labels": labels, "annotations": annotations});
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]});
    let options = WriteOptions {
        dry_run: true,
        ..WriteOptions::metadata_only()
    };
    let Err(error) = session
        .with_timeout(Duration::ZERO)
        .create(&pod, options)
        .await
    else {
        return Admission::Admitted;
    };
    match error.status().map_or("", |status| &status.message) {
        message if message.contains("failed calling webhook") => Admission::WebhookIsDown,
        // Quotas are checked last, and the pod that is to be replaced still counts against them.
        message if message.contains("exceeded quota") => Admission::Admitted,
        _ => Admission::Unknown,
    }
}
