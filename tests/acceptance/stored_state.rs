//! The state that each release wrote still loads, and plans no change.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use testbed::{Cli, Namespace, repository_root};

use crate::{offline, tofu};

fn states() -> PathBuf {
    repository_root().join("tests/states")
}

#[test]
fn the_state_of_every_release_plans_empty() {
    for release in fs::read_dir(states()).unwrap() {
        let release = release.unwrap().path();
        for cli in Cli::BOTH {
            let tf = offline(cli);
            tf.copy(&release);
            tf.file(
                "terraform.tfstate",
                fs::read(release.join("state.json")).unwrap(),
            );
            // The cluster that the state was made in is long gone.
            tf.run(&["plan", "-refresh=false", "-out=plan"])
                .assert_success();
            let plan = tf.run(&["show", "-json", "plan"]).assert_success().json();
            for resource in plan["resource_changes"].as_array().unwrap() {
                let change = &resource["change"];
                assert_eq!(change["before"], change["after"], "{}", resource["address"]);
                // The CLI learns of a new sensitive attribute in a refresh. Without one, it plans an update to note it.
                let is_noted = ["windlass_helm_release", "windlass_manifest"]
                    .contains(&testbed::text(&resource["type"]))
                    && change["actions"] == json!(["update"]);
                assert!(
                    is_noted || change["actions"] == json!(["no-op"]),
                    "{resource}"
                );
            }
        }
    }
}

#[test]
fn this_releases_state_has_every_resource() {
    let state = fs::read(states().join(env!("CARGO_PKG_VERSION")).join("state.json")).unwrap();
    let state: Value = serde_json::from_slice(&state).unwrap();
    let stored: BTreeSet<_> = state["resources"]
        .as_array()
        .unwrap()
        .iter()
        .map(|resource| resource["type"].as_str().unwrap())
        .collect();

    let schemas = offline(Cli::Tofu)
        .run(&["providers", "schema", "-json"])
        .assert_success()
        .json();
    let served =
        &schemas["provider_schemas"]["terraform.local/windlass/windlass"]["resource_schemas"];
    assert_eq!(
        stored,
        served
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect()
    );
}

#[test]
fn manifests_that_share_a_token_of_the_first_release_keep_each_others_objects() {
    let ns = Namespace::new("shared-token");
    let tf = tofu(&ns);
    tf.write(format!(
        r#"resource "windlass_manifest" "it" {{
  for_each  = toset(["deleted", "kept"])
  yaml      = "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: ${{each.key}}}}}}"
  namespace = "{ns}"
}}"#
    ));
    tf.apply();
    let token = "windlass_manifest/v1/ConfigMap/deleted/621aaf8a0d73";
    let mut state = tf.state_text();
    for name in ["deleted", "kept"] {
        let marks = ns.get("configmap", name)["metadata"]["annotations"].clone();
        state = state.replace(testbed::text(&marks["windlass.dev/owner"]), token);
        let metadata = json!({"name": name, "annotations": {"windlass.dev/owner": token}});
        ns.apply_as(
            "windlass",
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}),
        );
    }
    tf.file("terraform.tfstate", state);
    let kept = ns.get("configmap", "kept");

    ns.delete("configmap", "deleted");
    tf.apply();
    assert!(ns.exists("configmap", "deleted"));
    assert_eq!(
        ns.get("configmap", "kept")["metadata"]["uid"],
        kept["metadata"]["uid"]
    );
}
