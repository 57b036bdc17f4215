//! `windlass_manifest`.

use serde_json::{Value, json};
use testbed::{Cli, Namespace, Workspace, image};

use crate::{offline, terraform, tofu};

const FROM_FILE: &str = r#"resource "windlass_manifest" "it" {
  yaml      = file("objects.yaml")
  namespace = var.namespace
}"#;

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{{data}}}\n")
}

fn deployment(image: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\nspec:\n  selector: {{matchLabels: {{app: web}}}}\n  \
         template:\n    metadata: {{labels: {{app: web}}}}\n    spec:\n      containers:\n      \
         - {{name: app, image: '{image}', resources: {{limits: {{cpu: 1000m}}}}}}\n"
    )
}

fn definition(ns: &Namespace) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: widgets.{ns}.example.com}}\n\
         spec:\n  group: {ns}.example.com\n  scope: Namespaced\n  names: {{kind: Widget, plural: widgets}}\n  versions:\n  \
         - {{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: \
         {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}\n"
    )
}

fn write_objects(tf: &Workspace, documents: &[&str]) {
    tf.file("objects.yaml", documents.join("---\n"));
}

fn uid(object: &Value) -> Value {
    object["metadata"]["uid"].clone()
}

#[test]
fn a_published_file_is_applied_previewed_repaired_pruned_and_destroyed() {
    let ns = Namespace::reserve("manifest");
    let tf = tofu(&ns);
    let namespace = format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: {ns}}}\n");
    let widget = format!(
        r#"{{"apiVersion": "v1", "kind": "List", "items": [{{"apiVersion": "{ns}.example.com/v1", "kind": "Widget", "metadata": {{"name": "w"}}}}]}}
"#
    );
    let secret = |value| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: key}}\nstringData: {{key: {value}}}\n"
        )
    };
    let first = [
        &widget,
        "# nothing\n",
        &deployment("app:1"),
        &secret("first-secret"),
        &config_map("old", ""),
        &definition(&ns),
        &namespace,
    ];
    tf.file(
        "objects.yaml",
        format!("\u{feff}{}", first.join("---\n").replace('\n', "\r\n")),
    );
    tf.write(FROM_FILE);
    tf.apply()
        .assert_contains(format!("Widget {ns}/w"))
        .assert_lacks("refused");
    assert_eq!(
        ns.get("deployment", "web")["status"]["availableReplicas"],
        1
    );
    assert!(ns.get("deployment", "web")["metadata"]["labels"].is_null());
    tf.assert_empty_plan();

    ns.patch(
        "secret",
        "key",
        json!({"stringData": {"key": "edited-secret"}}),
    );
    write_objects(
        &tf,
        &[
            &widget,
            &deployment("app:2"),
            &secret("second-secret"),
            &definition(&ns),
            &namespace,
        ],
    );
    tf.apply()
        .assert_contains(r#"containers[name=app].image: "app:1" -> "app:2""#)
        .assert_contains(format!("ConfigMap {ns}/old"))
        .assert_contains("~ data.key")
        .assert_lacks("-secret");
    assert!(!ns.exists("configmap", "old"));
    assert_eq!(
        ns.get("secret", "key")["data"]["key"],
        "c2Vjb25kLXNlY3JldA=="
    );
    tf.assert_empty_plan();

    tf.destroy();
    assert!(!ns.exists("namespace", ns.name()));
}

#[test]
fn a_definition_and_its_object_may_be_separate_resources() {
    let ns = Namespace::new("separate");
    let tf = terraform(&ns);
    write_objects(&tf, &[&definition(&ns)]);
    tf.write(format!(
        r#"{FROM_FILE}
        resource "terraform_data" "later" {{ input = 3 }}
        resource "windlass_manifest" "widget" {{
          object = {{
            apiVersion = "{ns}.example.com/v1"
            kind       = "Widget"
            metadata   = {{ name = "w", namespace = var.namespace }}
            spec       = {{ size = terraform_data.later.output }}
          }}
          wait_for = [{{ field = "spec.size", value = "3" }}]
        }}"#
    ));
    tf.apply();
    assert_eq!(
        ns.get(&format!("widgets.{ns}.example.com"), "w")["spec"]["size"],
        3
    );
    tf.assert_empty_plan();
    tf.destroy();
}

#[test]
fn a_failed_create_is_resumed_and_a_failed_update_is_undone() {
    let ns = Namespace::new("resumed");
    let tf = tofu(&ns);
    tf.write(FROM_FILE);
    let misspelt = deployment(image::READY).replace("selector", "replicaz: 1\n  selector");
    write_objects(&tf, &[&config_map("a", "x: one"), &misspelt]);
    tf.apply_error()
        .assert_contains("refused in a dry run")
        .assert_contains("replicaz")
        .assert_contains("stay in the cluster");
    let made = uid(&ns.get("configmap", "a"));

    let sound = [config_map("a", "x: two"), deployment(image::READY)];
    write_objects(&tf, &[&sound[0], &sound[1]]);
    tf.apply().assert_contains("was resumed");
    assert_eq!(uid(&ns.get("configmap", "a")), made);

    write_objects(
        &tf,
        &[
            &config_map("a", "x: three"),
            &config_map("b", ""),
            &misspelt,
        ],
    );
    tf.apply_error();
    write_objects(&tf, &[&sound[0], &sound[1]]);
    tf.apply()
        .assert_contains(format!("ConfigMap {ns}/b"))
        .assert_contains("did not finish");
    assert_eq!(ns.get("configmap", "a")["data"]["x"], "two");
    assert!(!ns.exists("configmap", "b"));
}

#[test]
fn an_existing_object_is_refused_until_it_is_imported() {
    let ns = Namespace::new("import");
    ns.kubectl(&[
        "create",
        "configmap",
        "a",
        "--from-literal=x=one",
        "--from-literal=old=one",
    ]);
    ns.patch("configmap", "a", json!({"data": {"theirs": "one"}}));
    let made = uid(&ns.get("configmap", "a"));
    let tf = tofu(&ns);
    tf.write(FROM_FILE);
    write_objects(&tf, &[&config_map("a", "x: one")]);
    tf.apply_error().assert_contains("take_ownership");

    tf.write(format!(
        "{FROM_FILE}\nimport {{\n to = windlass_manifest.it\n id = \"v1/ConfigMap/{ns}/a\"\n}}"
    ));
    tf.apply()
        .assert_contains("- data.old")
        .assert_lacks("data.theirs");
    let live = ns.get("configmap", "a");
    assert_eq!(
        (uid(&live), &live["data"]),
        (made, &json!({"x": "one", "theirs": "one"}))
    );
    tf.assert_empty_plan();
}

#[test]
fn other_providers_manifests_move_without_a_restart() {
    for cli in Cli::BOTH {
        let ns = Namespace::new("moved");
        let tf = crate::connected(cli, &ns);
        tf.require("kubectl");
        tf.require("kubernetes");
        let providers = r#"provider "kubectl" { config_path = var.kubeconfig }
            provider "kubernetes" { config_path = var.kubeconfig }"#;
        let map = |data| {
            format!(
                r#"{{ apiVersion = "v1", kind = "ConfigMap", metadata = {{ name = "a", namespace = var.namespace }}, data = {{ {data} }} }}"#
            )
        };
        write_objects(
            &tf,
            &[&deployment(image::READY).replace("name: web}", "name: web, labels: {old: one}}")],
        );
        tf.write(format!(
            r#"{providers}
            resource "kubectl_manifest" "web" {{
              yaml_body          = file("objects.yaml")
              override_namespace = var.namespace
              wait_for_rollout   = false
            }}
            resource "kubernetes_manifest" "map" {{ manifest = {} }}"#,
            map(r#"x = "one", old = "one""#)
        ));
        tf.apply();
        let before = ns.get("deployment", "web");

        write_objects(&tf, &[&deployment(image::READY)]);
        tf.write(format!(
            r#"{providers}
            {FROM_FILE}
            resource "windlass_manifest" "map" {{ object = {} }}
            moved {{
              from = kubectl_manifest.web
              to   = windlass_manifest.it
            }}
            moved {{
              from = kubernetes_manifest.map
              to   = windlass_manifest.map
            }}"#,
            map(r#"x = "one""#)
        ));
        tf.apply()
            .assert_contains("0 added, 2 changed, 0 destroyed");
        let after = ns.get("deployment", "web");
        assert_eq!(
            (uid(&after), &after["spec"]),
            (uid(&before), &before["spec"])
        );
        assert!(
            after["metadata"]["labels"].is_null(),
            "{}",
            after["metadata"]
        );
        assert_eq!(ns.get("configmap", "a")["data"], json!({"x": "one"}));
    }
}

#[test]
fn write_only_text_is_sent_with_its_version_and_never_stored() {
    let ns = Namespace::new("write-only");
    let tf = tofu(&ns);
    let apply = |value: &str, version: u8, timeout: u16| {
        tf.write(format!(
            r#"resource "windlass_manifest" "it" {{
              yaml_wo = "{{apiVersion: v1, kind: Secret, metadata: {{name: key}}, stringData: {{key: {value}}}}}"
              yaml_wo_version = {version}
              namespace       = var.namespace
              timeout         = {timeout}
            }}"#
        ));
        tf.apply().assert_lacks(value);
        assert!(!tf.state_text().contains(value));
        ns.get("secret", "key")["data"]["key"].clone()
    };
    let first = apply("first-secret", 1, 300);
    assert_eq!(apply("second-secret", 1, 200), first);
    assert_ne!(apply("second-secret", 2, 200), first);
    // The destroy of a tainted resource gets neither the text nor private state.
    tf.run(&["taint", "windlass_manifest.it"]).assert_success();
    assert_eq!(apply("first-secret", 2, 200), first);
    tf.destroy();
    assert!(!ns.exists("secret", "key"));
}

#[test]
fn an_edited_write_only_object_is_sent_again_and_the_others_are_not() {
    let ns = Namespace::new("write-only-drift");
    let tf = tofu(&ns);
    let configure = |value: &str| {
        let data = format!("key: {value}");
        write_objects(&tf, &[&config_map("a", &data), &config_map("b", &data)]);
    };
    tf.write(FROM_FILE.replace("yaml      =", "yaml_wo_version = 1\nyaml_wo ="));
    configure("first");
    tf.apply();

    configure("second");
    ns.patch("configmap", "a", json!({"data": {"key": "edited"}}));
    tf.apply()
        .assert_contains("data.key")
        .assert_lacks("edited");
    let value = |name| ns.get("configmap", name)["data"]["key"].clone();
    assert_eq!([value("a"), value("b")], ["second", "first"]);
    tf.assert_empty_plan();
    tf.destroy();
    assert!(!ns.exists("configmap", "a") && !ns.exists("configmap", "b"));
}

#[test]
fn an_imported_secret_keeps_its_data_until_the_arguments_give_some() {
    let ns = Namespace::new("import-secret");
    ns.kubectl(&[
        "create",
        "secret",
        "generic",
        "key",
        "--from-literal=key=one",
    ]);
    let tf = tofu(&ns);
    write_objects(
        &tf,
        &["{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: two}}"],
    );
    tf.write(FROM_FILE.replace('}', "lifecycle { ignore_changes = [yaml] }\n}"));
    tf.import("windlass_manifest.it", format!("v1/Secret/{ns}/key"));
    assert!(!tf.state_text().contains("b25l"));
    tf.apply();
    tf.assert_empty_plan();
    assert_eq!(ns.get("secret", "key")["data"], json!({"key": "b25l"}));

    tf.write(FROM_FILE);
    tf.apply();
    assert_eq!(ns.get("secret", "key")["data"], json!({"key": "dHdv"}));
}

#[test]
fn the_printed_import_works_when_only_some_of_the_objects_exist() {
    let ns = Namespace::new("import-some");
    ns.kubectl(&["create", "deployment", "web", "--image=app:1"]);
    let tf = tofu(&ns);
    write_objects(&tf, &[&config_map("a", "x: one"), &deployment("app:1")]);
    tf.write(FROM_FILE);
    let id = format!("apps/v1/Deployment/{ns}/web");
    tf.apply_error().assert_contains(format!("id = \"{id}\""));
    tf.import("windlass_manifest.it", id);
    tf.apply();
    tf.assert_empty_plan();
    tf.destroy();
    assert!(!ns.exists("configmap", "a") && !ns.exists("deployment", "web"));
}

#[test]
fn bad_input_is_refused_without_a_cluster() {
    let map = config_map("a", "key: hunter2");
    let yaml = |text: &str| format!("yaml = {}", json!(text));
    let cases = [
        (yaml(&format!("{map}---\ndata: [hunter2\nkind: x")), "broken at line"),
        (yaml(&format!("{map}---\napiVersion: v1\n")), "document 2, at line 6, is invalid: the object has no kind"),
        (yaml(&format!("{map}---\n{map}")), "ConfigMap default/a is in document 1 (line 1) and in document 2 (line 6)"),
        (yaml(&format!("{map}{map}")), "line 6 gives its document a second kind"),
        (format!("{}\nwait_for = [{{ kind = \"Job\", condition = \"Complete\" }}]", yaml(&map)), "no such object to wait for"),
        (r#"object = { apiVersion = "v1", kind = "Pod" }"#.into(), "the Pod has no metadata.name"),
        (r#"object = { apiVersion = "v1", kind = "Secret", metadata = { name = "a" }, data = { a = "eA==" } }"#.into(), "would print"),
        (yaml("# nothing\n"), "has no objects"),
(yaml(&map).replace("yaml", "yaml_wo"), "go together"),
        (String::new(), "Set exactly one"),
    ];
    let tf = offline(Cli::Tofu);
    let resource = |(index, (body, _)): (usize, &(String, &str))| {
        format!("resource \"windlass_manifest\" \"r{index}\" {{\n{body}\n}}")
    };
    tf.write(
        cases
            .iter()
            .enumerate()
            .map(resource)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let diagnostics = tf.run(&["validate", "-json"]).json()["diagnostics"].clone();
    let text: Vec<_> = diagnostics
        .as_array()
        .unwrap()
        .iter()
        .map(|found| format!("{} {}", found["summary"], found["detail"]))
        .collect();
    let text = text.join("\n");
    for (_, expected) in cases {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
    assert!(!text.contains("hunter2"), "{text}");
}

#[test]
fn names_stay_whole_when_a_secret_holds_them() {
    let ns = Namespace::new("names");
    let tf = tofu(&ns);
    tf.file("objects.yaml", format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: db, labels: {{a: '!'}}}}\nstringData: {{a: {ns}, b: db}}\n"));
    tf.write(FROM_FILE);

    let said = tf
        .apply_error()
        .assert_contains(format!("Secret {ns}/db"))
        .text();
    assert!(
        !said.contains("(sensitive value)/") && !said.contains("/(sensitive value)"),
        "{said}"
    );
}
