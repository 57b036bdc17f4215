//! Takes over the state of a typed resource of hashicorp/kubernetes, such as `kubernetes_deployment_v1`.
//!
//! Only the object's identity is taken from that state. The plan compares the configuration with the live object.

use anyhow::{Context, Result};
use kube_ops::Object;
use protocol::{Moved, Object as _};
use serde_json::json;

use super::Manifest;
use super::inherited::Inherited;
use crate::kinds::object_set::Adopted;

/// The API server takes this name from the provider's user agent.
const MANAGER: &str = "HashiCorp";

/// The kinds that have a typed resource, by their current API version.
const KINDS: [(&str, &[&str]); 13] = [
    (
        "v1",
        &[
            "ConfigMap",
            "Endpoints",
            "LimitRange",
            "Namespace",
            "PersistentVolume",
            "PersistentVolumeClaim",
            "Pod",
            "ReplicationController",
            "ResourceQuota",
            "Secret",
            "Service",
            "ServiceAccount",
        ],
    ),
    (
        "admissionregistration.k8s.io/v1",
        &[
            "MutatingWebhookConfiguration",
            "ValidatingAdmissionPolicy",
            "ValidatingWebhookConfiguration",
        ],
    ),
    ("apiregistration.k8s.io/v1", &["APIService"]),
    ("apps/v1", &["DaemonSet", "Deployment", "StatefulSet"]),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("batch/v1", &["CronJob", "Job"]),
    ("discovery.k8s.io/v1", &["EndpointSlice"]),
    (
        "networking.k8s.io/v1",
        &["Ingress", "IngressClass", "NetworkPolicy"],
    ),
    ("node.k8s.io/v1", &["RuntimeClass"]),
    ("policy/v1", &["PodDisruptionBudget"]),
    (
        "rbac.authorization.k8s.io/v1",
        &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"],
    ),
    ("scheduling.k8s.io/v1", &["PriorityClass"]),
    ("storage.k8s.io/v1", &["CSIDriver", "StorageClass"]),
];

/// A type's name is its kind in snake case, with or without a version.
fn kind_of(type_name: &str) -> Option<(&'static str, &'static str)> {
    let name = type_name.strip_prefix("kubernetes_")?;
    let name = ["_v1", "_v2", "_v2beta2"]
        .into_iter()
        .find_map(|version| name.strip_suffix(version))
        .unwrap_or(name);
    let name = name
        .strip_prefix("default_")
        .unwrap_or(name)
        .replace('_', "");
    KINDS.into_iter().find_map(|(api_version, kinds)| {
        Some((
            api_version,
            *kinds.iter().find(|kind| kind.eq_ignore_ascii_case(&name))?,
        ))
    })
}

pub(super) fn move_from(source: &Moved) -> Result<Option<Adopted<Manifest>>> {
    let Some((api_version, kind)) = kind_of(&source.type_name) else {
        return Ok(None);
    };
    let state = &source.state;
    // All but the newest types keep their one `metadata` block in a list.
    let metadata = state["metadata"].get(0).unwrap_or(&state["metadata"]);
    let mut outline =
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": metadata["name"]}});
    if let Some(namespace) = metadata["namespace"]
        .as_str()
        .filter(|namespace| !namespace.is_empty())
    {
        outline["metadata"]["namespace"] = namespace.into();
    }
    // A Job that has expired is gone because it has run, and must not be taken for a missing one.
    if let Some(Ok(seconds)) = state["spec"][0]["ttl_seconds_after_finished"]
        .as_str()
        .map(str::parse::<u32>)
    {
        outline["spec"]["ttlSecondsAfterFinished"] = seconds.into();
    }
    let reference = Object::new(outline.clone())
        .context("The moved resource has no name\nApply it first.")?
        .reference();
    let version = state["data_wo_revision"]
        .as_u64()
        .filter(|revision| *revision > 0);
    let arguments =
        Manifest::from_json(json!({"object": outline, "secret_data_wo_version": version}))?;
    Ok(Some(Adopted {
        unread_secrets: Vec::from_iter(reference.is("", "Secret").then(|| reference.clone())),
        facts: Inherited::from(reference),
        is_outline: true,
        ..Adopted::new(arguments, vec![MANAGER.to_owned()])
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_type_gives_its_kind() {
        for (type_name, kind) in [
            ("kubernetes_daemonset", Some("DaemonSet")),
            ("kubernetes_daemon_set_v1", Some("DaemonSet")),
            ("kubernetes_api_service_v1", Some("APIService")),
            ("kubernetes_default_service_account", Some("ServiceAccount")),
            (
                "kubernetes_horizontal_pod_autoscaler_v2beta2",
                Some("HorizontalPodAutoscaler"),
            ),
            ("kubernetes_secret_v1_data", None),
            ("kubernetes_labels", None),
            ("aws_service", None),
        ] {
            assert_eq!(
                kind_of(type_name).map(|(_, kind)| kind),
                kind,
                "{type_name}"
            );
        }
    }
}
