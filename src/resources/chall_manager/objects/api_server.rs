//! The service's way to the API server, which no one kind of policy describes on every network.

use anyhow::{Context, Result};
use kube_ops::Object;
use protocol::At;
use serde_json::json;

use super::namespaces::PRIVATE_RANGES;
use super::network::{Allow, port, ranges};
use crate::resources::chall_manager::arguments::{ApiServerPolicy, ChallManager};

pub(crate) const CILIUM_VERSION: &str = "cilium.io/v2";
pub(crate) const CILIUM_KIND: &str = "CiliumNetworkPolicy";

pub(crate) const USUAL_PORTS: [u16; 3] = [443, 6443, 8443];
const PRIVATE_IPV6: &str = "fc00::/7";

impl ChallManager {
    pub(crate) fn depends_on_cilium(&self) -> bool {
        self.api_server_policy == ApiServerPolicy::Auto && self.cm_to_api_server_template.is_empty()
    }

    pub(super) fn api_server_access(&self, has_cilium: bool) -> Result<Vec<Object>> {
        let template = &self.cm_to_api_server_template;
        if !template.is_empty() {
            let in_service_namespace = |object: Object| {
                let mut value = object.into_value();
                if value["metadata"]["namespace"].is_null() {
                    value["metadata"]["namespace"] = self.service_namespace().into();
                }
                Ok(Object::new(value)?)
            };
            return render_template(template, self)?
                .into_iter()
                .map(in_service_namespace)
                .collect();
        }
        Ok(match (self.api_server_policy, has_cilium) {
            (ApiServerPolicy::None, _) => Vec::new(),
            (ApiServerPolicy::Cilium, _) | (ApiServerPolicy::Auto, true) => {
                vec![self.cilium_policy()?]
            }
            (ApiServerPolicy::NetworkPolicy | ApiServerPolicy::Auto, _) => {
                vec![self.address_policy()?]
            }
        })
    }

    /// Cilium's address ranges never match a node, but it knows the API server by name.
    fn cilium_policy(&self) -> Result<Object> {
        Ok(Object::new(json!({
            "apiVersion": CILIUM_VERSION,
            "kind": CILIUM_KIND,
            "metadata": self.metadata(self.named("api-server")),
            "spec": {
                "endpointSelector": { "matchLabels": self.pod_labels() },
                "egress": [{ "toEntities": ["kube-apiserver"] }],
            },
        }))?)
    }

    /// Managed control planes change their addresses, so those of the moment would not do.
    fn address_policy(&self) -> Result<Object> {
        let addresses = if self.api_server_cidrs.is_empty() {
            ranges(&usual_addresses())
        } else {
            ranges(&self.api_server_cidrs)
        };
        let ports = if self.api_server_ports.is_empty() {
            &USUAL_PORTS[..]
        } else {
            &self.api_server_ports
        };
        let ports = ports.iter().map(|number| port("TCP", *number)).collect();
        self.service_policy("api-server", Allow::To(addresses, ports))
    }
}

pub(crate) fn usual_addresses() -> Vec<&'static str> {
    [&PRIVATE_RANGES[..], &[PRIVATE_IPV6]].concat()
}

pub(crate) fn render_template(template: &str, installation: &ChallManager) -> Result<Vec<Object>> {
    let data = json!({ "Stack": installation.name, "Namespace": installation.service_namespace(), "PodLabels": installation.pod_labels() });
    go_template::render("cm_to_api_server_template", template, &data)
        .context("The template cannot be rendered")
        .and_then(|yaml| {
            kube_ops::parse_objects(&yaml).context("The template does not yield Kubernetes objects")
        })
        .at(ChallManager::CM_TO_API_SERVER_TEMPLATE)
}
