//! The add-ons that connect the cluster to AWS.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::ingress::TLS_POLICY;
use super::service_account;
use crate::resources::cluster_addons::arguments::{Arguments, Exposure};
use crate::resources::cluster_addons::catalogue::Addon;

/// The regions in which EKS keeps its images under the account that the CNI's chart assumes.
/// Others pull from the chart's default, us-west-2.
const REGIONS_OF_THE_USUAL_REGISTRY: [&str; 17] = [
    "ap-northeast-1",
    "ap-northeast-2",
    "ap-northeast-3",
    "ap-south-1",
    "ap-southeast-1",
    "ap-southeast-2",
    "ca-central-1",
    "eu-central-1",
    "eu-north-1",
    "eu-west-1",
    "eu-west-2",
    "eu-west-3",
    "sa-east-1",
    "us-east-1",
    "us-east-2",
    "us-west-1",
    "us-west-2",
];

pub(crate) fn vpc_cni(arguments: &Arguments) -> Value {
    let mut values = json!({
        "env": {"ENABLE_PREFIX_DELEGATION": "true"},
        // The selector of the DaemonSet that EKS installs, so that it can be taken over in place.
        "originalMatchLabels": true,
        "serviceAccount": service_account(arguments, Addon::VpcCni, "aws-node"),
    });
    if arguments
        .selection
        .installed()
        .any(|addon| addon == Addon::Calico)
    {
        // Calico otherwise learns a pod's address from the kubelet, too late for the pod's first connections.
        values["env"]["ANNOTATE_POD_IP"] = json!("true");
    }
    let region = arguments.region();
    if REGIONS_OF_THE_USUAL_REGISTRY.contains(&region) {
        values["image"]["region"] = json!(region);
        values["init"]["image"]["region"] = json!(region);
        values["nodeAgent"]["image"]["region"] = json!(region);
    }
    values
}

pub(crate) fn load_balancer_controller(arguments: &Arguments) -> Value {
    let mut values = json!({
        "clusterName": arguments.cluster_name,
        "region": arguments.region(),
        "serviceAccount": service_account(arguments, Addon::LoadBalancerController, "aws-lb-controller"),
        // Otherwise each upgrade makes a new CA, and the webhook fails until its pods reload.
        "keepTLSSecret": true,
        "defaultSSLPolicy": TLS_POLICY,
    });
    if let Some(vpc) = &arguments.vpc_id {
        values["vpcId"] = json!(vpc);
    }
    values
}

pub(crate) fn cert_manager(arguments: &Arguments) -> Value {
    json!({
        "crds": {"enabled": true},
        "enableCertificateOwnerRef": true,
        "serviceAccount": service_account(arguments, Addon::CertManager, "cert-manager"),
    })
}

pub(crate) fn external_dns(arguments: &Arguments) -> Value {
    let mut values = json!({
        "provider": {"name": "aws"},
        "env": [{"name": "AWS_DEFAULT_REGION", "value": arguments.region()}],
        // It removes only the records that carry this owner.
        "policy": "sync",
        // Its next regular run may come too late to remove the records of a deleted Ingress.
        "triggerLoopOnEvent": true,
        "txtOwnerId": arguments.cluster_name,
        "serviceAccount": service_account(arguments, Addon::ExternalDns, "external-dns"),
    });
    let gateways = Exposure::ALL
        .into_iter()
        .filter_map(|exposure| arguments.selection.gateway(exposure));
    let zones: Option<BTreeSet<_>> = gateways.map(|gateway| gateway.zone).collect();
    if let Some(zones) = zones.filter(|zones| !zones.is_empty()) {
        values["extraArgs"] = zones
            .iter()
            .map(|zone| format!("--zone-id-filter={zone}"))
            .collect();
    }
    values
}

/// Network policies only; addresses and routes stay with the VPC CNI.
pub(crate) fn calico(_: &Arguments) -> Value {
    json!({
        "installation": {
            "kubernetesProvider": "EKS",
            "cni": {"type": "AmazonVPC", "ipam": {"type": "AmazonVPC"}},
            "calicoNetwork": {"bgp": "Disabled", "linuxDataplane": "Iptables"},
            "controlPlaneReplicas": 2,
        },
        "apiServer": {"enabled": false},
        "goldmane": {"enabled": false},
        "whisker": {"enabled": false},
    })
}

pub(crate) fn ebs_csi(arguments: &Arguments) -> Value {
    json!({
        "controller": {
            "replicaCount": 1,
            "region": arguments.region(),
            "serviceAccount": service_account(arguments, Addon::EbsCsi, "ebs-csi-controller-sa"),
        },
        "storageClasses": [{
            "name": "ebs-sc",
            "volumeBindingMode": "WaitForFirstConsumer",
            "reclaimPolicy": "Delete",
            "parameters": {"encrypted": "true"},
        }],
    })
}

/// The provider's chart carries the driver.
pub(crate) fn secrets_store_csi(arguments: &Arguments) -> Value {
    json!({
        "awsRegion": arguments.region(),
        "secrets-store-csi-driver": {"syncSecret": {"enabled": true}},
    })
}

pub(crate) fn cluster_autoscaler(arguments: &Arguments) -> Value {
    let size = json!({"cpu": "200m", "memory": "512Mi"});
    json!({
        "autoDiscovery": {"clusterName": arguments.cluster_name},
        "awsRegion": arguments.region(),
        "extraArgs": {"aws-use-static-instance-list": true},
        "resources": {"requests": size, "limits": size},
        "rbac": {"serviceAccount": service_account(arguments, Addon::ClusterAutoscaler, "cluster-autoscaler")},
    })
}
