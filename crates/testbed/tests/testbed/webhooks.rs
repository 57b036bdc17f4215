use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use testbed::{Identity, Namespace, image, wait_until};

use crate::{config_map, is_ready, pod};

fn service(ns: &Namespace) -> Value {
    ns.apply(json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"name": "server"},
        "spec": {"selector": {"app": "server"}, "ports": [{"port": 443}]},
    }));
    json!({"namespace": ns.name(), "name": "server"})
}

fn start_server(ns: &Namespace) {
    ns.apply(pod("server", image::READY));
    ns.wait_for("pod", "server", is_ready);
}

/// Registers a webhook for new ConfigMaps, and sees it block them until its pod is ready.
fn blocks_until_served(ns: &Namespace, ca_bundle: Option<&str>) {
    ns.apply(json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": ns.name()},
        "webhooks": [{
            "name": "check.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"service": service(ns), "caBundle": ca_bundle},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name()}},
            "rules": [{
                "operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"],
            }],
        }],
    }));
    let path = format!("/api/v1/namespaces/{ns}/configmaps?dryRun=All");
    wait_until("the webhook to block", || {
        ns.request("POST", &path, Some(config_map("a"))).0 == 500
    });

    start_server(ns);
    ns.apply(config_map("a"));
    ns.delete("validatingwebhookconfiguration", ns.name());
}

#[test]
fn a_webhook_whose_authority_a_controller_would_inject_is_served() {
    blocks_until_served(&Namespace::new("injected"), None);
}

#[test]
fn a_webhook_with_the_charts_own_certificate_is_served() {
    let ns = Namespace::new("own-ca");
    let identity = Identity::new(&[&format!("server.{ns}.svc")]);
    ns.apply(json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "tls"},
        "stringData": {"ca.crt": identity.ca_pem, "tls.crt": identity.certificate_pem, "tls.key": identity.key_pem},
    }));
    blocks_until_served(&ns, Some(&BASE64_STANDARD.encode(identity.ca_pem)));
}

#[test]
fn an_aggregated_api_becomes_available() {
    let ns = Namespace::new("aggregated");
    start_server(&ns);
    let group = format!("{ns}.example.com");
    let name = format!("v1.{group}");
    ns.apply(json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": name},
        "spec": {
            "group": group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
            "service": service(&ns), "insecureSkipTLSVerify": true,
        },
    }));
    wait_until("discovery", || {
        ns.request("GET", &format!("/apis/{group}/v1"), None).0 == 200
    });
    ns.delete("apiservice", &name);
}
