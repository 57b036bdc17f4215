//! Charts and releases that work with Helm, or with a program that embeds it, work here.

use serde_json::json;
use testbed::{Chart, Namespace};

use crate::caller::{Caller, assert_contains, config_map};

#[test]
fn a_field_that_the_schema_lacks_is_dropped_with_a_warning() {
    let ns = Namespace::new("stray-field");
    let chart = Chart::new("app")
        .template(
            "1.yaml",
            config_map("web", "") + "stray: 1\n$patch: replace\n",
        )
        .template(
            "2.yaml",
            config_map("hook", "helm.sh/hook: pre-install") + "astray: 1\n",
        );
    let mut app = Caller::new(&ns, chart);
    assert!(!app.plan().unwrap().warnings.concat().contains("will fail"));
    assert_contains(
        &app.converge().warnings.concat(),
        &["\"stray\"", "\"astray\""],
    );
    assert!(ns.exists("configmap", "hook") && app.is_settled());
}

#[test]
fn a_release_imported_from_flux_loses_the_fields_that_its_chart_drops() {
    let ns = Namespace::new("from-flux");
    let chart = |data| Chart::new("app").template("a.yaml", config_map("web", "") + data);
    let mut app = Caller::new(&ns, chart("data: {a: one, b: two}"));
    app.helm_upgrade(&["--server-side=false"]);
    let shown = ns.kubectl(&[
        "get",
        "configmap",
        "web",
        "--show-managed-fields",
        "-o",
        "jsonpath={.metadata.managedFields}",
    ]);
    let managers: serde_json::Value = serde_json::from_str(
        &shown
            .stdout
            .replace("\"manager\":\"helm\"", "\"manager\":\"helm-controller\""),
    )
    .unwrap();
    assert_eq!(managers[0]["manager"], "helm-controller");
    ns.patch(
        "configmap",
        "web",
        json!({"metadata": {"managedFields": managers}}),
    );

    app.observe();
    app.chart = chart("data: {a: one}");
    app.converge();
    assert_eq!(ns.get("configmap", "web")["data"], json!({"a": "one"}));
}
