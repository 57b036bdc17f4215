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
        json!({"example.com/owner": it.ns.name()})
    );
}

/// Goes on as another resource that has no state.
fn start_afresh(it: &mut Fixture, id: &str) {
    // What an unfinished apply left is searched for in the whole cluster, which other tests share.
    let id = format!("{id} of {}", it.ns);
    (it.inventory, it.set.owner) = (Inventory::default(), owner(&id));
    it.rules.unfinished_label = Some("example.com/unfinished");
}

#[tokio::test]
async fn only_an_unfinished_first_apply_is_resumed_and_what_it_left_is_pruned() {
    let mut it = Fixture::new("resume");
    let (settings, web) = (
        config_map("a", "x: one"),
        workload("Deployment", "", "image: app"),
    );
    start_afresh(&mut it, "first");
    it.apply(&[
        &settings,
        &web,
        "{apiVersion: v1, kind: Secret, metadata: {name: dropped}}",
    ])
    .await;

    start_afresh(&mut it, "second");
    let mut outcome = it.attempt(&[&settings, &web]).await;
    assert_eq!(outcome.objects(kube_ops::Action::Resumed).count(), 2);
    assert_eq!(outcome.objects(kube_ops::Action::Deleted).count(), 1);
    assert!(!it.ns.exists("secret", "dropped"));
    kube_ops::finish(&it.session, &mut outcome, &it.set, &it.rules)
        .await
        .unwrap();
    let partial = kube_ops::read_metadata(&it.session, &outcome.inventory, &it.set.owner);
    assert!(!partial.await.unwrap().needs_objects());

    start_afresh(&mut it, "third");
    assert!(
        it.refusal(&[&settings, &web])
            .await
            .contains("another set (second of")
    );
}

#[tokio::test]
async fn of_two_first_applies_at_once_only_one_finishes() {
    let mut it = Fixture::new("race");
    let map = config_map("a", "x: one");
    start_afresh(&mut it, "first");
    let (mut first, first_set) = (it.attempt(&[&map]).await, it.set.clone());
    start_afresh(&mut it, "second");
    let mut second = it.attempt(&[&map]).await;
    let lost = kube_ops::finish(&it.session, &mut first, &first_set, &it.rules).await;
    assert_eq!(lost.unwrap_err().foreign_objects().len(), 1);
    kube_ops::finish(&it.session, &mut second, &it.set, &it.rules)
        .await
        .unwrap();
}

#[tokio::test]
async fn an_import_takes_objects_from_their_earlier_owner_who_then_deletes_nothing() {
    let mut it = Fixture::new("import");
    let map = config_map("a", "x: one");
    it.apply(&[&map]).await;
    let earlier = (std::mem::take(&mut it.inventory), it.set.owner.clone());
    it.set.owner = kube_ops::Owner {
        is_imported: true,
        ..owner("importer")
    };
    it.inventory.assume(&it.set.objects, it.ns.name());
    it.assert_no_drift().await;
    assert_eq!(it.apply(&[&map]).await, ["Configured a"]);
    (it.inventory, it.set.owner) = earlier;
    it.remove().await.unwrap();
    assert!(it.ns.exists("configmap", "a"));
}

#[tokio::test]
async fn the_fields_of_another_program_that_wrote_our_marks_are_removed() {
    let mut it = Fixture::new("embedded");
    let marks = json!({"example.com/owner": it.ns.name()});
    it.ns.apply_as("helm-controller", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "annotations": marks}, "data": {"old": "1"}}));
    it.apply(&[&config_map("a", "new: '1'")]).await;
    assert_eq!(it.ns.get("configmap", "a")["data"], json!({"new": "1"}));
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
            "Kept never-written",
            "Kept once-pruned",
            "Kept remade",
            "Kept taken",
            "Released kept"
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

#[tokio::test]
async fn what_an_unfinished_first_apply_only_took_over_is_never_pruned() {
    let mut it = Fixture::new("adopted");
    let [ours, theirs] = ["ours", "theirs"].map(|name| config_map(name, "x: one"));
    it.ns.apply_yaml(&theirs);
    it.rules.take_ownership = true;
    for id in ["first", "second"] {
        start_afresh(&mut it, id);
        it.apply(&[&ours, &theirs]).await;
    }
    start_afresh(&mut it, "third");
    assert_eq!(
        it.apply(&[&ours]).await,
        ["Released theirs", "Resumed ours"]
    );
    assert_eq!(it.ns.get("configmap", "theirs")["data"]["x"], "one");
}
