//! `terraform query`, and import by identity. OpenTofu 1.11 has neither.

use std::fs;

use serde_json::{Value, json};
use testbed::{Chart, Namespace, Workspace, items, text};

use crate::{terraform, with_repository};

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Release.Name }}\n\
                      stringData:\n  url: db://{{ .Values.db.login }}@db\n";

const ROOT_CA: &str = "field_selector = \"metadata.name=kube-root-ca.crt\"";

fn query(tf: &Workspace, lists: &[(&str, &str, &str)]) {
    let blocks = lists.iter().map(|(kind, name, config)| {
        format!("list \"windlass_{kind}\" \"{name}\" {{\nprovider = windlass\nconfig {{\n{config}\n}}\n}}\n")
    });
    tf.file("main.tfquery.hcl", blocks.collect::<String>());
}

/// The name of each result, after that of its `list` block.
fn found(tf: &Workspace) -> Vec<String> {
    let printed = tf.run(&["query", "-json"]).assert_success().text();
    let events = printed.lines().flat_map(serde_json::from_str::<Value>);
    let results = events.filter_map(|event| {
        let result = event.get("list_resource_found")?;
        let list = text(&result["address"]).rsplit('.').next()?;
        Some(format!("{list} {}", text(&result["display_name"])))
    });
    let mut results: Vec<_> = results.collect();
    results.sort();
    results
}

fn identities(tf: &Workspace) -> Vec<Value> {
    let state = tf.state();
    let resources = items(&state["resources"]).iter();
    resources
        .map(|it| it["instances"][0]["identity"].clone())
        .collect()
}

/// Makes two releases and three objects with other tools.
fn populate(ns: &Namespace, tf: &Workspace) {
    let chart = tf.chart(&Chart::web().template("secret.yaml", SECRET));
    let chart = chart.to_str().unwrap();
    let values = "message=found,build=20240101,db.login=swordfish,db.port=5432";
    let install = |name, labels| {
        ns.helm(&[
            "upgrade",
            "--install",
            name,
            chart,
            "--set",
            values,
            "--labels",
            labels,
        ])
    };
    install("web", "team=shop");
    // Only an older record of this one has the label.
    install("other", "team=shop");
    install("other", "team=bank");
    ns.apply_yaml(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: page, labels: {team: shop}}, data: {a: '${1}'}}\n---\n\
         {apiVersion: v1, kind: ConfigMap, metadata: {name: unlabelled}}",
    );
    tf.file(
        "secret.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}",
    );
    ns.kubectl(&[
        "apply",
        "-f",
        tf.path().join("secret.yaml").to_str().unwrap(),
    ]);
}

#[test]
fn releases_and_objects_are_found_and_imported_in_bulk() {
    let ns = Namespace::new("query");
    let tf = terraform(&ns);
    populate(&ns, &tf);
    ns.wait_for("configmap", "kube-root-ca.crt", |_| true);

    let here = format!("namespace = \"{ns}\"\nskip_managed = true");
    let of_kind = |kind| format!("{here}\napi_version = \"v1\"\nkind = \"{kind}\"\n");
    let team = "label_selector = \"team=shop\"";
    query(
        &tf,
        &[
            ("helm_release", "charts", &format!("{here}\n{team}")),
            ("manifest", "pages", &(of_kind("ConfigMap") + team)),
            ("manifest", "secrets", &of_kind("Secret")),
            ("manifest", "roots", &(of_kind("ConfigMap") + ROOT_CA)),
        ],
    );
    assert_eq!(
        found(&tf),
        [
            format!("charts {ns}/web"),
            format!("pages v1/ConfigMap/{ns}/page"),
            format!("secrets v1/Secret/{ns}/login"),
        ]
    );

    tf.run(&["query", "-generate-config-out=made.tf"])
        .assert_success();
    let made = fs::read_to_string(tf.path().join("made.tf")).unwrap();
    tf.file("made.tf", with_repository(&made, "./charts"));
    let applied = tf.apply();
    applied
        .assert_contains("3 imported")
        .assert_contains("keep its revision");
    for secret in ["swordfish", "hunter2", "aHVudGVyMg"] {
        let everything = [&*made, &applied.text(), &tf.state_text()].concat();
        assert!(!everything.contains(secret), "{secret} in {everything}");
    }
    let release = tf.attributes("windlass_helm_release.charts_0");
    assert_eq!(
        json!([
            release["revision"],
            release["values_object"]["value"],
            release["set"],
            release["ignore_values"]
        ]),
        json!([1, {"message": "found", "db": {"port": 5432}}, {"build": "20240101"}, ["db.login"]])
    );
    assert_eq!(ns.get("configmap", "page")["data"], json!({"a": "${1}"}));
    assert_eq!(
        ns.get("secret", "login")["data"],
        json!({"password": "aHVudGVyMg=="})
    );
    assert_eq!(
        identities(&tf)[..2],
        [
            json!({"namespace": ns.name(), "name": "web"}),
            json!({"api_version": "v1", "kind": "ConfigMap", "namespace": ns.name(), "name": "page"}),
        ]
    );
    tf.assert_empty_plan();
    assert_eq!(found(&tf), [""; 0]);

    tf.file(
        "main.tfquery.hcl",
        format!(
            "list \"windlass_manifest\" \"few\" {{\nprovider = windlass\nlimit = 1\nconfig {{\n{}include_owned = true\n}}\n}}",
            of_kind("Secret")
        ),
    );
    tf.run(&["query"])
        .assert_success()
        .assert_contains("Only 1 of 5 results");
    query(&tf, &[("manifest", "none", &of_kind("Unheard"))]);
    tf.run(&["query"])
        .assert_failure()
        .assert_contains("cannot be listed");
}

#[test]
fn a_manifest_has_an_identity_while_it_has_one_object() {
    let ns = Namespace::new("identity");
    let tf = terraform(&ns);
    let write = |names: &[&str]| {
        let objects = names.iter().map(
            |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}),
        );
        let list =
            json!({"apiVersion": "v1", "kind": "List", "items": objects.collect::<Vec<_>>()});
        tf.write(format!("resource \"windlass_manifest\" \"it\" {{\nnamespace = var.namespace\nobject = {list}\n}}"));
        tf.apply();
        identities(&tf).remove(0)
    };
    assert_eq!(write(&["a"])["name"], "a");
    assert_eq!(write(&["a", "b"]), Value::Null);
    assert_eq!(write(&["b"])["name"], "b");
}
