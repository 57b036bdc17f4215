//! The simulated node. It runs no container, and reports what a kubelet, a scheduler, a storage
//! provisioner and a cloud's load balancers would.

mod container;
mod egress;
pub mod image;
mod pod_status;
mod pods;
mod stand_in;

use std::path::Path;

use reqwest::Method;
use serde_json::json;

use crate::api::{Api, core_path, items};
use crate::background::{Task, spawn};
use crate::network::Authority;
use crate::{Access, storage};

pub(crate) const NAME: &str = "simulated";
const ADDRESS: &str = "127.95.0.1";
const KUBELET_PORT: u16 = 10250;

pub(crate) struct Node {
    _tasks: [Task; 4],
}

impl Node {
    pub(crate) fn start(cluster: &Access, authority: Authority, egress_socket: &Path) -> Self {
        register(cluster);
        let api = || cluster.api.clone();
        Self {
            _tasks: [
                spawn(pods::run(api())),
                storage::provision(
                    cluster,
                    |uid| json!({"csi": {"driver": "simulated.testbed.local", "volumeHandle": uid}}),
                ),
                spawn(address_load_balancers(api())),
                egress::serve(api(), authority, egress_socket),
            ],
        }
    }
}

fn register(cluster: &Access) {
    let labels = json!({
        "kubernetes.io/hostname": NAME,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
    });
    cluster.apply(json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": NAME, "labels": labels},
    }));
    // Admission taints every new node as not ready.
    cluster.patch("node", NAME, json!({"spec": {"taints": null}}));
    let capacity = json!({"cpu": "1000", "memory": "4Ti", "pods": "10000"});
    let status = json!({
        "capacity": capacity,
        "allocatable": capacity,
        "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
        "addresses": [{"type": "InternalIP", "address": ADDRESS}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": KUBELET_PORT}},
    });
    cluster.patch_status("node", NAME, status);
}

async fn address_load_balancers(api: Api) {
    api.follow(
        "/api/v1/services?fieldSelector=spec.type=LoadBalancer",
        |service, gone| {
            // A Service that names a class is for another controller.
            if gone
                || service["spec"]["loadBalancerClass"].is_string()
                || !items(&service["status"]["loadBalancer"]["ingress"]).is_empty()
            {
                return;
            }
            // This range is reserved for documentation.
            let ingress = json!([{"ip": format!("203.0.113.{}", rand::random_range(1..255))}]);
            let change = json!({"status": {"loadBalancer": {"ingress": ingress}}});
            let (api, path) = (api.clone(), core_path("services", &service) + "/status");
            tokio::spawn(async move { api.send(Method::PATCH, &path, Some(&change)).await });
        },
    )
    .await;
}
