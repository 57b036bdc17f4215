//! Container Insights, from AWS's distribution of the OpenTelemetry collector.

use serde_json::{Value, json};

use super::{from_field, log_groups, service_account};
use crate::resources::cluster_addons::arguments::Arguments;
use crate::resources::cluster_addons::catalogue::Addon;

const IMAGE_TAG: &str = "v0.49.0";
/// CloudWatch has this period, but the exporter refuses to start with it.
const UNSUPPORTED_RETENTION: u32 = 1096;
const LEADER_LOCK: &str = "otel-container-insight-clusterleader";

/// What the receiver reads on the node: a volume's name, its path there, and its path in the pod.
const HOST_PATHS: [(&str, &str, &str); 4] = [
    ("rootfs", "/", "/rootfs"),
    (
        "containerd",
        "/run/containerd/containerd.sock",
        "/run/containerd/containerd.sock",
    ),
    ("sys", "/sys", "/sys"),
    ("disks", "/dev/disk", "/dev/disk"),
];

pub(crate) fn collector(arguments: &Arguments) -> Value {
    let receivers = [
        "otlp",
        "otlp-http",
        "jaeger-compact",
        "jaeger-thrift",
        "jaeger-grpc",
        "zipkin",
    ];
    let closed: Value = receivers
        .into_iter()
        .map(|port| (port, json!({"enabled": false})))
        .collect();
    json!({
        "mode": "daemonset",
        "image": {"repository": "public.ecr.aws/aws-observability/aws-otel-collector", "tag": IMAGE_TAG},
        "serviceAccount": service_account(arguments, Addon::Adot, "adot-collector"),
        "clusterRole": {"create": true, "rules": rules()},
        // The instance metadata service answers one hop only.
        "hostNetwork": true,
        "dnsPolicy": "ClusterFirstWithHostNet",
        "ports": closed,
        "tolerations": [{"operator": "Exists"}],
        "securityContext": {"runAsUser": 0, "runAsGroup": 0},
        "resources": {"requests": {"cpu": "100m", "memory": "200Mi"}, "limits": {"memory": "400Mi"}},
        "extraEnvs": [
            from_field("K8S_NODE_NAME", "spec.nodeName"),
            from_field("HOST_NAME", "spec.nodeName"),
            from_field("HOST_IP", "status.hostIP"),
            from_field("K8S_NAMESPACE", "metadata.namespace"),
        ],
        "extraVolumes": HOST_PATHS.map(|(name, path, _)| json!({"name": name, "hostPath": {"path": path}})),
        "extraVolumeMounts": HOST_PATHS.map(|(name, _, path)| json!({"name": name, "mountPath": path, "readOnly": true})),
        "alternateConfig": {
            "extensions": {"health_check": {"endpoint": "${env:MY_POD_IP}:13133"}},
            "receivers": {"awscontainerinsightreceiver": {"cluster_name": arguments.cluster_name}},
            "processors": {"batch": {"timeout": "60s"}},
            "exporters": {"awsemf": exporter(arguments)},
            "service": {
                "extensions": ["health_check"],
                "pipelines": {"metrics": {
                    "receivers": ["awscontainerinsightreceiver"],
                    "processors": ["batch"],
                    "exporters": ["awsemf"],
                }},
            },
        },
    })
}

fn exporter(arguments: &Arguments) -> Value {
    let mut exporter = json!({
        "region": arguments.region(),
        "namespace": "ContainerInsights",
        "log_group_name": format!("{}/performance", log_groups(arguments)),
        "log_stream_name": "{NodeName}",
        "resource_to_telemetry_conversion": {"enabled": true},
        "dimension_rollup_option": "NoDimensionRollup",
        "parse_json_encoded_attr_values": ["Sources", "kubernetes"],
        "metric_declarations": declarations(),
    });
    let days = arguments.selection.metrics.data_retention.0;
    if days != UNSUPPORTED_RETENTION {
        exporter["log_retention"] = json!(days);
    }
    exporter
}

/// The metrics of Container Insights' dashboards, by dimension. CloudWatch charges for each.
fn declarations() -> Vec<Value> {
    let cluster: &[&str] = &["ClusterName"];
    let node: &[&str] = &["NodeName", "InstanceId", "ClusterName"];
    let namespace: &[&str] = &["Namespace", "ClusterName"];
    let service: &[&str] = &["Service", "Namespace", "ClusterName"];
    let pod: &[&str] = &["PodName", "Namespace", "ClusterName"];
    let declare = |dimensions: &[&[&str]], patterns: &[&str]| {
        let selectors: Vec<_> = patterns
            .iter()
            .map(|pattern| format!("^{pattern}$"))
            .collect();
        json!({"dimensions": dimensions, "metric_name_selectors": selectors})
    };
    vec![
        declare(
            &[node, cluster],
            &[
                "node_(cpu|memory|filesystem)_utilization",
                "node_(cpu|memory)_reserved_capacity",
                "node_number_of_running_(pods|containers)",
                "node_network_total_bytes",
            ],
        ),
        declare(
            &[cluster],
            &[
                "node_(cpu_usage_total|cpu_limit|memory_working_set|memory_limit)",
                "cluster_(failed_)?node_count",
            ],
        ),
        declare(
            &[pod, service, namespace, cluster],
            &[
                "pod_(cpu|memory)_utilization(_over_pod_limit)?",
                "pod_network_(rx|tx)_bytes",
            ],
        ),
        declare(&[pod, cluster], &["pod_(cpu|memory)_reserved_capacity"]),
        declare(&[pod], &["pod_number_of_container_restarts"]),
        declare(&[service, cluster], &["service_number_of_running_pods"]),
        declare(&[namespace, cluster], &["namespace_number_of_running_pods"]),
    ]
}

fn rules() -> Vec<Value> {
    let rule = |group: &str, resources: &[&str], verbs: &[&str]| json!({"apiGroups": [group], "resources": resources, "verbs": verbs});
    let hold_lock = |group, resource| {
        let mut rule = rule(group, &[resource], &["get", "update"]);
        rule["resourceNames"] = json!([LEADER_LOCK]);
        rule
    };
    let read = ["get", "list", "watch"];
    vec![
        rule("", &["pods", "nodes", "endpoints"], &read),
        rule("apps", &["replicasets"], &read),
        rule("batch", &["jobs"], &read),
        rule("discovery.k8s.io", &["endpointslices"], &read),
        rule("", &["nodes/proxy", "nodes/stats"], &["get"]),
        rule("", &["configmaps", "events"], &["create"]),
        rule("coordination.k8s.io", &["leases"], &["create"]),
        hold_lock("", "configmaps"),
        hold_lock("coordination.k8s.io", "leases"),
    ]
}
