//! What the gate keeps, and what it lets go.

use kube_ops::{Drift, Inventory, data_in};
use serde_json::json;

use crate::fixture::{
    DEFINITION, Fixture, WIDGET, bound_claim, claim, config_map, owner, workload,
};

#[tokio::test]
async fn a_bound_claim_is_kept_for_another_set_to_take_up() {
    let mut it = Fixture::new("move");
    let data = claim("ReadWriteOnce", "1Gi");
    it.apply(&[&data, &config_map("a", "")]).await;
    let uid = bound_claim(&it, "data")["metadata"]["uid"].clone();
    let named = data_in(&it.session, &it.inventory, &it.set.owner)
        .await
        .unwrap();
    assert_eq!(
        named.iter().map(|object| &object.name).collect::<Vec<_>>(),
        ["data"]
    );
    assert_eq!(it.dry_run(&[]).await.kept, named);
    assert_eq!(it.apply(&[]).await, ["Deleted a", "Released data"]);
    assert!(
        !it.ns.get("pvc", "data")["metadata"]["annotations"]
            .to_string()
            .contains("example.com/owner")
    );

    it.set.owner = owner("second");
    it.set.owner.manager = "second".into();
    assert_eq!(it.apply(&[&data]).await, ["Adopted data"]);
    let taken = it.ns.get("pvc", "data");
    assert!(
        taken["metadata"]["uid"] == uid
            && !taken["metadata"]["annotations"]
                .to_string()
                .contains("released")
    );
    it.assert_no_drift().await;

    it.rules.allow_delete = vec!["PersistentVolumeClaim/data".into()];
    assert_eq!(it.dry_run(&[]).await.deleted_data, named);
    assert_eq!(it.apply(&[]).await, ["Deleted data"]);
}

#[tokio::test]
async fn a_namespace_or_crd_that_the_set_still_needs_stays_even_if_it_is_listed() {
    let mut it = Fixture::new("needed");
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: NS-more}}";
    let inside = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: NS-more}}";
    it.apply(&[namespace, inside, DEFINITION, WIDGET]).await;
    let (name, crd) = (
        format!("{}-more", it.ns),
        format!("widgets.{}.example.com", it.ns),
    );
    it.rules.allow_delete = vec![
        format!("Namespace/{name}"),
        format!("CustomResourceDefinition/{crd}"),
    ];
    assert_eq!(
        it.apply(&[inside, WIDGET]).await,
        [
            format!("Released {name}"),
            format!("Released {crd}"),
            "Unchanged a".into(),
            "Unchanged w".into()
        ]
    );
}

#[tokio::test]
async fn whatever_owns_a_claim_is_kept_even_through_another_object() {
    let mut it = Fixture::new("owners");
    it.apply(&[DEFINITION, WIDGET, &WIDGET.replace("name: w", "name: idle")])
        .await;
    let owned_by = |owner: &serde_json::Value| {
        let reference = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]});
        json!({"metadata": {"ownerReferences": [reference]}})
    };
    it.ns.apply_yaml(&config_map("between", ""));
    it.ns.apply_yaml(&claim("ReadWriteOnce", "1Gi"));
    it.ns.patch(
        "configmap",
        "between",
        owned_by(&it.ns.get(&format!("widgets.{}.example.com", it.ns), "w")),
    );
    it.ns
        .patch("pvc", "data", owned_by(&it.ns.get("configmap", "between")));
    assert_eq!(
        it.apply(&[DEFINITION]).await[..2],
        ["Deleted idle", "Released w"]
    );
}

#[tokio::test]
async fn an_operator_outlives_the_objects_of_its_crd() {
    let mut it = Fixture::new("operator");
    it.apply(&[DEFINITION, &workload("Deployment", "", "image: app")])
        .await;
    it.ns.apply_yaml(
        &WIDGET
            .replace("NS", it.ns.name())
            .replace("name: w", "name: w, finalizers: [example.com/hold]"),
    );
    it.session = it.session.with_timeout(std::time::Duration::from_secs(2));
    assert!(it.remove().await.is_err() && it.ns.exists("deployment", "web"));
    it.ns.patch(
        &format!("widgets.{}.example.com", it.ns),
        "w",
        json!({"metadata": {"finalizers": null}}),
    );
}

#[tokio::test]
async fn what_a_killed_update_wrote_is_found_and_removed() {
    let mut it = Fixture::new("killed");
    it.rules.journals_additions = true;
    let (settings, web) = (
        config_map("a", "x: one"),
        workload("Deployment", "", "image: app"),
    );
    it.apply(&[&settings, &web]).await;
    let saved: Inventory = it.inventory.clone();
    let more = workload(
        "Deployment",
        "",
        "image: app, env: [{name: MODE, value: bad}]",
    );
    it.apply(&[&settings, &more, &web.replace("name: web", "name: late")])
        .await;
    it.assert_no_drift().await;

    it.inventory = saved;
    it.want(&[&settings, &web]);
    let expected = [
        "Deployment late: left by an apply that did not finish",
        "Deployment web: spec.template.spec.containers[name=app].env",
    ];
    assert_eq!(it.drift().await, expected);
    assert_eq!(it.drift().await, expected);
    assert_eq!(
        it.apply(&[&settings, &web]).await,
        ["Configured web", "Deleted late", "Unchanged a"]
    );
    it.assert_no_drift().await;
}

/// Refreshes as the next process would, and searches if a note may be lost.
async fn search(it: &mut Fixture, inventory: &Inventory) -> Drift {
    it.reconnect(&it.ns.access());
    let partial = kube_ops::read_metadata(&it.session, inventory, &it.set.owner).await;
    let partial = partial.unwrap().find_unnoted(&it.session, &it.set, &[]);
    partial.await.unwrap().finish()
}

#[tokio::test]
async fn the_successors_of_the_only_object_are_found_after_a_kill() {
    let mut it = Fixture::new("successor");
    it.rules.journals_additions = true;
    let old = config_map("old", "x: one");
    it.apply(&[&old]).await;
    let saved = it.inventory.clone();
    it.apply(&[
        &config_map("new", "x: one"),
        "{apiVersion: v1, kind: Secret, metadata: {name: other-kind}}",
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS}}",
    ])
    .await;

    let drift = search(&mut it, &saved).await;
    assert!(!drift.all_missing);
    it.inventory = drift.inventory;
    let mut expected = [
        "Created old",
        "Deleted new",
        "Deleted other-kind",
        &format!("Deleted {}", it.ns),
    ]
    .map(str::to_owned);
    expected.sort();
    assert_eq!(it.apply(&[&old]).await, expected);
}

#[tokio::test]
async fn a_copy_with_our_mark_is_no_left_over() {
    let mut it = Fixture::new("copied");
    it.apply(&[&config_map("original", "x: one")]).await;
    let saved = it.inventory.clone();
    let marks = &it.ns.get("configmap", "original")["metadata"]["annotations"];
    it.ns.apply_yaml(&format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: copy, annotations: {marks}}}}}"
    ));
    let restored = |annotations: &serde_json::Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "moved", "annotations": annotations}, "data": {"x": "one"}});
    it.ns
        .apply_as("windlass", restored(&json!({"example.com/owner": "next"})));
    it.ns.patch("configmap", "moved", restored(marks));
    it.ns.delete("configmap", "original");

    let drift = search(&mut it, &saved).await;
    assert_eq!(
        drift.lines(),
        [format!("ConfigMap {}/original: missing", it.ns)]
    );
}

#[tokio::test]
async fn a_destroy_spares_the_namespace_of_what_it_keeps() {
    let mut it = Fixture::new("kept-inside");
    it.rules.releases_kept = true;
    it.set.owner.keep = Some(("example.com/policy".into(), "keep".into()));
    it.apply(&[
        "{apiVersion: v1, kind: Namespace, metadata: {name: NS-inner}}",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: NS-inner, annotations: {example.com/policy: keep}}}",
    ])
    .await;
    it.remove().await.unwrap();
    let inner = format!("{}-inner", it.ns);
    assert!(it.ns.within(&inner).exists("configmap", "a"));
    assert!(it.ns.get("namespace", &inner)["metadata"]["deletionTimestamp"].is_null());
}
