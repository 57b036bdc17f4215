//! What is recreated, what is refused, and what becomes of a StatefulSet's claims.

use kube_ops::Wait;
use serde_json::json;

use crate::fixture::{Fixture, bound_claim, claim, workload};

fn database(templates: &[(&str, &str)], class: &str) -> String {
    let template = |(name, size): &(&str, &str)| {
        format!(
            "{{metadata: {{name: {name}}}, spec: {{storageClassName: {class}, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}}}"
        )
    };
    let templates: Vec<_> = templates.iter().map(template).collect();
    workload(
        "StatefulSet",
        &format!(
            "replicas: 2, volumeClaimTemplates: [{}],",
            templates.join(", ")
        ),
        "image: app",
    )
}

async fn roll_out(it: &mut Fixture, document: &str) {
    let outcome = it.attempt(&[document]).await;
    outcome.result().unwrap();
    kube_ops::wait(&it.session, &outcome, &Wait::default())
        .await
        .unwrap();
}

#[tokio::test]
async fn claims_follow_their_templates_or_the_change_is_refused() {
    let mut it = Fixture::new("templates");
    let size = |it: &Fixture, name| {
        it.ns.get("pvc", name)["spec"]["resources"]["requests"]["storage"].clone()
    };
    roll_out(&mut it, &database(&[("data", "1Gi")], "standard")).await;
    let pod = it.ns.get("pod", "web-0")["metadata"]["uid"].clone();
    bound_claim(&it, "data-web-0");
    bound_claim(&it, "data-web-1");
    it.ns.patch(
        "pvc",
        "data-web-1",
        json!({"spec": {"resources": {"requests": {"storage": "9Gi"}}}}),
    );

    roll_out(&mut it, &database(&[("data", "5Gi")], "standard")).await;
    assert_eq!(
        [size(&it, "data-web-0"), size(&it, "data-web-1")],
        ["5Gi", "9Gi"]
    );
    assert_eq!(it.ns.get("pod", "web-0")["metadata"]["uid"], pod);
    it.assert_no_drift().await;

    it.rules.shrunk = it.set.index().iter().map(|(set, _)| set.key()).collect();
    for (templates, class) in [
        ([("store", "5Gi")], "standard"),
        ([("data", "2Gi")], "standard"),
        ([("data", "5Gi")], "other"),
    ] {
        let document = database(&templates, class);
        assert_eq!(it.dry_run(&[&document]).await.blocked.len(), 1);
        assert!(it.refusal(&[&document]).await.contains("data-web-1"));
    }

    roll_out(
        &mut it,
        &database(&[("data", "5Gi"), ("logs", "1Gi")], "standard"),
    )
    .await;
    for pod in ["web-0", "web-1"] {
        let claim = format!("logs-{pod}");
        it.ns.wait_for("pod", pod, |pod| {
            pod["spec"]["volumes"].to_string().contains(&claim)
        });
    }

    it.rules.allow_recreate = vec!["StatefulSet/web".into()];
    it.apply(&[&database(&[("logs", "1Gi")], "standard")]).await;
    assert!(it.ns.exists("pvc", "data-web-0"));
}

#[tokio::test]
async fn a_class_that_cannot_expand_refuses_before_any_write() {
    let mut it = Fixture::new("fixed");
    let class = it.ns.name().to_owned();
    it.ns.apply(json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": class}, "provisioner": "testbed.local/simulated"}));
    roll_out(&mut it, &database(&[("data", "1Gi")], &class)).await;
    let uid = it.ns.get("statefulset", "web")["metadata"]["uid"].clone();
    assert!(
        it.refusal(&[&database(&[("data", "5Gi")], &class)])
            .await
            .contains("cannot be expanded")
    );
    assert_eq!(it.ns.get("statefulset", "web")["metadata"]["uid"], uid);
}

#[tokio::test]
async fn a_claim_grown_by_hand_keeps_its_size() {
    let mut it = Fixture::new("grown");
    let data = claim("ReadWriteOnce", "1Gi");
    it.apply(&[&data]).await;
    bound_claim(&it, "data");
    it.ns.patch(
        "pvc",
        "data",
        json!({"spec": {"resources": {"requests": {"storage": "5Gi"}}}}),
    );
    it.assert_no_drift().await;
    it.apply(&[&data.replace("name: data", "name: data, labels: {a: b}")])
        .await;
    it.apply(&[&claim("ReadWriteOnce", "7Gi")]).await;
    assert_eq!(
        it.ns.get("pvc", "data")["spec"]["resources"]["requests"]["storage"],
        "7Gi"
    );
}

#[tokio::test]
async fn a_policy_that_says_immutable_deletes_nothing() {
    let mut it = Fixture::new("policy");
    let map = |team: &str| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, labels: {{team: {team}}}}}}}"
        )
    };
    it.apply(&[&map("a")]).await;
    it.ns.apply_yaml(&"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: NS}, spec: {\
        matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]}, \
        validations: [{expression: 'object.metadata.labels == oldObject.metadata.labels', message: 'team: field is immutable'}]}}\n---\n\
        {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: NS}, spec: {policyName: NS, \
        validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}}}}".replace("NS", it.ns.name()));
    // The server takes a moment to learn of a policy.
    while it.dry_run(&[&map("b")]).await.refusals.is_empty() {}
    assert!(
        it.refusal(&[&map("b")])
            .await
            .contains("field is immutable")
    );
    assert_eq!(
        it.ns.get("configmap", "a")["metadata"]["labels"]["team"],
        "a"
    );
}

#[tokio::test]
async fn a_secret_is_recreated_only_if_no_generated_or_filled_in_value_is_lost() {
    let mut it = Fixture::new("keys");
    let secret = |kind: &str, value: &str| {
        format!(
            "{{apiVersion: v1, kind: Secret, type: {kind}, metadata: {{name: s}}, stringData: {{key: {value}}}}}"
        )
    };
    it.apply(&[&secret("a/a", "one")]).await;
    assert_eq!(it.apply(&[&secret("a/b", "two")]).await, ["Recreated s"]);
    it.rules.has_generated_values = true;
    assert!(
        it.refusal(&[&secret("a/c", "three")])
            .await
            .contains("allow_recreate")
    );
    assert_eq!(it.apply(&[&secret("a/c", "two")]).await, ["Recreated s"]);
    it.rules.has_generated_values = false;
    it.ns
        .patch("secret", "s", json!({"stringData": {"filled": "in"}}));
    assert!(
        it.refusal(&[&secret("a/d", "two")])
            .await
            .contains("allow_recreate")
    );
}

#[tokio::test]
async fn a_service_that_is_no_longer_headless_gets_an_address() {
    let mut it = Fixture::new("headless");
    let service = |spec: &str| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: s}}, spec: {{{spec} ports: [{{port: 80}}]}}}}"
        )
    };
    it.apply(&[&service("clusterIP: None,")]).await;
    assert_eq!(it.dry_run(&[&service("")]).await.recreated.len(), 1);
    assert_eq!(it.apply(&[&service("")]).await, ["Recreated s"]);
    assert_ne!(it.ns.get("service", "s")["spec"]["clusterIP"], "None");
}
