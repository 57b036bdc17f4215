//! `windlass_patch`, on objects that something else owns.

use serde_json::{Value, json};
use testbed::{Chart, Cli, Fault, Moment, Namespace, Spy, Workspace};

use crate::{offline, terraform, tofu};

/// The annotation keeps the earlier values of a ConfigMap only if the preview may show them.
const FORCED_AND_SHOWN: &str = "force = true\npreview = \"full\"";

fn shared_map(ns: &Namespace, data: &Value) {
    let metadata = json!({ "name": "shared" });
    ns.apply_as(
        "installer",
        json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data }),
    );
}

fn data(ns: &Namespace) -> Value {
    ns.get("configmap", "shared")["data"].clone()
}

fn configure(tf: &Workspace, data: &str, options: &str) {
    tf.write(format!(
        r#"resource "windlass_patch" "it" {{
        object = {{
            apiVersion = "v1"
            kind = "ConfigMap"
            metadata = {{ name = "shared", namespace = var.namespace }}
            data = {{ {data} }}
        }}
        {options}
    }}"#
    ));
}

#[test]
fn a_patch_holds_its_fields_and_gives_them_back() {
    let ns = Namespace::new("patch");
    shared_map(&ns, &json!({ "mode": "slow", "theirs": "1" }));
    let tf = tofu(&ns);
    configure(&tf, r#"mode = "fast", added = "a""#, "");
    tf.apply_error()
        .assert_contains("installer")
        .assert_contains("data.mode")
        .assert_contains("force = true");

    configure(&tf, r#"mode = "fast", added = "a""#, FORCED_AND_SHOWN);
    tf.apply();
    tf.assert_empty_plan();
    assert_eq!(
        data(&ns),
        json!({ "mode": "fast", "added": "a", "theirs": "1" })
    );

    ns.patch(
        "configmap",
        "shared",
        json!({ "data": { "added": null, "theirs": "2" } }),
    );
    configure(&tf, r#"mode = "faster", added = "a""#, FORCED_AND_SHOWN);
    let plan = tf.plan();
    plan.assert_contains("data.added")
        .assert_lacks("data.theirs");
    plan.apply();
    assert_eq!(
        data(&ns),
        json!({ "mode": "faster", "added": "a", "theirs": "2" })
    );

    let id = tf.attributes("windlass_patch.it")["id"].clone();
    tf.run(&["state", "rm", "windlass_patch.it"])
        .assert_success();
    tf.import("windlass_patch.it", id.as_str().unwrap());
    tf.apply();
    tf.destroy();
    assert_eq!(data(&ns), json!({ "mode": "slow", "theirs": "2" }));
    assert!(
        ns.get("configmap", "shared")["metadata"]
            .get("annotations")
            .is_none()
    );
}

#[test]
fn the_last_patch_that_shares_a_field_restores_it() {
    let ns = Namespace::new("patch-twins");
    shared_map(&ns, &json!({ "mode": "slow" }));
    let (first, second) = (tofu(&ns), tofu(&ns));
    configure(&first, r#"mode = "fast""#, FORCED_AND_SHOWN);
    configure(&second, r#"mode = "fast", added = "a""#, "");
    first.apply();
    second.apply();
    first.destroy();
    assert_eq!(data(&ns), json!({ "mode": "fast", "added": "a" }));
    second.destroy();
    assert_eq!(data(&ns), json!({ "mode": "slow" }));
}

#[test]
fn a_create_that_was_killed_after_its_write_is_imported_with_the_earlier_value() {
    let ns = Namespace::new("patch-kill");
    shared_map(&ns, &json!({ "mode": "slow" }));
    let spy = Spy::on(&ns);
    let tf = terraform(&spy.access());
    configure(&tf, r#"mode = "fast""#, FORCED_AND_SHOWN);
    let handle = tf.handle();
    spy.at_write(
        1,
        Fault::call_and_cut(Moment::After, move || handle.kill_provider()),
    );
    tf.apply_error();
    assert_eq!(data(&ns)["mode"], "fast");
    let managers = ns.get("configmap", "shared")["metadata"]["managedFields"].clone();
    let mut names = managers
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|entry| entry["manager"].as_str());
    let manager = names
        .find(|name| name.starts_with("windlass-patch"))
        .unwrap();
    let id = format!("v1/ConfigMap/{ns}/shared/{manager}");
    tf.apply_error().assert_contains(&id);
    tf.import("windlass_patch.it", id);
    tf.apply();
    tf.destroy();
    assert_eq!(data(&ns)["mode"], "slow");
}

#[test]
fn a_target_is_awaited_and_never_created() {
    let ns = Namespace::new("patch-wait");
    let tf = tofu(&ns);
    configure(&tf, r#"added = "a""#, "timeout = 3");
    tf.apply_error().assert_contains("never creates");
    assert!(!ns.exists("configmap", "shared"));

    configure(&tf, r#"added = "a""#, "");
    let running = tf.start_apply();
    running.wait_for_output("Creating...");
    shared_map(&ns, &json!({ "theirs": "1" }));
    running.wait().assert_success();
    assert_eq!(data(&ns), json!({ "added": "a", "theirs": "1" }));

    ns.delete("configmap", "shared");
    tf.run(&["destroy", "-auto-approve", "-refresh=false"])
        .assert_success();
    assert!(!ns.exists("configmap", "shared"));
}

#[test]
fn a_release_leaves_a_patched_field_alone() {
    let ns = Namespace::new("patch-release");
    let tf = tofu(&ns);
    tf.chart(&Chart::web());
    tf.write(
        r#"
        resource "windlass_helm_release" "web" {
            name = "web"
            namespace = var.namespace
            chart = "./charts/web"
            set = { message = var.message }
        }
        resource "windlass_patch" "replicas" {
            force = true
            yaml = <<-YAML
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: ${windlass_helm_release.web.name}, namespace: ${var.namespace}}
              spec: {replicas: 2}
            YAML
        }
    "#,
    );
    for message in ["one", "two"] {
        tf.set("message", message);
        tf.apply();
        tf.assert_empty_plan();
        assert_eq!(ns.get("deployment", "web")["spec"]["replicas"], 2);
    }
}

#[test]
fn bad_input_fails_the_plan() {
    let tf = offline(Cli::Tofu);
    tf.write(r#"
        resource "windlass_patch" "nothing" {}
        resource "windlass_patch" "printed" {
            object = { apiVersion = "v1", kind = "Secret", metadata = { name = "a" }, stringData = { a = "b" } }
        }
        resource "windlass_patch" "two" {
            yaml = "{apiVersion: v1, kind: Secret, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: b}}"
        }
        resource "windlass_patch" "empty" {
            object = { apiVersion = "v1", kind = "Secret", metadata = { name = "a" } }
        }
    "#);
    tf.plan_error()
        .assert_contains("one of `yaml` and `object`")
        .assert_contains("has 2 objects")
        .assert_contains("no field")
        .assert_contains("would print");
}
