//! Order, recreating, pruning and removal.

use std::time::Duration;

use kube_ops::{Inventory, parse_objects};
use serde_json::json;
use testbed::{Fault, Moment, Spy};

use crate::fixture::{DEFINITION, Fixture, PATIENCE, WIDGET, claim, config_map, job, workload};

#[tokio::test]
async fn creates_updates_prunes_and_removes_for_a_confined_user() {
    let mut it = Fixture::new("life");
    it.reconnect(&it.ns.admin_user());
    assert_eq!(it.session.identity().await.unwrap(), None);
    let [a, b, c] = ["a", "b", "c"].map(|name| config_map(name, "x: one, z: two"));
    assert_eq!(
        it.apply(&[&a, &b, &c]).await,
        ["Created a", "Created b", "Created c"]
    );
    let b = config_map("b", "x: \"uno\\u0085\\u007f😀\"");
    assert_eq!(
        it.apply(&[&a, &b]).await,
        ["Configured b", "Deleted c", "Unchanged a"]
    );
    assert_eq!(
        it.ns.get("configmap", "b")["data"],
        json!({"x": "uno\u{85}\u{7f}😀"})
    );
    it.assert_no_drift().await;
    it.remove().await.unwrap();
    assert!(
        it.inventory.is_empty()
            && !it.ns.exists("configmap", "a")
            && !it.ns.exists("configmap", "c")
    );
}

#[tokio::test]
async fn a_definition_and_its_objects_go_together_and_vanish_together() {
    let mut it = Fixture::new("crd");
    it.want(&[WIDGET, DEFINITION]);
    let dry_run = kube_ops::dry_run(&it.session, &it.set, &it.inventory, &it.rules)
        .await
        .unwrap();
    assert!(dry_run.refusals.is_empty(), "{dry_run:?}");
    assert!(it.refusal(&[WIDGET]).await.contains("has no kind Widget"));

    it.apply(&[WIDGET, DEFINITION]).await;
    assert!(
        it.session
            .discovery()
            .api_versions(kube_client::Freshness::Cached)
            .await
            .unwrap()
            .contains(&format!("{}.example.com/v1/Widget", it.ns))
    );
    it.assert_no_drift().await;
    let definition = format!("widgets.{}.example.com", it.ns);
    it.ns.delete("crd", &definition);
    it.ns.wait_until_gone("crd", &definition);
    it.reconnect(&it.ns.within(it.ns.name()));
    assert_eq!(
        it.drift().await,
        [
            format!("CustomResourceDefinition {definition}: missing"),
            "Widget w: missing".into()
        ]
    );
    it.apply(&[WIDGET, DEFINITION]).await;
    it.remove().await.unwrap();
    assert!(!it.ns.exists("crd", &definition));
}

#[tokio::test]
async fn an_object_of_a_removed_api_is_still_pruned() {
    let mut it = Fixture::new("removed");
    let budget = |version| {
        format!(
            "{{apiVersion: policy/{version}, kind: PodDisruptionBudget, metadata: {{name: a}}}}"
        )
    };
    assert!(
        it.refusal(&[&budget("v1beta1")])
            .await
            .contains("It is served as policy/v1")
    );
    it.apply(&[&budget("v1")]).await;
    it.inventory = Inventory::default();
    it.inventory
        .assume(&parse_objects(&budget("v1beta1")).unwrap(), it.ns.name());
    assert_eq!(it.apply(&[]).await, ["Deleted a"]);
    assert!(!it.ns.exists("pdb", "a"));
}

#[tokio::test]
async fn an_immutable_field_recreates_unless_data_would_be_lost() {
    let mut it = Fixture::new("recreate");
    it.apply(&[&job("one", ""), &claim("ReadWriteOnce", "1Gi")])
        .await;
    let uid = it
        .ns
        .wait_for("pvc", "data", |claim| claim["status"]["phase"] == "Bound")["metadata"]["uid"]
        .clone();

    it.want(&[&job("two", ""), &claim("ReadWriteMany", "1Gi")]);
    let dry_run = kube_ops::dry_run(&it.session, &it.set, &it.inventory, &it.rules)
        .await
        .unwrap();
    assert_eq!(
        (dry_run.recreated.len(), dry_run.blocked.len()),
        (1, 1),
        "{dry_run:?}"
    );
    assert!(
        it.refusal(&[&job("two", ""), &claim("ReadWriteMany", "1Gi")])
            .await
            .contains("\"PersistentVolumeClaim/data\"")
    );
    assert_eq!(it.ns.get("pvc", "data")["metadata"]["uid"], uid);

    let refusal = it
        .refusal(&[
            &job("two", "parallelism: -1,"),
            &claim("ReadWriteOnce", "1Gi"),
        ])
        .await;
    assert!(
        refusal.contains("spec.parallelism") && it.ns.exists("job", "task"),
        "{refusal}"
    );

    it.rules.allow_recreate = vec!["PersistentVolumeClaim/data".into()];
    assert_eq!(
        it.apply(&[&job("two", ""), &claim("ReadWriteMany", "1Gi")])
            .await,
        ["Recreated data", "Recreated task"]
    );
}

#[tokio::test]
async fn a_stateful_set_is_recreated_around_its_pods() {
    let mut it = Fixture::new("orphan");
    it.apply(&[&workload("StatefulSet", "", "image: app")])
        .await;
    it.ns.kubectl(&["scale", "statefulset/web", "--replicas=2"]);
    it.ns
        .kubectl(&["autoscale", "statefulset/web", "--min=1", "--max=5"]);
    let uid = it.ns.wait_for("pod", "web-0", |_| true)["metadata"]["uid"].clone();
    assert_eq!(
        it.apply(&[&workload(
            "StatefulSet",
            "podManagementPolicy: Parallel,",
            "image: app"
        )])
        .await,
        ["Recreated web"]
    );
    assert_eq!(it.ns.get("pod", "web-0")["metadata"]["uid"], uid);
    assert_eq!(it.ns.get("statefulset", "web")["spec"]["replicas"], 2);
}

#[tokio::test]
async fn a_dry_run_sees_a_recreation_beside_a_switch_of_alternatives() {
    let mut it = Fixture::new("both");
    it.apply(&[&workload("Deployment", "", "image: app")]).await;
    let changed = workload("Deployment", "strategy: {type: Recreate},", "image: app")
        .replace("app: web", "app: other");
    it.want(&[&changed]);
    let dry_run = kube_ops::dry_run(&it.session, &it.set, &it.inventory, &it.rules);
    assert_eq!(dry_run.await.unwrap().recreated.len(), 1);
    assert_eq!(it.apply(&[&changed]).await, ["Recreated web"]);
}

#[tokio::test]
async fn a_dry_run_finds_the_owner_of_an_object_whose_definition_changes() {
    let mut it = Fixture::new("redefined");
    it.apply(&[DEFINITION]).await;
    it.ns.apply_yaml(&WIDGET.replace("NS", it.ns.name()));
    let changed = DEFINITION.replace("names: {", "names: {categories: [toys], ");
    assert_ne!(changed, DEFINITION);
    it.want(&[&changed, WIDGET]);
    let dry_run = kube_ops::dry_run(&it.session, &it.set, &it.inventory, &it.rules);
    let refusals = dry_run.await.unwrap().refusals;
    assert!(matches!(&refusals[..], [kube_ops::Error::NotOurs { .. }]));
    it.remove().await.unwrap();
}

#[tokio::test]
async fn a_dry_run_finds_mistakes_quotes_no_value_and_writes_nothing() {
    let mut it = Fixture::new("dry");
    it.want(&[
        &config_map("fine", "x: one"),
        &config_map("typed", "pin: 987654"),
        &workload("Deployment", "replicaz: 2,", "image: app"),
        "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: hunter2}}",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: later, namespace: NS-later}}",
    ]);
    let dry_run = kube_ops::dry_run(&it.session, &it.set, &it.inventory, &it.rules)
        .await
        .unwrap();
    let text = dry_run
        .refusals
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join("\n");
    assert_eq!(dry_run.refusals.len(), 3, "{text}");
    assert!(
        text.contains("replicaz") && text.contains(".data.pin") && text.contains("spec.type"),
        "{text}"
    );
    assert!(
        !text.contains("987654") && !text.contains("hunter2"),
        "{text}"
    );
    assert!(!it.ns.exists("configmap", "fine"));
}

#[tokio::test]
async fn a_stuck_finalizer_is_named_and_its_object_stays_ours() {
    let mut it = Fixture::new("stuck");
    it.apply(&[&config_map("a", ""), &config_map("b", "")])
        .await;
    it.ns.patch(
        "configmap",
        "a",
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    it.session = it.session.with_timeout(Duration::from_secs(1));
    assert!(
        it.remove()
            .await
            .unwrap_err()
            .to_string()
            .contains("finalizer example.com/hold")
    );
    assert_eq!(
        it.inventory
            .objects()
            .map(|object| &object.name)
            .collect::<Vec<_>>(),
        ["a"]
    );

    it.ns
        .patch("configmap", "a", json!({"metadata": {"finalizers": null}}));
    it.session = it.session.with_timeout(PATIENCE);
    it.remove().await.unwrap();
}

#[tokio::test]
async fn a_write_whose_answer_is_lost_still_counts_as_a_create() {
    let mut it = Fixture::new("lost");
    let spy = Spy::on(&it.ns);
    it.reconnect(&spy.access());
    spy.at_write(1, Fault::Cut(Moment::After));
    assert_eq!(
        it.apply(&[&config_map("a", ""), &config_map("b", "")])
            .await,
        ["Created a", "Created b"]
    );
}

#[tokio::test]
async fn what_pods_need_is_written_before_them_and_deleted_after() {
    let mut it = Fixture::new("order");
    let spy = Spy::on(&it.ns);
    it.reconnect(&spy.access());
    let kinds = || {
        spy.writes()
            .iter()
            .map(|write| write.path.rsplit('/').nth(1).unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    it.apply(&[
        &workload("Deployment", "", "image: app"),
        &claim("ReadWriteOnce", "1Gi"),
        &config_map("a", ""),
    ])
    .await;
    assert_eq!(
        kinds(),
        ["configmaps", "persistentvolumeclaims", "deployments"]
    );
    spy.reset();
    it.remove().await.unwrap();
    let mut deleted = kinds();
    deleted.dedup();
    assert_eq!(
        deleted,
        ["deployments", "persistentvolumeclaims", "configmaps"]
    );
}

#[tokio::test]
async fn a_custom_resource_waits_for_the_sets_own_webhook() {
    let mut it = Fixture::new("webhook");
    let server = workload(
        "Deployment",
        "",
        &format!("image: '{}'", testbed::image::slow(3)),
    );
    let service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 443}]}}";
    let webhook = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, \
                   webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], \
                   clientConfig: {service: {namespace: NS, name: web}}, \
                   rules: [{apiGroups: [NS.example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE]}]}]}";
    it.apply(&[webhook, DEFINITION]).await;
    it.want(&[WIDGET]);
    // The server takes a moment to learn of a webhook.
    while kube_ops::dry_run(&it.session, &it.set, &Inventory::default(), &it.rules)
        .await
        .unwrap()
        .refusals
        .is_empty()
    {}
    assert!(
        it.apply(&[WIDGET, webhook, &server, service, DEFINITION])
            .await
            .contains(&"Created w".to_owned())
    );
    it.remove().await.unwrap();
}
