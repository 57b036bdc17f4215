//! The output `changes`: it is true, and the plan that the CLI makes during an apply agrees with it.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use testbed::{Chart, Namespace, Plan, Program, image, repository_root};

use crate::{terraform, tofu};

const WEB: &str = "windlass_helm_release.web";

fn release(name: &str, arguments: &str) -> String {
    format!(
        "resource \"windlass_helm_release\" \"{name}\" {{\n  name = \"{name}\"\n  namespace = var.namespace\n  \
         chart = \"./charts/{name}\"\n{arguments}\n}}\n"
    )
}

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {data}\n")
}

/// Returns `None` if the output is unknown.
fn changes(plan: &Plan, address: &str) -> Option<BTreeMap<String, String>> {
    serde_json::from_value(plan.after(address)["changes"].clone()).unwrap()
}

#[test]
fn chance_and_the_clock_leave_it_known_unless_they_name_an_object() {
    let ns = Namespace::new("chance");
    let tf = tofu(&ns);
    let secret = r#"{{- $old := lookup "v1" "Secret" .Release.Namespace "kept" }}
apiVersion: v1
kind: Secret
metadata: {name: kept}
data:
  password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 16 | b64enc }}{{ end }}
"#;
    let volatile = "key: {{ randAlphaNum 8 | quote }}\n  at: {{ now | toString | quote }}\n  \
                    ca: {{ (genCA \"ca\" 1).Cert | quote }}";
    let web = Chart::web()
        .template("kept.yaml", secret)
        .template("volatile.yaml", config_map("volatile", volatile))
        .hook("migrate", "pre-upgrade", image::READY);
    tf.chart(&web);
    let named = config_map("n{{ randNumeric 8 }}", "a: {{ .Values.message }}");
    tf.chart(&Chart::new("named").template("a.yaml", named));
    tf.provider(format!(
        "config_path = {:?}\npreview = \"full\"",
        ns.kubeconfig()
    ));
    let write = |message: &str| {
        let set = format!("set = {{ message = \"{message}\" }}");
        tf.write(release("web", &set) + &release("named", &set));
    };

    write("one");
    let install = tf.plan();
    assert_eq!(
        changes(&install, WEB).unwrap()[&format!("Secret {ns}/kept")],
        "create"
    );
    install.apply();

    write("two");
    let upgrade = tf.plan();
    let known = changes(&upgrade, WEB).unwrap();
    assert_eq!(
        known[&format!("ConfigMap {ns}/volatile")],
        "update\n~ data.at: (known after apply)\n~ data.ca: (known after apply)\n~ data.key: (known after apply)"
    );
    assert_eq!(
        known[&format!("ConfigMap {ns}/web")],
        "update\n~ data.message: \"one\" -> \"two\""
    );
    assert_eq!(known["Hook Job web-migrate"], "run (pre-upgrade)");
    assert!(!known.contains_key(&format!("Secret {ns}/kept")));
    assert_eq!(changes(&upgrade, "windlass_helm_release.named"), None);
    let server = ns.host().trim_start_matches("https://");
    upgrade
        .assert_contains(format!("Release {ns}/named will be upgraded ({server})"))
        .assert_lacks(format!("Warning: Release {ns}/web"));
    upgrade.apply();
    assert_eq!(tf.attributes(WEB)["changes"], json!(known));
    tf.refresh();
    assert_eq!(tf.attributes(WEB)["changes"], json!({}));
}

#[test]
fn it_is_unknown_where_the_same_apply_may_change_the_answer() {
    let ns = Namespace::new("same-apply");
    let tf = terraform(&ns);
    let group = format!("{ns}.example.com");
    let has_crd = format!("{{{{ .Capabilities.APIVersions.Has \"{group}/v1\" }}}}");
    let has_secret = r#"{{ not (empty (lookup "v1" "Secret" .Release.Namespace "late")) }}"#;
    let charts = [
        ("crd", format!("a: '{has_crd}'")),
        ("secret", format!("a: '{has_secret}'")),
        (
            "nested",
            format!(
                "a: '{{{{ and (.Capabilities.APIVersions.Has \"{group}/v1\") (.Capabilities.APIVersions.Has \"{group}/v1/Thing\") }}}}'"
            ),
        ),
        ("idle", format!("a: b # {has_crd}")),
    ];
    for (name, data) in &charts {
        let data = format!("{data}\n  message: {{{{ .Values.message }}}}");
        tf.chart(&Chart::new(name).template("a.yaml", config_map(name, &data)));
    }
    let releases = |arguments: &str| {
        charts
            .iter()
            .map(|it| release(it.0, arguments))
            .collect::<String>()
    };
    tf.write(releases("set = { message = \"one\" }"));
    tf.apply();

    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("things.{group}")},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": "Thing", "plural": "things"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "late"}});
    tf.set("first", format!("{crd}\n---\n{secret}"));
    tf.write(
        releases("set = { message = \"two\" }\ndepends_on = [windlass_manifest.first]")
            + "resource \"windlass_manifest\" \"first\" {\n  yaml = var.first\n  namespace = var.namespace\n}\n",
    );
    let plan = tf.plan();
    let is_known = |name| changes(&plan, &format!("windlass_helm_release.{name}")).is_some();
    assert_eq!(
        ["crd", "nested", "secret", "idle"].map(is_known),
        [false, false, false, true]
    );
    plan.apply();
    for name in ["crd", "nested", "secret"] {
        assert_eq!(ns.get("configmap", name)["data"]["a"], "true");
    }
}

#[test]
fn a_saved_plan_survives_a_hand_edit_and_deletes_nothing_that_it_did_not_know() {
    let ns = Namespace::new("saved");
    let tf = tofu(&ns);
    let extra = format!(
        "{{{{ if .Values.extra }}}}\n{}{{{{ end }}}}",
        config_map("extra", "a: b")
    );
    let chart = tf.chart(&Chart::web().template("extra.yaml", extra));
    let write = |message: &str| {
        tf.file("message", message);
        tf.write(release("web", "set_file = { message = \"message\" }"));
    };
    write("one");
    tf.apply();

    ns.patch("deployment", "web", json!({"spec": {"replicas": 4}}));
    let repair = changes(&tf.plan(), WEB).unwrap();
    assert_eq!(
        repair[&format!("Deployment {ns}/web")],
        "repair\n! spec.replicas: 4 -> 1"
    );

    let ignored =
        "set_file = { message = \"message\" }\nignore_fields = [{ path = \"spec.replicas\" }]";
    tf.write(release("web", ignored));
    assert_eq!(changes(&tf.plan(), WEB), Some(BTreeMap::new()));

    write("two");
    let plan = tf.plan();
    ns.delete("service", "web");
    ns.patch("configmap", "web", json!({"data": {"message": "by hand"}}));
    plan.apply();
    assert_eq!(ns.get("configmap", "web")["data"]["message"], "two");

    tf.write(release(
        "web",
        "set = { message = \"two\" }\non_drift = \"ignore\"",
    ));
    tf.apply();
    ns.patch("deployment", "web", json!({"spec": {"replicas": 4}}));
    tf.write(release(
        "web",
        "set = { message = \"two\", unused = 1 }\non_drift = \"ignore\"",
    ));
    tf.plan().assert_contains("spec.replicas: 4 -> 1");

    write("reviewed");
    let plan = tf.plan();
    tf.file("message", "edited");
    plan.apply_error().assert_contains("set_file_digest");
    assert_eq!(ns.get("configmap", "web")["data"]["message"], "two");

    let plan = tf.plan();
    ns.helm(&[
        "upgrade",
        "web",
        chart.to_str().unwrap(),
        "--reuse-values",
        "--force-conflicts",
        "--set=extra=true",
    ]);
    plan.apply_error()
        .assert_contains("was made after the plan")
        .assert_contains(format!("ConfigMap {ns}/extra"));
    let plan = tf.plan();
    assert_eq!(
        changes(&plan, WEB).unwrap()[&format!("ConfigMap {ns}/extra")],
        "delete"
    );
    plan.apply();
}

fn deployment(replicas: u32, pod: &Value) -> Value {
    let mut spec = json!({"containers": [{"name": "app", "image": image::READY}]});
    spec.as_object_mut()
        .unwrap()
        .extend(pod.as_object().cloned().unwrap_or_default());
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app"},
        "spec": {
            "replicas": replicas, "selector": {"matchLabels": {"app": "app"}},
            "template": {"metadata": {"labels": {"app": "app"}}, "spec": spec},
        },
    })
}

const MANIFEST: &str =
    "resource \"windlass_manifest\" \"app\" {\n  yaml = var.yaml\n  namespace = var.namespace\n}\n";

#[test]
fn an_import_admits_a_restart_and_an_autoscaler_keeps_its_replicas() {
    let ns = Namespace::new("import-restart");
    let tf = tofu(&ns);
    ns.apply_as(
        "HashiCorp",
        deployment(1, &json!({"enableServiceLinks": false})),
    );
    tf.set("yaml", deployment(1, &Value::Null).to_string());
    tf.write(format!(
        "{MANIFEST}import {{\n  to = windlass_manifest.app\n  id = \"apps/v1/Deployment/{ns}/app\"\n}}\n"
    ));
    let plan = tf.plan();
    plan.assert_contains("update (restarts its pods)")
        .assert_contains("- spec.template.spec.enableServiceLinks");
    plan.apply();

    ns.apply(json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "app"},
        "spec": {"maxReplicas": 5, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "app"}},
    }));
    tf.set(
        "yaml",
        deployment(2, &json!({"hostNetwork": true})).to_string(),
    );
    tf.plan()
        .assert_contains("spec.replicas is left to its autoscaler");
    ns.patch("deployment", "app", json!({"spec": {"replicas": 3}}));
    assert_eq!(
        changes(&tf.plan(), "windlass_manifest.app").unwrap()[&format!("Deployment {ns}/app")],
        "update (restarts its pods)\n+ spec.template.spec.hostNetwork: true"
    );
}

#[test]
fn an_update_that_grew_a_claim_and_failed_can_be_undone() {
    let ns = Namespace::new("undo-growth");
    let tf = tofu(&ns);
    ns.apply(json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": ns.name()},
        "provisioner": "example.com/disks", "allowVolumeExpansion": true,
    }));
    let write = |size: &str, replicas: i32| {
        let spec = json!({
            "accessModes": ["ReadWriteOnce"], "storageClassName": ns.name(), "resources": {"requests": {"storage": size}},
        });
        let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": spec});
        let (mut set, mut other) = (deployment(1, &Value::Null), deployment(1, &Value::Null));
        (set["kind"], other["spec"]["replicas"]) = ("StatefulSet".into(), replicas.into());
        set["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": "disk"}, "spec": spec}]);
        set["spec"]["template"]["spec"]["volumes"] =
            json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
        tf.set("yaml", format!("{claim}\n---\n{set}\n---\n{other}"));
    };
    let sizes = || {
        ["data", "disk-app-0"]
            .map(|name| ns.get("pvc", name)["spec"]["resources"]["requests"]["storage"].clone())
    };
    tf.write(MANIFEST);
    write("1Gi", 1);
    tf.apply();
    write("2Gi", -1);
    tf.apply_error();
    assert_eq!(sizes(), ["2Gi", "2Gi"]);

    write("1Gi", 1);
    tf.apply();
    tf.assert_empty_plan();
    assert_eq!(sizes(), ["2Gi", "2Gi"]);
    write("512Mi", 1);
    tf.plan_error().assert_contains("shrinks");
}

#[test]
fn a_user_who_may_only_read_gets_one_line_and_an_unknown_argument_a_note() {
    let ns = Namespace::new("reader");
    let tf = tofu(&ns);
    tf.chart(&Chart::web());
    tf.write(release("web", ""));
    tf.apply();
    let rules = json!([{"apiGroups": ["", "apps", "autoscaling"], "resources": ["*"], "verbs": ["get", "list"]}]);
    tf.connect(&ns.user(rules));
    tf.write(release("web", "set = { message = \"two\" }"));
    let printed = tf.plan().assert_contains("Dry runs were skipped").text();
    assert_eq!(printed.matches("Warning: Release").count(), 0, "{printed}");

    tf.write(release("web", "set = { message = timestamp() }"));
    tf.plan()
        .assert_contains(format!("Release {ns}/web has no preview"))
        .assert_contains("`set`");
}

#[test]
fn the_policy_of_the_guide_refuses_a_plan_that_deletes_a_claim() {
    let ns = Namespace::new("policy");
    let tf = terraform(&ns);
    let policy = repository_root().join("examples/policy/no-data-loss.jq");
    let guide = fs::read_to_string(repository_root().join("docs/guides/reviewing-a-plan.md"));
    assert!(
        guide
            .unwrap()
            .contains(&fs::read_to_string(&policy).unwrap())
    );
    let verdict = || {
        tf.file("plan.json", tf.plan().json().to_string());
        let mut jq = Program::Jq.command();
        jq.arg("-rf").arg(&policy).arg(tf.path().join("plan.json"));
        String::from_utf8(jq.output().unwrap().stdout).unwrap()
    };
    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    });
    let settings = config_map("settings", "a: b");
    tf.set("yaml", format!("{settings}---\n{claim}"));
    tf.write(MANIFEST.replace(
        "\n}",
        "\n  wait = false\n  allow_delete = [\"PersistentVolumeClaim/data\"]\n}",
    ));
    assert_eq!(verdict(), "");
    tf.apply();
    tf.set("yaml", settings);
    assert_eq!(
        verdict(),
        format!("windlass_manifest.app may delete PersistentVolumeClaim {ns}/data\n")
    );
}
