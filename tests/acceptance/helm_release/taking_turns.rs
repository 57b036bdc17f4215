//! Windlass and the Helm 3 and Helm 4 CLIs take turns with one release.

use serde_json::{Value, json};
use testbed::{Chart, Namespace, Output, Program, Workspace, image};

use crate::tofu;

/// Its ConfigMap holds exactly the value `data`, and each of its keys has a ConfigMap of its own.
fn chart() -> Chart {
    let each = "{{ range $key, $_ := .Values.data }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: key-{{ $key }}}\n{{ end }}";
    Chart::new("app")
        .metadata("appVersion", "7")
        .values("data: {}\nunset: null\n")
        .template("data.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: data}\ndata: {{ toJson .Values.data }}\n")
        .template("each.yaml", each)
        .template("NOTES.txt", "Enjoy {{ .Release.Name }}.")
        .metadata("dependencies", json!([{"name": "part", "version": "1.0.0"}]))
        .subchart(&Chart::new("part").values("size: 1\nunset: null\n"))
        .hook("migrate", "pre-upgrade,pre-rollback,pre-delete", image::READY)
}

struct Turns {
    ns: Namespace,
    tf: Workspace,
    helm: Program,
}

impl Turns {
    fn new(helm: Program) -> Self {
        let ns = Namespace::new("turns");
        let tf = tofu(&ns);
        tf.chart(&chart());
        tf.write(
            r#"resource "windlass_helm_release" "app" {
              name          = "app"
              namespace     = var.namespace
              chart         = "./charts/app"
              values_object = { data = var.data }
            }"#,
        );
        Self { ns, tf, helm }
    }

    fn helm(&self, arguments: &[&str]) -> Output {
        let mut command = self.ns.command(self.helm);
        command.current_dir(self.tf.path()).args(arguments);
        testbed::run(command).assert_success()
    }

    fn apply(&self, data: &Value) {
        self.tf.set("data", data);
        self.tf.apply();
        self.assert_holds(data);
    }

    /// Fields and objects that an earlier revision had must be gone.
    #[track_caller]
    fn assert_holds(&self, data: &Value) {
        assert_eq!(&self.ns.get("configmap", "data")["data"], data);
        let keys: Vec<_> = self
            .ns
            .names("configmap")
            .iter()
            .filter_map(|name| name.strip_prefix("key-").map(str::to_owned))
            .collect();
        assert_eq!(
            keys,
            data.as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<Vec<_>>()
        );
    }

    fn statuses(&self) -> Vec<Value> {
        let history = self.helm(&["history", "app", "--output", "json"]).json();
        history
            .as_array()
            .unwrap()
            .iter()
            .map(|revision| revision["status"].clone())
            .collect()
    }

    #[track_caller]
    fn assert_uninstalled(&self) {
        assert!(!self.ns.exists("configmap", "data"));
        assert!(self.ns.select("secret", "owner=helm").is_empty());
    }
}

fn helm_takes_over_from_windlass(helm: Program) {
    let turns = Turns::new(helm);
    let first = json!({"a": "1", "b": "1"});
    turns.apply(&first);
    let listed = &turns.helm(&["list", "--output", "json"]).json()[0];
    assert_eq!(
        [
            &listed["name"],
            &listed["status"],
            &listed["chart"],
            &listed["app_version"]
        ],
        ["app", "deployed", "app-1.0.0", "7"]
    );
    assert_eq!(
        turns
            .helm(&["get", "values", "app", "--output", "json"])
            .json(),
        json!({"data": first})
    );
    turns
        .helm(&["get", "all", "app"])
        .assert_contains("Enjoy app.")
        .assert_contains("name: app-migrate")
        .assert_contains("name: key-b");

    turns.helm(&[
        "upgrade",
        "app",
        "charts/app",
        "--set-string",
        "data.a=2,data.c=2",
    ]);
    turns.assert_holds(&json!({"a": "2", "c": "2"}));
    turns.apply(&first);
    turns.apply(&json!({"d": "4"}));
    turns.helm(&["rollback", "app", "1"]);
    turns.assert_holds(&first);
    turns.apply(&json!({"d": "4"}));
    assert_eq!(
        turns.statuses(),
        [
            "superseded",
            "superseded",
            "superseded",
            "superseded",
            "superseded",
            "deployed"
        ]
    );

    turns.helm(&["uninstall", "app"]);
    turns.assert_uninstalled();
    assert_eq!(
        turns.tf.plan().actions("windlass_helm_release.app"),
        ["create"]
    );
}

fn windlass_takes_over_from_helm(helm: Program) {
    let turns = Turns::new(helm);
    let first = json!({"a": "1", "b": "1"});
    turns.helm(&[
        "install",
        "app",
        "charts/app",
        "--set-string",
        "data.a=1,data.b=1",
    ]);
    turns.tf.set("data", &first);
    turns
        .tf
        .import("windlass_helm_release.app", format!("{}/app", turns.ns));
    turns.apply(&first);
    assert_eq!(turns.statuses(), ["deployed"]);

    turns.apply(&json!({"a": "2", "c": "2"}));
    turns.helm(&["rollback", "app", "1"]);
    turns.assert_holds(&first);
    turns.tf.set("data", &first);
    turns.tf.apply();
    assert_eq!(turns.statuses(), ["superseded", "superseded", "deployed"]);

    turns.helm(&["upgrade", "app", "charts/app", "--set-string", "data.e=5"]);
    turns.tf.destroy();
    turns.assert_uninstalled();
    assert!(!turns.ns.exists("configmap", "key-e"));
}

#[test]
fn helm_3_takes_over_from_windlass() {
    helm_takes_over_from_windlass(Program::Helm3);
}

#[test]
fn helm_4_takes_over_from_windlass() {
    helm_takes_over_from_windlass(Program::Helm);
}

#[test]
fn windlass_takes_over_from_helm_3() {
    windlass_takes_over_from_helm(Program::Helm3);
}

#[test]
fn windlass_takes_over_from_helm_4() {
    windlass_takes_over_from_helm(Program::Helm);
}
