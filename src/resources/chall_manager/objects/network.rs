//! NetworkPolicies, and those that open the paths which an installation needs.

use anyhow::Result;
use k8s_openapi::api::networking::v1::{
    IPBlock, NetworkPolicy, NetworkPolicyEgressRule, NetworkPolicyIngressRule, NetworkPolicyPeer,
    NetworkPolicyPort, NetworkPolicySpec,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube_ops::Object;

use super::labels::{Program, selecting};
use super::pod::if_any;
use super::{API_PORT, etcd, strings};
use crate::resources::chall_manager::arguments::ChallManager;

pub(crate) const EVERY_ADDRESS: [&str; 2] = ["0.0.0.0/0", "::/0"];

/// What one policy allows. No peers means any peer, and no ports any port.
pub(super) enum Allow {
    Nothing,
    From(Vec<NetworkPolicyPeer>, Vec<NetworkPolicyPort>),
    To(Vec<NetworkPolicyPeer>, Vec<NetworkPolicyPort>),
}

pub(super) fn policy(metadata: ObjectMeta, pods: LabelSelector, allow: Allow) -> Result<Object> {
    let spec = match allow {
        Allow::Nothing => NetworkPolicySpec {
            policy_types: Some(strings(["Ingress", "Egress"])),
            ..NetworkPolicySpec::default()
        },
        Allow::From(peers, ports) => NetworkPolicySpec {
            policy_types: Some(strings(["Ingress"])),
            ingress: Some(vec![NetworkPolicyIngressRule {
                from: if_any(peers),
                ports: if_any(ports),
            }]),
            ..NetworkPolicySpec::default()
        },
        Allow::To(peers, ports) => NetworkPolicySpec {
            policy_types: Some(strings(["Egress"])),
            egress: Some(vec![NetworkPolicyEgressRule {
                to: if_any(peers),
                ports: if_any(ports),
            }]),
            ..NetworkPolicySpec::default()
        },
    };
    let spec = Some(NetworkPolicySpec {
        pod_selector: Some(pods),
        ..spec
    });
    Ok(Object::from_typed(&NetworkPolicy { metadata, spec })?)
}

pub(super) fn port(protocol: &str, number: u16) -> NetworkPolicyPort {
    NetworkPolicyPort {
        protocol: Some(protocol.into()),
        port: Some(IntOrString::Int(number.into())),
        end_port: None,
    }
}

pub(super) fn range(cidr: &str, except: Vec<String>) -> NetworkPolicyPeer {
    let block = IPBlock {
        cidr: cidr.into(),
        except: if_any(except),
    };
    NetworkPolicyPeer {
        ip_block: Some(block),
        ..NetworkPolicyPeer::default()
    }
}

pub(super) fn ranges(cidrs: &[impl ToString]) -> Vec<NetworkPolicyPeer> {
    cidrs
        .iter()
        .map(|cidr| range(&cidr.to_string(), Vec::new()))
        .collect()
}

impl ChallManager {
    pub(super) fn connections(&self) -> Result<Vec<Object>> {
        let mut policies = self.connect(Program::Janitor, Program::Service, API_PORT)?;
        if self.etcd_members().is_some() {
            policies.extend(self.connect(Program::Service, Program::Etcd, etcd::CLIENT_PORT)?);
            policies.extend(self.connect(Program::Etcd, Program::Etcd, etcd::PEER_PORT)?);
        }
        if self.expose {
            let sources = if self.expose_cidrs.is_empty() {
                ranges(&EVERY_ADDRESS)
            } else {
                ranges(&self.expose_cidrs)
            };
            policies.push(
                self.service_policy("exposed", Allow::From(sources, vec![port("TCP", API_PORT)]))?,
            );
        }
        if !self.egress_cidrs.is_empty() {
            policies.push(
                self.service_policy("egress", Allow::To(ranges(&self.egress_cidrs), Vec::new()))?,
            );
        }
        if let Some(otel) = &self.otel {
            let collector = Allow::To(Vec::new(), vec![port("TCP", otel.endpoint.port())]);
            policies.push(policy(
                self.metadata(self.named("all-to-otel")),
                selecting(self.common_labels()),
                collector,
            )?);
        }
        Ok(policies)
    }

    pub(super) fn service_policy(&self, name: &str, allow: Allow) -> Result<Object> {
        policy(
            self.metadata(self.named(name)),
            selecting(self.pod_labels()),
            allow,
        )
    }

    /// Both ends of a connection are isolated, so each needs a policy.
    fn connect(&self, client: Program, server: Program, number: u16) -> Result<Vec<Object>> {
        let pods = |program| selecting(self.labels(program));
        let peer = |program| {
            vec![NetworkPolicyPeer {
                pod_selector: Some(pods(program)),
                ..NetworkPolicyPeer::default()
            }]
        };
        let ports = || vec![port("TCP", number)];
        let (from, to) = (client.short_name(), server.short_name());
        let metadata = |name: String| self.metadata(self.named(&name));
        Ok(vec![
            policy(
                metadata(format!("{from}-to-{to}")),
                pods(client),
                Allow::To(peer(server), ports()),
            )?,
            policy(
                metadata(format!("{to}-from-{from}")),
                pods(server),
                Allow::From(peer(client), ports()),
            )?,
        ])
    }
}
