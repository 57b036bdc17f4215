//! An upgrade, a hook or an undo loses no data.

use serde_json::{Value, json};
use testbed::{Chart, Namespace};

use crate::caller::{Caller, assert_contains, config_map, preview};

fn claim(name: &str, annotations: &Value) -> String {
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let metadata = json!({"name": name, "annotations": annotations});
    format!(
        "{:#}",
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec})
    )
}

fn bound_uid(ns: &Namespace, name: &str) -> Value {
    ns.wait_for("pvc", name, |claim| claim["status"]["phase"] == "Bound");
    ns.get("pvc", name)["metadata"]["uid"].clone()
}

#[test]
fn a_claim_that_leaves_the_chart_stays_unless_allow_delete_lists_it() {
    let ns = Namespace::new("claim-leaves");
    let with_claim = Chart::web().template("claim.yaml", claim("data", &json!({})));
    let mut web = Caller::new(&ns, with_claim.clone());
    web.converge();
    let uid = bound_uid(&ns, "data");
    assert_eq!(web.data_at_stake(), ["data"]);

    web.chart = Chart::web();
    assert_contains(&preview(&web.plan().unwrap()), &["/data: keep"]);
    assert_contains(&web.converge().warnings.concat(), &["stay", "/data"]);
    assert!(web.data_at_stake().is_empty() && web.is_settled());

    web.chart = with_claim;
    web.converge();
    assert_eq!(bound_uid(&ns, "data"), uid);
    web.chart = Chart::web();
    web.options.allow_delete = vec!["PersistentVolumeClaim/data".to_owned()];
    web.converge();
    assert!(!ns.exists("pvc", "data"));
}

#[test]
fn the_releases_own_namespace_is_never_pruned() {
    let ns = Namespace::reserve("own-stays");
    let namespace = format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: {ns}}}\n");
    let mut app = Caller::new(&ns, Chart::new("app").template("a.yaml", namespace));
    app.options.create_namespace = true;
    app.options.allow_delete = vec![format!("Namespace/{ns}")];
    app.converge();
    app.chart = Chart::new("app");
    app.converge();
    assert!(ns.get("namespace", ns.name())["metadata"]["deletionTimestamp"].is_null());
    assert_eq!(app.history(), ["1 superseded", "2 deployed"]);
}

#[test]
fn a_claim_that_is_a_hook_survives_the_next_run() {
    let ns = Namespace::new("claim-hook");
    let hook = claim("data", &json!({"helm.sh/hook": "pre-install,pre-upgrade"}));
    let mut web = Caller::new(&ns, Chart::web().template("claim.yaml", hook));
    web.converge();
    let uid = bound_uid(&ns, "data");
    let warnings = web.set("message: two").converge().warnings;
    assert_contains(&warnings.concat(), &["/data was not deleted"]);
    assert_eq!(bound_uid(&ns, "data"), uid);
}

#[test]
fn a_hook_neither_deletes_nor_overwrites_another_releases_object() {
    let ns = Namespace::new("hook-theirs");
    let marks =
        json!({"meta.helm.sh/release-name": "other", "meta.helm.sh/release-namespace": ns.name()});
    ns.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "theirs", "annotations": marks}}));
    let before = ns.get("configmap", "theirs");
    for policy in ["before-hook-creation", "hook-succeeded"] {
        let annotations =
            format!("helm.sh/hook: pre-install, helm.sh/hook-delete-policy: {policy}");
        let chart = Chart::new("app").template("a.yaml", config_map("theirs", &annotations));
        assert_contains(
            &Caller::new(&ns, chart).fail(),
            &[&format!("the Helm release {ns}/other")],
        );
        assert_eq!(ns.get("configmap", "theirs"), before);
    }
}

#[test]
fn an_immutable_secret_keeps_its_generated_key() {
    let ns = Namespace::new("generated-key");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nimmutable: true\ndata:\n  key: {{ randAlphaNum 12 | b64enc }}\n";
    let mut web = Caller::new(&ns, Chart::web().template("secret.yaml", secret));
    web.converge();
    let before = ns.get("secret", "key")["data"].clone();
    assert_contains(&web.set("message: two").fail(), &["allow_recreate"]);
    assert_eq!(ns.get("secret", "key")["data"], before);
}
