//! The events that Kubernetes' own components would record.

use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};

use crate::api::{Api, name_of, namespace_of};

pub(crate) fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

pub(crate) async fn record(api: &Api, object: &Value, reason: &str, message: &str) {
    let event = json!({
        "metadata": {"generateName": format!("{}-", name_of(object))},
        "involvedObject": {
            "apiVersion": object["apiVersion"],
            "kind": object["kind"],
            "namespace": namespace_of(object),
            "name": name_of(object),
            "uid": object["metadata"]["uid"],
        },
        "type": if matches!(reason, "Pulling" | "Pulled") { "Normal" } else { "Warning" },
        "reason": reason,
        "message": message,
        "count": 1,
        "firstTimestamp": now(),
        "lastTimestamp": now(),
        "source": {"component": "simulated-node"},
    });
    let path = format!("/api/v1/namespaces/{}/events", namespace_of(object));
    api.send(Method::POST, &path, Some(&event)).await;
}
