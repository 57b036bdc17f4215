//! The hardened namespaces, whose pods reach DNS and the internet and nothing else.

use anyhow::Result;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::api::networking::v1::NetworkPolicyPeer;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use kube_ops::Object;

use super::labels::{COMPONENT, LabelSet, label_set, selecting};
use super::network::{Allow, policy, port, range, ranges};
use super::strings;
use crate::resources::chall_manager::arguments::ChallManager;

/// RFC 1918, and the shared range of RFC 6598, which clusters use for pods and nodes.
pub(super) const PRIVATE_RANGES: [&str; 4] = [
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "100.64.0.0/10",
];

/// Link-local addresses, where clouds serve instance metadata, and Azure's host agent.
const METADATA_RANGES: [&str; 2] = ["169.254.0.0/16", "168.63.129.16/32"];

/// Clouds give pods and nodes addresses from this range too, so it is not open to instances.
const GLOBAL_IPV6: &str = "2000::/3";

/// Where node-local DNS caches listen by convention.
const NODE_DNS_CACHE: &str = "169.254.20.10/32";

impl ChallManager {
    /// In a namespace that the user supplied, the policies leave others' pods alone.
    pub(super) fn service_isolation(&self) -> Result<Vec<Object>> {
        let metadata = |name: &str| self.metadata(self.named(name));
        if self.namespace.get().is_some() {
            return isolation(&selecting(self.common_labels()), &[GLOBAL_IPV6], metadata);
        }
        let mut objects = isolation(&LabelSelector::default(), &[GLOBAL_IPV6], metadata)?;
        objects.push(hardened(self.service_namespace(), self.common_labels())?);
        Ok(objects)
    }

    /// What goes to the cluster where instances run.
    pub(crate) fn target_objects(&self) -> Result<Vec<Object>> {
        let metadata = |name: &str| self.target_metadata(name.into());
        let mut objects = isolation(&LabelSelector::default(), &[], metadata)?;
        if !self.target_egress_cidrs.is_empty() {
            let allowed = Allow::To(ranges(&self.target_egress_cidrs), Vec::new());
            objects.push(policy(
                metadata("egress"),
                LabelSelector::default(),
                allowed,
            )?);
        }
        let mut labels = self.common_labels();
        labels.insert(COMPONENT.into(), "target".into());
        objects.push(hardened(self.target_namespace(), labels)?);
        Ok(objects)
    }
}

fn hardened(name: String, mut labels: LabelSet) -> Result<Object> {
    labels.extend(label_set([
        ("pod-security.kubernetes.io/enforce", "baseline"),
        ("pod-security.kubernetes.io/enforce-version", "latest"),
        ("pod-security.kubernetes.io/warn", "baseline"),
        ("pod-security.kubernetes.io/warn-version", "latest"),
    ]));
    let metadata = ObjectMeta {
        name: Some(name),
        labels: Some(labels),
        ..ObjectMeta::default()
    };
    Ok(Object::from_typed(&Namespace {
        metadata,
        ..Namespace::default()
    })?)
}

fn isolation(
    pods: &LabelSelector,
    ipv6: &[&str],
    metadata: impl Fn(&str) -> ObjectMeta,
) -> Result<Vec<Object>> {
    let policies = [
        ("deny-all", Allow::Nothing),
        ("dns", dns()),
        ("internet", internet(ipv6)),
    ];
    policies
        .into_iter()
        .map(|(name, allow)| policy(metadata(name), pods.clone(), allow))
        .collect()
}

fn dns() -> Allow {
    let cluster_dns = NetworkPolicyPeer {
        namespace_selector: Some(selecting(label_set([(
            "kubernetes.io/metadata.name",
            "kube-system",
        )]))),
        pod_selector: Some(selecting(label_set([("k8s-app", "kube-dns")]))),
        ip_block: None,
    };
    Allow::To(
        vec![cluster_dns, range(NODE_DNS_CACHE, Vec::new())],
        vec![port("UDP", 53), port("TCP", 53)],
    )
}

fn internet(ipv6: &[&str]) -> Allow {
    let internal = [strings(PRIVATE_RANGES), strings(METADATA_RANGES)].concat();
    let peers = [vec![range("0.0.0.0/0", internal)], ranges(ipv6)].concat();
    Allow::To(peers, Vec::new())
}
