//! Objects of the same kind and name are different objects if their API group or namespace differs.

use serde_json::{Value, json};
use testbed::{Chart, Namespace, image};

use crate::caller::{Caller, unpullable};
use crate::crds::{crd, define};

/// Defines the kind Widget in two groups.
fn two_groups(ns: &Namespace) -> [String; 2] {
    ["a", "b"].map(|prefix| {
        let group = format!("{prefix}.{ns}.example.com");
        define(ns, crd(&group, &["size"]));
        group
    })
}

fn widget(group: &str, annotations: &Value) -> String {
    let metadata = json!({"name": "w", "annotations": annotations});
    let widget =
        json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": metadata});
    format!("{widget:#}")
}

fn config_map_in(ns: &Namespace, annotations: &Value) -> String {
    let metadata = json!({"name": "twin", "namespace": ns.name(), "annotations": annotations});
    format!(
        "{:#}",
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
    )
}

fn widgets(ns: &Namespace, groups: &[String; 2]) -> [bool; 2] {
    groups
        .each_ref()
        .map(|group| ns.exists(&format!("widgets.{group}"), "w"))
}

#[test]
fn the_keep_policy_and_the_outputs_tell_objects_apart() {
    let (ns, other) = (Namespace::new("keep-a"), Namespace::new("keep-b"));
    let (groups, keep) = (two_groups(&ns), json!({"helm.sh/resource-policy": "keep"}));
    let chart = Chart::new("app")
        .template("1.yaml", widget(&groups[0], &json!({})))
        .template("2.yaml", widget(&groups[1], &keep))
        .template("3.yaml", config_map_in(&ns, &json!({})))
        .template("4.yaml", config_map_in(&other, &keep));
    let mut app = Caller::new(&ns, chart);
    let outputs = app.converge().observation.outputs.unwrap();
    let keys: Vec<_> = outputs.resources.unwrap().into_keys().collect();
    let [a, b] = &groups;
    assert_eq!(
        keys,
        [
            format!("configmap/{ns}/twin"),
            format!("configmap/{other}/twin"),
            format!("widget.{a}/{ns}/w"),
            format!("widget.{b}/{ns}/w")
        ]
    );

    app.uninstall().unwrap();
    assert_eq!(widgets(&ns, &groups), [false, true]);
    assert!(!ns.exists("configmap", "twin") && other.exists("configmap", "twin"));
}

#[test]
fn cleanup_on_fail_tells_objects_apart() {
    let (ns, other) = (Namespace::new("cleanup-a"), Namespace::new("cleanup-b"));
    let (groups, none) = (two_groups(&ns), json!({}));
    let chart = Chart::web()
        .template("1.yaml", widget(&groups[0], &none))
        .template("2.yaml", config_map_in(&ns, &none));
    let mut web = Caller::new(&ns, chart.clone());
    web.options.cleanup_on_fail = true;
    web.converge();
    web.chart = chart
        .template("3.yaml", widget(&groups[1], &none))
        .template("4.yaml", config_map_in(&other, &none));
    web.set(&unpullable()).fail();
    assert_eq!(widgets(&ns, &groups), [true, false]);
    assert!(ns.exists("configmap", "twin") && !other.exists("configmap", "twin"));
}

#[test]
fn a_hook_left_by_a_failed_revision_is_not_taken_for_its_namesake() {
    let (ns, other) = (Namespace::new("sweep-a"), Namespace::new("sweep-b"));
    let groups = two_groups(&ns);
    let lasting = json!({"helm.sh/hook": "pre-install"});
    let brief =
        json!({"helm.sh/hook": "pre-install", "helm.sh/hook-delete-policy": "hook-succeeded"});
    let left = [widget(&groups[0], &brief), config_map_in(&other, &brief)];
    let chart = Chart::new("app")
        .template("1.yaml", &left[0])
        .template("2.yaml", &left[1]);
    let mut app = Caller::new(&ns, chart.hook("gate", "post-install", image::CRASHING));
    app.fail();
    // A run that is killed leaves its hooks in the cluster.
    ns.apply(serde_json::from_str::<Value>(&left[0]).unwrap());
    other.apply(serde_json::from_str::<Value>(&left[1]).unwrap());

    app.chart = Chart::new("app")
        .template("1.yaml", widget(&groups[1], &lasting))
        .template("2.yaml", config_map_in(&ns, &lasting));
    app.converge();
    assert_eq!(widgets(&ns, &groups), [false, true]);
    assert!(ns.exists("configmap", "twin") && !other.exists("configmap", "twin"));
}

#[test]
fn only_the_object_that_moved_to_crds_escapes_pruning() {
    let ns = Namespace::new("crds-moved");
    let (groups, none) = (two_groups(&ns), json!({}));
    let [moved, dropped] = groups.each_ref().map(|group| widget(group, &none));
    let mut app = Caller::new(
        &ns,
        Chart::new("app")
            .template("1.yaml", &moved)
            .template("2.yaml", dropped),
    );
    app.converge();
    app.chart = Chart::new("app").file("crds/1.yaml", moved);
    app.converge();
    assert_eq!(widgets(&ns, &groups), [true, false]);
}
