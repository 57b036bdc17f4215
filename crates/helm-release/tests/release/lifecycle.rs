use helm_release::{Action, Driver, Error, OnDrift};
use serde_json::json;
use testbed::{Chart, Namespace};

use crate::caller::{Caller, RANDOM_SECRET, assert_contains, config_map};

#[test]
fn installs_upgrades_prunes_and_uninstalls() {
    let ns = Namespace::reserve("lifecycle");
    let chart = Chart::web().template(
        "kept.yaml",
        config_map("kept", "helm.sh/resource-policy: keep"),
    );
    let mut web = Caller::new(
        &ns,
        chart.clone().template("old.yaml", config_map("old", "")),
    );
    assert_contains(&web.fail(), &["create_namespace"]);

    web.options.create_namespace = true;
    web.options.max_history = 2;
    assert_eq!(web.converge().observation.revision, 1);
    assert!(web.is_settled());
    assert_eq!(web.converge().observation.revision, 1);

    web.chart = chart;
    assert!(!web.is_settled());
    web.converge();
    assert!(!ns.exists("configmap", "old"));
    web.set("message: bye").converge();
    assert_eq!(web.message(), "bye");
    assert_eq!(web.history(), ["2 superseded", "3 deployed"]);

    assert_contains(&web.uninstall().unwrap().concat(), &["kept"]);
    assert!(ns.exists("configmap", "kept") && !ns.exists("deployment", "web"));
    assert!(web.try_observe().unwrap().is_none());
    assert!(web.uninstall().unwrap().is_empty());
}

#[test]
fn records_live_in_config_maps_with_the_users_labels() {
    let ns = Namespace::new("driver");
    let mut web = Caller::new(&ns, Chart::web());
    web.driver = Driver::ConfigMap;
    web.spec.labels = [("team".to_owned(), "a".to_owned())].into();
    web.converge();
    ns.patch(
        "configmap",
        "sh.helm.release.v1.web.v1",
        json!({"metadata": {"labels": {"theirs": "b"}}}),
    );
    assert!(web.is_settled());

    web.spec.labels.clear();
    web.converge();
    let labels = &ns.get("configmap", "sh.helm.release.v1.web.v2")["metadata"]["labels"];
    assert_eq!((labels.get("team"), &labels["theirs"]), (None, &json!("b")));
    let mut helm = ns.command(testbed::Program::Helm);
    helm.env("HELM_DRIVER", "configmap").args(["status", "web"]);
    testbed::run(helm).assert_contains("REVISION: 2");

    web.driver = Driver::Secret;
    assert!(matches!(
        web.try_observe(),
        Err(Error::DriverChanged { .. })
    ));
}

#[test]
fn drift_is_repaired_without_a_revision_a_hook_or_a_new_password() {
    let ns = Namespace::new("repair");
    let chart = Chart::web().template("secret.yaml", RANDOM_SECRET).hook(
        "migrate",
        "pre-upgrade",
        testbed::image::READY,
    );
    let mut web = Caller::new(&ns, chart);
    web.converge();
    let password = ns.get("secret", "web")["data"].clone();
    ns.delete("secret", "web");
    ns.patch("configmap", "web", json!({"data": {"message": "edited"}}));
    assert_contains(
        &web.observe().drift.join("\n"),
        &["Secret", "missing", "data.message"],
    );

    web.options.on_drift = OnDrift::Warn;
    assert_eq!(web.repair().drift.len(), 2);
    web.options.on_drift = OnDrift::Repair;
    assert!(web.repair().drift.is_empty());
    assert_eq!(
        (ns.get("secret", "web")["data"].clone(), web.message()),
        (password, json!("hello"))
    );
    assert_eq!(web.history(), ["1 deployed"]);
    assert!(!ns.exists("job", "web-migrate") && web.is_settled());
}

#[test]
fn a_create_takes_only_a_release_that_it_made() {
    let ns = Namespace::new("taken");
    let mut web = Caller::new(&ns, Chart::web());
    web.helm_upgrade(&[]);
    assert_contains(&web.plan().unwrap().warnings.concat(), &["import"]);
    assert_contains(
        &web.fail(),
        &["already exists", "import", "upgrade_install"],
    );

    web.options.upgrade_install = true;
    assert_eq!(web.set("message: two").converge().observation.revision, 2);

    web.options.upgrade_install = false;
    assert_contains(&web.twin().fail(), &["already exists"]);
    assert_contains(
        &web.twin().set("message: three").fail(),
        &["already exists"],
    );
    // A caller that has kept its token but lost the rest of its state still finds its own release.
    web.last_applied = None;
    assert_eq!(web.set("message: three").converge().observation.revision, 3);
}

#[test]
fn a_foreign_revision_counts_only_if_it_differs() {
    let ns = Namespace::new("foreign");
    let mut web = Caller::new(&ns, Chart::web());
    web.set("message: ours").converge();
    web.helm_upgrade(&["--set", "message=ours"]);
    assert!(web.is_settled());
    web.helm_upgrade(&["--set", "message=theirs"]);
    assert!(!web.is_settled());
    ns.helm(&["rollback", "web", "1"]);
    assert!(web.is_settled());

    let mut other = web.clone();
    other.chart = Chart::web().template("extra.yaml", config_map("extra", ""));
    other.helm_upgrade(&["--set", "message=ours"]);
    assert!(!web.is_settled());
    assert_eq!(web.plan().unwrap().action, Action::Upgrade);
    web.converge();
    assert!(!ns.exists("configmap", "extra"));
}

#[test]
fn a_rollback_to_another_subchart_is_noticed() {
    let ns = Namespace::new("subchart");
    let with = |name| {
        Chart::new("app").subchart(&Chart::new("part").template("a.yaml", config_map(name, "")))
    };
    let mut app = Caller::new(&ns, with("one"));
    app.converge();
    app.chart = with("two");
    app.converge();
    ns.helm3(&["rollback", "web", "1"]);
    assert!(!app.is_settled());
    app.converge();
    assert!(ns.exists("configmap", "two") && !ns.exists("configmap", "one"));
}

#[test]
fn a_chart_may_hold_its_own_namespace() {
    let ns = Namespace::reserve("own");
    let namespace =
        "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {{ .Release.Namespace }}\n";
    let mut app = Caller::new(&ns, Chart::new("app").template("namespace.yaml", namespace));
    app.options.create_namespace = true;
    let resources = app
        .converge()
        .observation
        .outputs
        .unwrap()
        .resources
        .unwrap();
    assert!(resources.contains_key(&format!("namespace/{ns}")));
    app.uninstall().unwrap();
    assert!(!ns.exists("namespace", ns.name()));
}

#[test]
fn a_full_quota_does_not_prevent_an_uninstall() {
    let ns = Namespace::new("quota");
    let mut web = Caller::new(&ns, Chart::web());
    web.converge();
    ns.apply(json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"secrets": "1"}}}));
    ns.wait_for("resourcequota", "q", |quota| {
        quota["status"]["used"]["secrets"] == "1"
    });
    web.uninstall().unwrap();
    assert!(web.history().is_empty() && !ns.exists("configmap", "web"));
}
