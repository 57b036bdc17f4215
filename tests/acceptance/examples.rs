//! The configurations in `examples/`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use testbed::{Chart, Cli, Namespace, Workspace, repository_root};

use crate::crds;

/// A workspace with a copy of the examples that are Terraform.
fn examples(cli: Cli) -> Workspace {
    let tf = Workspace::empty(cli, env!("CARGO_BIN_EXE_terraform-provider-windlass"));
    tf.copy(repository_root().join("examples"));
    tf
}

/// The folders at or below `folder` that hold a configuration, each with its text.
fn configurations(folder: &Path) -> Vec<(PathBuf, String)> {
    let (mut found, mut text) = (Vec::new(), String::new());
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(configurations(&path));
        } else if path.extension().is_some_and(|extension| extension == "tf") {
            text += &fs::read_to_string(path).unwrap();
        }
    }
    found.extend((!text.is_empty()).then(|| (folder.to_owned(), text)));
    found
}

#[test]
fn every_example_is_valid_and_formatted() {
    const REQUIREMENT: &str = include_str!("../../examples/provider/provider.tf");
    let tf = examples(Cli::Tofu);
    tf.run(&["fmt", "-check", "-diff", "-recursive"])
        .assert_success();
    let found = configurations(tf.path());
    assert!(found.len() > 10, "{found:?}");
    // `make eks` covers what needs the AWS provider.
    for (folder, text) in found
        .into_iter()
        .filter(|(_, text)| !text.contains("hashicorp/aws"))
    {
        // OpenTofu has no import by identity. The tests of `query` cover it.
        _ = fs::remove_file(folder.join("import-by-identity.tf"));
        if !text.contains("required_providers") {
            tf.file(folder.join("provider.tf"), REQUIREMENT);
        }
        tf.run(&[&format!("-chdir={}", folder.display()), "validate"])
            .assert_success();
    }
}

#[test]
fn the_module_passes_its_tests() {
    let ns = Namespace::reserve("tenants");
    let tf = examples(Cli::Tofu);
    tf.env("KUBE_CONFIG_PATH", ns.kubeconfig());
    tf.run(&["-chdir=module", "test", &format!("-var=prefix={ns}")])
        .assert_success()
        .assert_contains("3 passed");
}

#[test]
fn the_platform_comes_up_in_one_apply() {
    let team = Namespace::reserve("platform");
    crds::install(&team, crds::CERTIFICATE);
    crds::install(&team, crds::CONTROLLER_RESOURCE);
    let tf = examples(Cli::Terraform);
    // Stands in for cert-manager's chart, and brings the one kind that is still missing.
    let issuers = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": "issuers.cert-manager.io" },
        "spec": {
            "group": "cert-manager.io",
            "scope": "Namespaced",
            "names": { "kind": "Issuer", "plural": "issuers" },
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "schema": { "openAPIV3Schema": { "type": "object", "x-kubernetes-preserve-unknown-fields": true } },
            }],
        },
    });
    tf.chart(
        &Chart::new("cert-manager")
            .version("v1.21.1")
            .file("crds/issuers.yaml", issuers.to_string()),
    );
    tf.env("TF_VAR_kubeconfig", team.kubeconfig());
    tf.env("TF_VAR_team", team.name());
    tf.env("TF_VAR_chart_mirror", tf.path().join("charts"));

    tf.run(&["-chdir=platform", "apply", "-auto-approve"])
        .assert_success();
    assert_eq!(team.get("certificate", "hello")["spec"]["duration"], "720h");
    tf.run(&["-chdir=platform", "plan", "-detailed-exitcode"])
        .assert_success();
    tf.run(&["-chdir=platform", "destroy", "-auto-approve"])
        .assert_success();
    assert!(!team.exists("namespace", team.name()));
}
