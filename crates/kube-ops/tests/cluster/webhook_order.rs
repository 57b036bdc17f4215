//! A set whose webhook intercepts its own pods.

use serde_json::json;

use crate::fixture::Fixture;

const SERVER: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, \
    template: {metadata: {labels: {app: web}}, spec: {serviceAccountName: late, containers: [{name: app, image: app}]}}}}";
const SERVICE: &str = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 443}]}}";
const WEBHOOK: &str = "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: NS}, \
    webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], \
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}, clientConfig: {service: {namespace: NS, name: web}}, \
    rules: [{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}]}";

#[tokio::test]
async fn the_servers_pod_exists_before_its_webhook_does() {
    let mut it = Fixture::new("gate");
    // The missing account stands in for a controller that is slow to make the pod.
    let ns = it.ns.within(it.ns.name());
    let account = std::thread::spawn(move || {
        ns.wait_for("deployment", "web", |web| {
            web["status"].to_string().contains("FailedCreate")
        });
        let is_registered = ns.exists("mutatingwebhookconfiguration", ns.namespace_name());
        ns.apply(
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "late"}}),
        );
        is_registered
    });
    it.apply(&[WEBHOOK, SERVER, SERVICE]).await;
    assert!(!account.join().unwrap());
    assert_eq!(it.ns.names("pod").len(), 1);
    it.remove().await.unwrap();
}
