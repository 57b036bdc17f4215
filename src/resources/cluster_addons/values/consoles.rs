//! The web consoles, which only the admin controller serves.

use serde_json::{Value, json};

use crate::resources::cluster_addons::arguments::{Arguments, Exposure};

pub(crate) fn argocd(arguments: &Arguments) -> Value {
    // TLS ends before the server, at the load balancer or the ingress controller.
    let mut values = json!({"configs": {"params": {"server.insecure": true}}});
    if let Some(admin) = arguments.selection.gateway(Exposure::Admin) {
        values["global"] = json!({"domain": format!("argocd.{}", admin.domain)});
        values["server"] = json!({"ingress": {"enabled": true, "ingressClassName": admin.class}});
    }
    values
}

pub(crate) fn dashboard(arguments: &Arguments) -> Value {
    // Users sign in with their own token; the chart would make Headlamp itself a cluster admin.
    let mut values = json!({"clusterRoleBinding": {"create": false}});
    if let Some(admin) = arguments.selection.gateway(Exposure::Admin) {
        values["ingress"] = json!({
            "enabled": true,
            "ingressClassName": admin.class,
            "hosts": [{
                "host": format!("dashboard.{}", admin.domain),
                "paths": [{"path": "/", "type": "Prefix"}],
            }],
        });
    }
    values
}
