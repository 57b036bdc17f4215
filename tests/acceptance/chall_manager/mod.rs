//! `windlass_chall_manager`. Its images never run here, so the tests judge the objects that reach
//! the cluster: by admission, by RBAC, by evaluating policies, and by running etcd's command line.

mod clusters;
mod etcd;
mod hardening;
mod import;
mod lifecycle;
mod network;

use serde_json::Value;
use testbed::{Access, Workspace};

const ADDRESS: &str = "windlass_chall_manager.ctf";

/// Configures an installation named after the workspace's namespace, which is unique.
fn configure(tf: &Workspace, arguments: &str) {
    tf.write(format!(
        "resource \"windlass_chall_manager\" \"ctf\" {{\nname = var.namespace\n{arguments}\n}}"
    ));
}

/// The namespace that the output `attribute` names.
fn namespace(tf: &Workspace, cluster: &Access, attribute: &str) -> Access {
    cluster.within(tf.attributes(ADDRESS)[attribute].as_str().unwrap())
}

/// The pod template of each workload in a namespace.
fn pod_templates(namespace: &Access) -> Vec<Value> {
    let jobs = namespace
        .list("cronjob")
        .into_iter()
        .map(|job| job["spec"]["jobTemplate"].clone());
    let workloads = ["deployment", "statefulset"]
        .into_iter()
        .flat_map(|kind| namespace.list(kind));
    workloads
        .chain(jobs)
        .map(|workload| workload["spec"]["template"].clone())
        .collect()
}

fn pod_template(namespace: &Access, program: &str) -> Value {
    let is_wanted =
        |template: &Value| template["metadata"]["labels"]["app.kubernetes.io/name"] == program;
    pod_templates(namespace)
        .into_iter()
        .find(is_wanted)
        .unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
