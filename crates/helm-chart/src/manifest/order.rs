//! The order in which Helm installs and removes kinds.

const INSTALL_ORDER: &[&str] = &[
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "SecretList",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleList",
    "ClusterRoleBinding",
    "ClusterRoleBindingList",
    "Role",
    "RoleList",
    "RoleBinding",
    "RoleBindingList",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

/// A kind's place in an install. Kinds that Helm does not list share the last.
pub fn install_rank(kind: &str) -> usize {
    INSTALL_ORDER
        .iter()
        .position(|listed| *listed == kind)
        .unwrap_or(INSTALL_ORDER.len())
}

/// A kind's place in an uninstall: the reverse, except that Services go before workloads and unlisted kinds stay last.
pub fn uninstall_rank(kind: &str) -> usize {
    let mut order = INSTALL_ORDER.iter().rev().flat_map(|listed| match *listed {
        "Service" => &[][..],
        "IngressClass" => &["IngressClass", "Service"],
        _ => std::slice::from_ref(listed),
    });
    order
        .position(|listed| *listed == kind)
        .unwrap_or(INSTALL_ORDER.len())
}
