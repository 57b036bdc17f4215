//! What is drift, what is not, and what an apply leaves to others.

use kube_ops::IgnoredField;
use serde_json::json;

use crate::fixture::{Fixture, config_map, job, workload};

const CONTAINER: &str = "image: 'app:1', args: [a, b], stdin: false, env: [{name: A, value: ''}, {name: B, value: '1'}], \
                         ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}], volumeMounts: [], \
                         resources: {limits: {cpu: 1000m, memory: 1024Mi}, requests: {cpu: 0.5}}, securityContext: {}, command: null";
const SECRET: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {a: one, filled: ''}}";
const SERVICE: &str = "{apiVersion: v1, kind: Service, metadata: {name: web, labels: null}, \
                       spec: {clusterIP: '', ports: [{port: 80, nodePort: null}]}}";
const POLICY: &str = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p}, \
                      spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}}";

fn ignoring(paths: &[&str]) -> Vec<IgnoredField> {
    paths
        .iter()
        .map(|path| IgnoredField {
            kind: None,
            name: None,
            path: path.parse().unwrap(),
        })
        .collect()
}

#[tokio::test]
async fn spellings_defaults_and_additions_are_not_drift() {
    let mut it = Fixture::new("clean");
    it.apply(&[
        &workload("Deployment", "", CONTAINER),
        SECRET,
        SERVICE,
        POLICY,
    ])
    .await;
    it.ns.kubectl(&["set", "env", "deployment/web", "EXTRA=1"]);
    it.ns.kubectl(&["rollout", "restart", "deployment/web"]);
    it.ns.patch(
        "secret",
        "key",
        json!({"stringData": {"filled": "by a controller", "more": "1"}}),
    );
    it.assert_no_drift().await;

    it.apply(&[&SECRET.replace("a: one", "b: two")]).await;
    let data = it.ns.get("secret", "key")["data"].clone();
    assert_eq!(
        data,
        json!({"b": "dHdv", "filled": "YnkgYSBjb250cm9sbGVy", "more": "MQ=="})
    );
}

#[tokio::test]
async fn what_admission_rewrites_is_not_drift() {
    let mut it = Fixture::new("admitted");
    it.apply(&["{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {tolerations: [{key: a, operator: Exists}], \
                containers: [{name: app, image: app}]}}"]).await;
    assert!(
        it.ns.get("pod", "p")["spec"]["tolerations"]
            .as_array()
            .unwrap()
            .len()
            > 1
    );
    it.assert_no_drift().await;
}

#[tokio::test]
async fn edits_are_named_by_path_and_repaired() {
    let mut it = Fixture::new("edit");
    let (web, map) = (
        workload("Deployment", "replicas: 1,", CONTAINER),
        config_map("a", "v: '1.10', e: ''"),
    );
    let all = [web.as_str(), &map, SECRET, SERVICE, POLICY];
    it.apply(&all).await;
    it.ns
        .kubectl(&["set", "image", "deployment/web", "app=app:2"]);
    it.ns
        .kubectl(&["set", "env", "deployment/web", "A=x", "B-"]);
    it.ns.kubectl(&["scale", "deployment/web", "--replicas=2"]);
    it.ns
        .patch("configmap", "a", json!({"data": {"v": "1.1", "e": null}}));
    it.ns
        .patch("secret", "key", json!({"stringData": {"a": "two"}}));
    it.ns.patch(
        "networkpolicy",
        "p",
        json!({"spec": {"podSelector": {"matchLabels": {"no": "one"}}}}),
    );
    it.ns.delete("service", "web");
    let expected = [
        "Deployment web: spec.replicas",
        "Deployment web: spec.template.spec.containers[name=app].env[name=A].value",
        "Deployment web: spec.template.spec.containers[name=app].env[name=B]",
        "Deployment web: spec.template.spec.containers[name=app].image",
        "NetworkPolicy p: spec.podSelector.matchLabels",
        "ConfigMap a: data.e",
        "ConfigMap a: data.v",
        "Secret key: data.a",
        "Service web: missing",
    ];
    assert_eq!(it.drift().await, expected);
    assert_eq!(it.drift().await, expected);
    it.apply(&all).await;
    it.assert_no_drift().await;
    assert_eq!(
        it.ns.get("networkpolicy", "p")["spec"]["podSelector"],
        json!({})
    );
}

#[tokio::test]
async fn a_field_that_was_changed_back_is_still_watched() {
    let mut it = Fixture::new("back");
    it.apply(&[&config_map("a", "x: one")]).await;
    for (value, drifted) in [("two", 1), ("one", 0), ("three", 1)] {
        it.ns.patch("configmap", "a", json!({"data": {"x": value}}));
        assert_eq!(it.drift().await.len(), drifted);
    }
}

#[tokio::test]
async fn an_empty_list_that_someone_fills_is_emptied() {
    let mut it = Fixture::new("subjects");
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, subjects: [], \
                   roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}";
    it.apply(&[binding]).await;
    it.assert_no_drift().await;
    it.ns.patch(
        "rolebinding",
        "b",
        json!({"subjects": [{"kind": "User", "name": "eve"}]}),
    );
    assert_eq!(it.drift().await, ["RoleBinding b: subjects"]);
    it.apply(&[binding]).await;
    assert!(it.ns.get("rolebinding", "b")["subjects"].is_null());
}

#[tokio::test]
async fn ignored_fields_keep_their_live_values() {
    let mut it = Fixture::new("ignore");
    it.rules.ignore_fields = ignoring(&[
        "data.theirs",
        "data.ours",
        "spec.template.spec.containers[*].image",
        "spec.template.spec.containers[name=app].args[1]",
    ]);
    it.apply(&[
        &config_map("a", "theirs: '1', ours: '1', x: '1'"),
        &workload("Deployment", "", "image: 'app:1', args: [a, b]"),
    ])
    .await;
    it.ns
        .patch("configmap", "a", json!({"data": {"theirs": "live"}}));
    it.ns.kubectl(&["patch", "deployment/web", "-p", r#"{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"live","args":["a","live"]}]}}}}"#]);
    it.assert_no_drift().await;

    it.apply(&[
        &config_map("a", "theirs: '2', x: '2'"),
        &workload("Deployment", "", "image: 'app:2', args: [c, d]"),
    ])
    .await;
    assert_eq!(
        it.ns.get("configmap", "a")["data"],
        json!({"theirs": "live", "ours": "1", "x": "2"})
    );
    let container =
        it.ns.get("deployment", "web")["spec"]["template"]["spec"]["containers"][0].clone();
    assert_eq!(
        (&container["image"], &container["args"]),
        (&json!("live"), &json!(["c", "live"]))
    );

    it.rules.ignore_fields.clear();
    assert!(
        it.drift()
            .await
            .contains(&"ConfigMap a: data.theirs".to_owned())
    );
}

#[tokio::test]
async fn replicas_are_the_autoscalers_while_it_exists() {
    let mut it = Fixture::new("scaled");
    let replicas = |it: &Fixture| it.ns.get("deployment", "web")["spec"]["replicas"].clone();
    it.apply(&[&workload("Deployment", "replicas: 2,", "image: 'app:1'")])
        .await;
    it.ns
        .kubectl(&["autoscale", "deployment/web", "--min=1", "--max=5"]);
    it.apply(&[&workload("Deployment", "", "image: 'app:1'")])
        .await;
    assert_eq!(replicas(&it), 2);

    it.ns.kubectl(&["scale", "deployment/web", "--replicas=3"]);
    it.apply(&[&workload("Deployment", "replicas: 1,", "image: 'app:2'")])
        .await;
    assert_eq!(replicas(&it), 3);
    it.assert_no_drift().await;
    it.ns.delete("hpa", "web");
    assert_eq!(it.drift().await, ["Deployment web: spec.replicas"]);
}

#[tokio::test]
async fn a_patch_and_an_injected_bundle_are_not_fought() {
    let mut it = Fixture::new("held");
    let hook = |timeout: u8| {
        format!(
            "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {{name: NS}}, webhooks: \
             [{{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: {timeout}, \
             namespaceSelector: {{matchLabels: {{a: b}}}}, \
             clientConfig: {{caBundle: Cg==, url: 'https://127.0.0.1:1'}}}}]}}"
        )
    };
    it.apply(&[&config_map("a", "held: '1', x: '1'"), &hook(1)])
        .await;
    it.ns.apply_as("windlass-patch-1", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"held": "patched"}}));
    let narrowing = r#"{"webhooks":[{"name":"a.example.com","namespaceSelector":{"matchExpressions":[{"key":"control-plane","operator":"DoesNotExist"}]}}]}"#;
    it.ns.kubectl(&[
        "patch",
        "validatingwebhookconfiguration",
        it.ns.name(),
        "--field-manager=admissionsenforcer",
        "-p",
        narrowing,
    ]);
    let injection = r#"{"webhooks":[{"name":"a.example.com","clientConfig":{"caBundle":"Y2E="}}]}"#;
    it.ns.kubectl(&[
        "patch",
        "validatingwebhookconfiguration",
        it.ns.name(),
        "-p",
        injection,
    ]);
    it.assert_no_drift().await;

    it.apply(&[&config_map("a", "held: '2', x: '2'"), &hook(2)])
        .await;
    assert_eq!(
        it.ns.get("configmap", "a")["data"],
        json!({"held": "patched", "x": "2"})
    );
    let live = it.ns.get("validatingwebhookconfiguration", it.ns.name())["webhooks"][0].clone();
    assert_eq!(
        (&live["timeoutSeconds"], &live["clientConfig"]["caBundle"]),
        (&json!(2), &json!("Y2E="))
    );
    it.remove().await.unwrap();
}

#[tokio::test]
async fn an_expired_job_is_neither_drift_nor_run_again() {
    let mut it = Fixture::new("expired");
    let task = job("app", "ttlSecondsAfterFinished: 0,");
    it.apply(&[&task]).await;
    it.ns.wait_until_gone("job", "task");
    assert_eq!(it.drift().await, [""; 0]);
    assert_eq!(it.apply(&[&task]).await, ["Unchanged task"]);
    assert_eq!(
        it.apply(&[&job("other", "ttlSecondsAfterFinished: 0,")])
            .await,
        ["Created task"]
    );
}

#[tokio::test]
async fn confidential_objects_leave_no_digest() {
    let mut it = Fixture::new("confidential");
    it.rules.confidential = true;
    it.apply(&[SECRET]).await;
    it.drift().await;
    let stored = serde_json::to_string(&it.inventory).unwrap();
    assert!(
        !stored.contains("digest") && !stored.contains("stamp"),
        "{stored}"
    );
}

#[tokio::test]
async fn an_alternative_that_we_do_not_hold_gives_way() {
    let mut it = Fixture::new("one-of");
    let container = "image: app, env: [{name: A, value: ours}]";
    it.apply(&[&workload("Deployment", "", container)]).await;
    let by_hand = json!([{"op": "replace", "path": "/spec/template/spec/containers/0/env/0",
        "value": {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}}]);
    it.ns.kubectl(&[
        "patch",
        "deployment/web",
        "--type=json",
        "-p",
        &by_hand.to_string(),
    ]);

    let recreating = workload("Deployment", "strategy: {type: Recreate},", container);
    it.want(&[&recreating]);
    assert!(
        kube_ops::dry_run(&it.session, &it.set, &it.inventory, &it.rules)
            .await
            .unwrap()
            .refusals
            .is_empty()
    );
    assert_eq!(it.apply(&[&recreating]).await, ["Configured web"]);
    let spec = it.ns.get("deployment", "web")["spec"].clone();
    assert_eq!(spec["strategy"], json!({"type": "Recreate"}));
    assert_eq!(
        spec["template"]["spec"]["containers"][0]["env"],
        json!([{"name": "A", "value": "ours"}])
    );
    it.assert_no_drift().await;
}

#[tokio::test]
async fn a_value_that_we_hold_is_still_compared() {
    let mut it = Fixture::new("values");
    let web = workload(
        "Deployment",
        "",
        "image: 'app:2'}], initContainers: [{name: a, image: a}, {name: b, image: b",
    );
    it.apply(&[&web, SECRET]).await;
    let mut backup = it.ns.get("deployment", "web");
    let managers = backup["metadata"]["managedFields"].take();
    let pod = &mut backup["spec"]["template"]["spec"];
    pod["containers"][0]["image"] = "app:1".into();
    pod["initContainers"].as_array_mut().unwrap().reverse();
    it.ns
        .patch("deployment", "web", json!({"spec": backup["spec"]}));
    it.ns.patch(
        "deployment",
        "web",
        json!({"metadata": {"managedFields": managers}}),
    );
    it.ns.apply_as("kubectl", json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": {"a": "two"}}));
    let expected = [
        "Deployment web: spec.template.spec.containers[name=app].image",
        "Deployment web: spec.template.spec.initContainers",
        "Secret key: data.a",
    ];
    assert_eq!(it.drift().await, expected);
    it.apply(&[&web, SECRET]).await;
    it.assert_no_drift().await;
}

#[tokio::test]
async fn a_rewrite_that_nothing_remembers_is_confirmed_by_a_dry_run() {
    let mut it = Fixture::new("forgotten");
    it.apply(&[SERVICE]).await;
    it.inventory = kube_ops::Inventory::default();
    it.inventory.assume(&it.set.objects, it.ns.name());
    it.assert_no_drift().await;
}

#[tokio::test]
async fn a_webhook_that_a_controller_closed_stays_closed() {
    let mut it = Fixture::new("closed");
    let hook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: \
        [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], failurePolicy: Ignore, clientConfig: {url: 'https://127.0.0.1:1'}}]}";
    it.apply(&[hook]).await;
    let closing = r#"{"webhooks":[{"name":"a.example.com","failurePolicy":"Fail"}]}"#;
    it.ns.kubectl(&[
        "patch",
        "validatingwebhookconfiguration",
        it.ns.name(),
        "--field-manager=pilot",
        "-p",
        closing,
    ]);
    it.assert_no_drift().await;
    it.apply(&[&hook.replace("sideEffects", "timeoutSeconds: 3, sideEffects")])
        .await;
    assert_eq!(
        it.ns.get("validatingwebhookconfiguration", it.ns.name())["webhooks"][0]["failurePolicy"],
        "Fail"
    );
}

#[tokio::test]
async fn what_another_manager_takes_from_a_write_only_object_is_reported() {
    let mut it = Fixture::new("write-only");
    it.rules.confidential = true;
    it.apply(&[
        SECRET,
        &config_map("a", "x: one, z: two"),
        &config_map("b", "x: one"),
        &config_map("c", "x: one"),
    ])
    .await;
    it.ns.apply_as("kubectl", json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": {"a": "two"}}));
    it.ns
        .patch("configmap", "a", json!({"data": {"x": "edited"}}));
    it.ns.patch("configmap", "b", json!({"data": {"x": null}}));
    it.ns
        .patch("configmap", "c", json!({"data": {"added": "fine"}}));
    let partial = kube_ops::read_metadata(&it.session, &it.inventory, &it.set.owner)
        .await
        .unwrap();
    let lines = partial
        .finish_write_only(&it.session, &it.set.owner, &it.rules)
        .await
        .unwrap()
        .lines();
    assert_eq!(
        lines.join("; ").replace(&format!("{}/", it.ns), ""),
        "ConfigMap a: data.x; ConfigMap b: fields were removed; Secret key: stringData.a"
    );
}
