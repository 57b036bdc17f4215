//! Objects whose containers run shell scripts.

use serde_json::{Value, json};

use crate::image;

pub(crate) const BUSYBOX: &str = "library/busybox:1.37";
pub(crate) const MISSING_TAG: &str = "library/busybox:no-such-tag";
/// Runs until it is told to stop, and then stops at once.
pub(crate) const IDLE: &str = "trap exit TERM; sleep 9999 & wait";

/// Sets fields of an object, each named by a path such as `spec/replicas`.
pub(crate) trait With {
    fn with(self, path: &str, value: Value) -> Self;
}

impl With for Value {
    fn with(mut self, path: &str, value: Value) -> Self {
        *path
            .split('/')
            .fold(&mut self, |object, field| &mut object[field]) = value;
        self
    }
}

pub(crate) fn container(name: &str, script: &str) -> Value {
    json!({"name": name, "image": image(BUSYBOX), "command": ["sh", "-c", script]})
}

pub(crate) fn idle(name: &str) -> Value {
    container(name, IDLE)
}

/// Without its probe, a container that is about to crash would be ready for a moment.
pub(crate) fn failing(name: &str, script: &str) -> Value {
    container(name, script).with("readinessProbe", json!({"exec": {"command": ["false"]}}))
}

pub(crate) fn never_ready(name: &str) -> Value {
    failing(name, IDLE)
}

pub(crate) fn pulling(name: &str) -> Value {
    idle("app").with("image", json!(image(name)))
}

/// A workload called `app`.
pub(crate) fn workload(kind: &str, containers: &[Value]) -> Value {
    let labels = json!({"app": "app"});
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "app"},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}}},
    })
}

pub(crate) fn deployment(container: Value) -> Value {
    workload("Deployment", &[container])
}

/// A Job that runs its script once.
pub(crate) fn job(name: &str, script: &str) -> Value {
    json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name},
        "spec": {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [container("work", script)]}}},
    })
}

/// A Job that is called after the first of the comma-separated events at which it runs.
pub(crate) fn hook(events: &str, script: &str) -> Value {
    job(events.split(',').next().unwrap(), script)
        .with("metadata/annotations", json!({"helm.sh/hook": events}))
}

/// A claim called `data`.
pub(crate) fn claim() -> Value {
    json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    })
}

/// A Deployment whose container has [`claim`] at `/data`.
pub(crate) fn deployment_with_claim(container: Value) -> Value {
    deployment(container.with(
        "volumeMounts",
        json!([{"name": "data", "mountPath": "/data"}]),
    ))
    .with(
        "spec/template/spec/volumes",
        json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]),
    )
}
