use helm_release::SyncStatus;
use serde_json::{Map, Value, json};
use testbed::{Chart, Fault, Moment, Namespace, Spy};

use crate::caller::{Caller, assert_contains, config_map};

pub(crate) fn crd(group: &str, fields: &[&str]) -> Value {
    let properties: Map<_, _> = fields
        .iter()
        .map(|field| ((*field).to_owned(), json!({"type": "string"})))
        .collect();
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": properties}}}],
        },
    })
}

/// Applies a CRD, and waits until discovery lists its group.
pub(crate) fn define(ns: &Namespace, crd: Value) {
    let group = crd["spec"]["group"].as_str().unwrap().to_owned();
    ns.apply(crd);
    testbed::wait_until("the new API", || {
        ns.kubectl(&["api-versions"]).stdout.contains(&group)
    });
}

/// Its Widget sets the last of `fields`, and is rendered only where the cluster has the kind.
fn chart(group: &str, fields: &[&str]) -> Chart {
    let widget = format!(
        "{{{{ if .Capabilities.APIVersions.Has \"{group}/v1/Widget\" }}}}\napiVersion: {group}/v1\nkind: Widget\nmetadata: {{name: w}}\n{}: x\n{{{{ end }}}}",
        fields.last().unwrap()
    );
    Chart::new("app")
        .file("crds/widget.yaml", crd(group, fields).to_string())
        .template("widget.yaml", widget)
}

fn live_fields(ns: &Namespace, group: &str) -> Vec<String> {
    let crd = ns.get("crd", &format!("widgets.{group}"));
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect()
}

#[test]
fn crds_are_upgraded_first_and_never_deleted() {
    let ns = Namespace::new("crds");
    let (group, spy) = (format!("{ns}.example.com"), Spy::on(&ns));
    let mut app = Caller::new(&spy.access(), chart(&group, &["a"]));
    assert!(app.plan().unwrap().warnings.is_empty());
    app.converge();
    app.chart = chart(&group, &["b"]);
    assert_eq!(app.plan().unwrap().warnings, [""; 0]);
    app.converge();
    assert_eq!(ns.get(&format!("widgets.{group}"), "w")["b"], "x");

    spy.reset();
    app.set("other: 1").converge();
    assert!(
        spy.writes()
            .iter()
            .all(|write| !write.path.contains("customresourcedefinitions"))
    );

    ns.delete("crd", &format!("widgets.{group}"));
    ns.wait_until_gone("crd", &format!("widgets.{group}"));
    app.observe();
    app.converge();
    assert!(app.is_settled());

    app.uninstall().unwrap();
    assert_eq!(live_fields(&ns, &group), ["b"]);
}

#[test]
fn releases_that_share_a_crd_never_downgrade_it() {
    let (first, second) = (Namespace::new("crds-a"), Namespace::new("crds-b"));
    let group = format!("{first}.example.com");
    let (mut old, mut new) = (
        Caller::new(&first, chart(&group, &["a"])),
        Caller::new(&second, chart(&group, &["a"])),
    );
    std::thread::scope(|scope| {
        scope.spawn(|| old.converge());
        new.converge();
    });
    new.chart = chart(&group, &["a", "b"]);
    new.converge();
    assert!(old.is_settled() && new.is_settled());
    assert_contains(
        &old.set("other: 1").converge().warnings.concat(),
        &["left as it is", &format!("{second}/web"), "v1.b"],
    );
    assert_eq!(live_fields(&first, &group), ["a", "b"]);
}

#[test]
fn another_managers_crd_is_taken_only_on_request() {
    let ns = Namespace::new("crds-other");
    let group = format!("{ns}.example.com");
    ns.apply_as("operator", crd(&group, &["b"]));
    let mut app = Caller::new(&ns, chart(&group, &["a", "b"]));
    assert_contains(
        &app.converge().warnings.concat(),
        &["operator", "take_ownership"],
    );
    assert_eq!(live_fields(&ns, &group), ["b"]);

    app.options.take_ownership = true;
    app.set("other: 1").converge();
    assert_eq!(live_fields(&ns, &group), ["a", "b"]);
}

#[test]
fn a_crd_that_helm_installed_is_upgraded_unless_skipped() {
    let ns = Namespace::new("crds-helm");
    let group = format!("{ns}.example.com");
    let mut app = Caller::new(&ns, chart(&group, &["b"]));
    app.helm_upgrade(&["--server-side=false"]);
    app.observe();
    (app.chart, app.spec.skip_crds) = (chart(&group, &["a", "b"]), true);
    app.converge();
    assert_eq!(live_fields(&ns, &group), ["b"]);
    app.spec.skip_crds = false;
    app.converge();
    assert_eq!(live_fields(&ns, &group), ["a", "b"]);
}

#[test]
fn a_crd_that_another_manager_has_taken_over_is_not_downgraded() {
    let ns = Namespace::new("crds-taken");
    let group = format!("{ns}.example.com");
    let mut app = Caller::new(&ns, chart(&group, &["a"]));
    app.converge();
    ns.apply_as("operator", crd(&group, &["a", "newer"]));
    app.chart = chart(&group, &["b", "a"]);
    assert_contains(&app.converge().warnings.concat(), &["operator"]);
    assert_eq!(live_fields(&ns, &group), ["a", "newer"]);
}

#[test]
fn ownership_is_checked_before_crds_are_written() {
    let ns = Namespace::new("crds-refused");
    let group = format!("{ns}.example.com");
    ns.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "theirs"}}));
    let mut app = Caller::new(
        &ns,
        chart(&group, &["a"]).template("theirs.yaml", config_map("theirs", "")),
    );
    assert_contains(&app.fail(), &["not its own"]);
    assert!(app.history().is_empty() && !ns.exists("crd", &format!("widgets.{group}")));
}

#[test]
fn a_subcharts_crd_that_is_edited_by_hand_is_repaired_without_a_revision() {
    let ns = Namespace::new("crds-edited");
    let group = format!("{ns}.example.com");
    let name = format!("widgets.{group}");
    let part = Chart::new("part").file("crds/widget.yaml", crd(&group, &["a", "b"]).to_string());
    let mut app = Caller::new(&ns, Chart::web().subchart(&part));
    app.converge();
    app.set("message: two").converge();
    ns.patch(
        "crd",
        &name,
        json!({"metadata": {"labels": {"theirs": "yes"}}}),
    );
    assert!(app.is_settled());

    let edits: [&dyn Fn(); 2] = [
        &|| _ = ns.patch("crd", &name, json!({"spec": crd(&group, &["a"])["spec"]})),
        &|| {
            ns.delete("crd", &name);
            ns.wait_until_gone("crd", &name);
        },
    ];
    for (edit, line) in edits.into_iter().zip(["spec.versions", "missing"]) {
        edit();
        assert_contains(&app.observe().drift.concat(), &[&name, line]);
        assert_eq!(app.sync_status(), SyncStatus::Drifted);
        assert_eq!(app.converge().observation.revision, 2);
        assert_eq!(live_fields(&ns, &group), ["a", "b"]);
        assert!(app.is_settled());
    }

    // Removing a field that was added by hand would drop what is stored in it.
    ns.patch(
        "crd",
        &name,
        json!({"spec": crd(&group, &["a", "b", "c"])["spec"]}),
    );
    assert!(!app.is_settled());
    assert_contains(
        &app.converge().warnings.concat(),
        &["v1.c", "take_ownership"],
    );
    assert_eq!(live_fields(&ns, &group), ["a", "b", "c"]);
    assert!(app.is_settled());
}

#[test]
fn a_crd_that_another_release_writes_during_the_checks_is_waited_for() {
    let (first, second) = (Namespace::new("crds-race-a"), Namespace::new("crds-race-b"));
    let (group, spy) = (format!("{first}.example.com"), Spy::on(&first));
    let quick = Caller::new(&second, chart(&group, &["a"]));
    spy.once(
        |request| request.path.contains("/customresourcedefinitions/"),
        Fault::call(Moment::Before, move || drop(quick.clone().converge())),
    );
    Caller::new(&spy.access(), chart(&group, &["a"])).converge();
    assert!(first.exists(&format!("widgets.{group}"), "w"));
}
