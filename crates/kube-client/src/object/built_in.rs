//! The kinds that Kubernetes itself defines. A plan needs their scope before any cluster exists.

/// Each row has a group, its namespaced kinds and its cluster-scoped kinds.
const BUILT_IN: [(&str, &str, &str); 15] = [
    (
        "",
        "ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
        "Namespace Node PersistentVolume",
    ),
    (
        "admissionregistration.k8s.io",
        "",
        "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration \
         ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
    ),
    ("apiextensions.k8s.io", "", "CustomResourceDefinition"),
    ("apiregistration.k8s.io", "", "APIService"),
    (
        "apps",
        "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
        "",
    ),
    ("autoscaling", "HorizontalPodAutoscaler", ""),
    ("batch", "CronJob Job", ""),
    ("coordination.k8s.io", "Lease", ""),
    ("discovery.k8s.io", "EndpointSlice", ""),
    ("networking.k8s.io", "Ingress NetworkPolicy", "IngressClass"),
    ("node.k8s.io", "", "RuntimeClass"),
    ("policy", "PodDisruptionBudget", "PodSecurityPolicy"),
    (
        "rbac.authorization.k8s.io",
        "Role RoleBinding",
        "ClusterRole ClusterRoleBinding",
    ),
    ("scheduling.k8s.io", "", "PriorityClass"),
    (
        "storage.k8s.io",
        "CSIStorageCapacity",
        "CSIDriver CSINode StorageClass VolumeAttributesClass",
    ),
];

pub(super) fn is_namespaced(group: &str, kind: &str) -> Option<bool> {
    let (_, namespaced, cluster_scoped) = BUILT_IN.iter().find(|row| row.0 == group)?;
    let is_among = |kinds: &str| kinds.split_ascii_whitespace().any(|listed| listed == kind);
    let is_namespaced = is_among(namespaced);
    (is_namespaced || is_among(cluster_scoped)).then_some(is_namespaced)
}

/// Whether Kubernetes reserves a group, so that no CRD can add kinds to it.
pub fn is_built_in_group(group: &str) -> bool {
    !group.contains('.') || BUILT_IN.iter().any(|row| row.0 == group)
}
