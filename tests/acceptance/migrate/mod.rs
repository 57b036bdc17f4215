//! Moving from the real helm, kubernetes and kubectl providers.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};
use testbed::{Chart, Cli, Namespace, Workspace};

use crate::tofu;

const PROVIDER: &str = env!("CARGO_BIN_EXE_terraform-provider-windlass");
const PASSWORD: &str = "c0rrect-h0rse-battery";
const NAMESPACED: [&str; 13] = [
    "secret",
    "configmap",
    "serviceaccount",
    "role",
    "rolebinding",
    "resourcequota",
    "limitrange",
    "networkpolicy",
    "service",
    "ingress",
    "persistentvolumeclaim",
    "poddisruptionbudget",
    "deployment",
];
const CLUSTER_WIDE: [&str; 5] = [
    "namespace",
    "clusterrole",
    "clusterrolebinding",
    "storageclass",
    "priorityclass",
];

/// The objects with their UIDs, and without what changes when they only get a new owner.
fn snapshot(ns: &Namespace, namespaced: &[&str], cluster_wide: &[&str]) -> BTreeMap<String, Value> {
    let listed = namespaced
        .iter()
        .flat_map(|kind| ns.list(kind).into_iter().map(move |object| (kind, object)));
    let named = cluster_wide
        .iter()
        .map(|kind| (kind, ns.get(kind, ns.name())));
    let essence = |(kind, mut object): (&&str, Value)| {
        let metadata = object["metadata"].take();
        let is_mark = |key: &str| {
            key.contains("windlass.dev/") || key.ends_with("/last-applied-configuration")
        };
        for field in ["labels", "annotations"] {
            let mut entries = metadata[field].as_object().cloned().unwrap_or_default();
            entries.retain(|key, _| !is_mark(key) && key != "modifiedAt");
            object[field] = entries.into();
        }
        (object["uid"], object["status"]) = (metadata["uid"].clone(), Value::Null);
        (format!("{kind}/{}", metadata["name"]), object)
    };
    listed.chain(named).map(essence).collect()
}

#[track_caller]
fn assert_same(before: &BTreeMap<String, Value>, after: &BTreeMap<String, Value>) {
    assert_eq!(
        before.keys().collect::<Vec<_>>(),
        after.keys().collect::<Vec<_>>()
    );
    let changed = before
        .iter()
        .filter(|(name, object)| after[*name] != **object);
    let changed: Vec<_> = changed
        .map(|(name, object)| format!("{name} was\n{object}\nand is\n{}", after[name]))
        .collect();
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

fn migrate(tf: &Workspace) -> String {
    let output = Command::new(PROVIDER)
        .args(["migrate", "--write", "--recursive"])
        .current_dir(tf.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn await_deployment(ns: &Namespace, name: &str) {
    ns.wait_for("deployment", name, |deployment| {
        deployment["status"]["availableReplicas"] == 1
    });
}

#[test]
fn an_estate_moves_with_one_command_and_one_apply() {
    let ns = Namespace::reserve("estate");
    let tf = Workspace::empty(Cli::Terraform, PROVIDER);
    tf.copy(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/acceptance/migrate/estate"
    ));
    tf.chart(&Chart::web());
    tf.chart(&Chart::new("empty"));
    tf.set("namespace", ns.name());
    tf.set("kubeconfig", ns.kubeconfig());
    tf.set("run", "first");
    tf.set_sensitive("password", PASSWORD);
    tf.run(&["get"]).assert_success();
    tf.apply();
    for name in ["web", "worker"] {
        await_deployment(&ns, name);
    }
    let everything = || {
        (
            snapshot(&ns, &NAMESPACED, &CLUSTER_WIDE),
            ns.names("pod"),
            tf.output("references"),
        )
    };
    let (before, count) = (everything(), tf.addresses().len());
    assert!(count >= 30, "{count}");

    // Data that is write-only or ignored must stay as it is, although the configuration now gives another.
    tf.set("run", "second");
    let report = migrate(&tf);
    assert!(
        report.contains("Converted 27 of 27 resources") && !report.contains(PASSWORD),
        "{report}"
    );
    tf.init();
    tf.apply()
        .assert_contains(format!("0 added, {count} changed, 0 destroyed"))
        .assert_lacks(PASSWORD);

    let after = everything();
    assert_same(&before.0, &after.0);
    assert_eq!((before.1, before.2), (after.1, after.2));
    assert!(
        tf.addresses()
            .iter()
            .all(|address| address.contains("windlass_"))
    );
    assert!(
        ns.get("secret", "rotated")["metadata"]["annotations"]["windlass.dev/owner"].is_string()
    );
    tf.assert_empty_plan();
    assert_eq!(migrate(&tf), "There is nothing to change.\n");
}

#[test]
fn workloads_move_without_a_restart_or_a_second_run() {
    let ns = Namespace::new("typed");
    let tf = tofu(&ns);
    tf.require("kubernetes");
    tf.write(include_str!("workloads/before.tf"));
    tf.apply();
    await_deployment(&ns, "web");
    ns.wait_until_gone("job", "expired");
    let workloads = || {
        snapshot(
            &ns,
            &[
                "deployment",
                "statefulset",
                "daemonset",
                "job",
                "horizontalpodautoscaler",
            ],
            &[],
        )
    };
    let (mut before, shell) = (workloads(), ns.get("pod", "shell"));

    tf.write(include_str!("workloads/after.tf"));
    tf.set("team", "a");
    tf.set("image", "web:2");
    tf.plan()
        .assert_contains("containers[name=web].image")
        .assert_lacks("recreated");
    tf.set("image", "web:1");
    for team in ["a", "b"] {
        tf.set("team", team);
        tf.apply();
        before.get_mut("deployment/\"web\"").unwrap()["labels"] = json!({"team": team});
        assert_same(&before, &workloads());
    }
    assert_eq!(
        ns.get("pod", "shell")["metadata"]["uid"],
        shell["metadata"]["uid"]
    );
    tf.assert_empty_plan();
}
