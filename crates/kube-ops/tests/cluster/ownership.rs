//! Refusing, adopting, resuming and sparing objects.

use kube_ops::{Inventory, parse_objects};
use serde_json::json;

use crate::fixture::{Fixture, config_map, owner, workload};

#[tokio::test]
async fn anothers_object_is_refused_before_anything_is_written() {
    let mut it = Fixture::new("foreign");
    let marks = json!({"example.com/tool": "shop"});
    it.ns.apply_as("helm", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b", "annotations": marks}}));
    let [a, b] = ["a", "b"].map(|name| config_map(name, "x: one"));
    assert!(
        it.refusal(&[&a, &b])
            .await
            .contains("belongs to the tool shop")
    );
    assert!(it.refusal(&[&b]).await.contains("take_ownership"));
    assert!(!it.ns.exists("configmap", "a") && it.ns.get("configmap", "b")["data"].is_null());

    it.rules.take_ownership = true;
    assert_eq!(it.apply(&[&a, &b]).await, ["Adopted b", "Created a"]);
    assert_eq!(
        it.ns.get("configmap", "b")["metadata"]["annotations"],
        json!({"example.com/owner": "test"})
    );
}

#[tokio::test]
async fn an_unfinished_first_apply_is_resumed_whatever_the_arguments() {
    let mut it = Fixture::new("resume");
    it.rules.unfinished_label = Some("example.com/unfinished");
    let (settings, web) = (
        config_map("a", "x: one"),
        workload("Deployment", "", "image: app"),
    );
    it.apply(&[&settings, &web]).await;

    (it.inventory, it.set.owner) = (Inventory::default(), owner("second"));
    let mut outcome = it.attempt(&[&settings, &web]).await;
    assert_eq!(outcome.objects(kube_ops::Action::Resumed).count(), 2);
    kube_ops::mark_finished(&it.session, &mut outcome, &it.set.owner, &it.rules)
        .await
        .unwrap();
    assert!(
        !kube_ops::read_metadata(&it.session, &outcome.inventory, &it.set.owner)
            .await
            .unwrap()
            .needs_objects()
    );

    (it.inventory, it.set.owner) = (Inventory::default(), owner("third"));
    assert!(
        it.refusal(&[&settings, &web])
            .await
            .contains("another set (second)")
    );
}

#[tokio::test]
async fn a_secret_with_our_mark_is_resumed_only_if_it_holds_the_same() {
    let mut it = Fixture::new("twins");
    it.rules.unfinished_label = Some("example.com/unfinished");
    let secret = |value| {
        format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{a: {value}}}}}"
        )
    };
    it.apply(&[&secret("one")]).await;
    it.inventory = Inventory::default();
    assert!(it.refusal(&[&secret("two")]).await.contains("another set"));
    assert_eq!(it.apply(&[&secret("one")]).await, ["Resumed s"]);
}

#[tokio::test]
async fn only_what_is_still_ours_and_not_kept_is_deleted() {
    let mut it = Fixture::new("keep");
    it.set.owner.keep = Some(("policy".into(), "keep".into()));
    let maps = ["kept", "taken", "remade", "ours"].map(|name| config_map(name, "x: one"));
    it.apply(&maps.each_ref().map(String::as_str)).await;
    it.ns.patch(
        "configmap",
        "kept",
        json!({"metadata": {"annotations": {"policy": " Keep"}}}),
    );
    it.ns.patch(
        "configmap",
        "taken",
        json!({"metadata": {"annotations": {"example.com/owner": "other"}}}),
    );
    it.ns.delete("configmap", "remade");
    for name in ["remade", "never-written", "once-pruned"] {
        it.ns
            .apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}));
    }
    it.inventory.assume(
        &parse_objects(&config_map("once-pruned", "")).unwrap(),
        it.ns.name(),
    );
    it.inventory.assume_if_marked(
        &parse_objects(&config_map("never-written", "")).unwrap(),
        it.ns.name(),
    );
    assert_eq!(
        it.apply(&[]).await,
        [
            "Deleted ours",
            "Kept kept",
            "Kept never-written",
            "Kept once-pruned",
            "Kept remade",
            "Kept taken"
        ]
    );
}

#[tokio::test]
async fn an_earlier_managers_fields_are_folded_in() {
    let mut it = Fixture::new("fold");
    it.ns.kubectl(&[
        "create",
        "configmap",
        "a",
        "--from-literal=x=1",
        "--from-literal=old=1",
        "--field-manager=tool_v2",
    ]);
    it.ns
        .patch("configmap", "a", json!({"data": {"theirs": "1"}}));
    it.set.owner.predecessors = vec!["tool*".into()];
    it.rules.take_ownership = true;
    it.apply(&[&config_map("a", "x: '1', next: '1'")]).await;
    it.set.owner.manager = "renamed".into();
    it.apply(&[&config_map("a", "x: '2'")]).await;
    assert_eq!(
        it.ns.get("configmap", "a")["data"],
        json!({"x": "2", "theirs": "1"})
    );
}
