//! A set whose webhook intercepts its own pods.

use std::time::Duration;

use kube_ops::Wait;
use serde_json::json;
use testbed::image;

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

fn server(kind: &str, image: &str) -> String {
    crate::fixture::workload(kind, "", &format!("image: '{image}'"))
}

fn is_exempting(it: &Fixture) -> bool {
    it.ns.get("mutatingwebhookconfiguration", it.ns.name())["webhooks"][0]["matchConditions"]
        .is_array()
}

async fn assert_is_mended(label: &str, kind: &str) {
    let mut it = Fixture::new(label);
    let outcome = it
        .attempt(&[WEBHOOK, &server(kind, image::UNPULLABLE), SERVICE])
        .await;
    kube_ops::wait(&it.session, &outcome, &Wait::default())
        .await
        .unwrap_err();
    let only_pod = it.ns.list("pod").remove(0)["metadata"]["uid"].clone();
    kube_ops::wait(
        &it.session.with_timeout(Duration::from_secs(3)),
        &outcome,
        &Wait::default(),
    )
    .await
    .unwrap_err();
    assert_eq!(it.ns.list("pod")[0]["metadata"]["uid"], only_pod);

    let outcome = it
        .attempt(&[WEBHOOK, &server(kind, image::READY), SERVICE])
        .await;
    outcome.result().unwrap();
    assert!(!is_exempting(&it));
    kube_ops::wait(&it.session, &outcome, &Wait::default())
        .await
        .unwrap();
    it.assert_no_drift().await;
    it.remove().await.unwrap();
}

#[tokio::test]
async fn a_deployment_keeps_its_only_pod_and_its_correction_gets_past_the_webhook() {
    assert_is_mended("locked-deployment", "Deployment").await;
}

#[tokio::test]
async fn a_stateful_set_keeps_its_only_pod_and_its_correction_gets_past_the_webhook() {
    assert_is_mended("locked-set", "StatefulSet").await;
}

#[tokio::test]
async fn an_exemption_ends_with_a_hook_and_with_an_apply_that_fails() {
    let mut it = Fixture::new("exemption");
    let down = server("Deployment", image::NEVER_READY);
    it.apply(&[WEBHOOK, &down, SERVICE]).await;
    assert!(
        kube_ops::past_own_webhooks(&it.session, &it.set, &it.inventory, &it.rules, async {
            is_exempting(&it)
        })
        .await
    );
    assert!(!is_exempting(&it));

    it.refusal(&[WEBHOOK, &down, &SERVICE.replace("443", "-1")])
        .await;
    assert!(!is_exempting(&it));
    it.remove().await.unwrap();
}
