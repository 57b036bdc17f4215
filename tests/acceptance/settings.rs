//! The provider's settings: each way to name a cluster and to log in to it.

use std::fs;

use serde_json::json;
use testbed::{Access, Chart, Cli, Namespace, Workspace};

use crate::offline;

const CONFIG_MAP: &str = r#"resource "windlass_manifest" "it" {
    object = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "it", namespace = var.namespace } }
}
"#;

/// A configuration of one ConfigMap, with the parts of `cluster` at hand as variables.
fn workspace(cli: Cli, cluster: &Access) -> Workspace {
    let tf = offline(cli);
    tf.set("namespace", cluster.namespace_name());
    tf.set("host", cluster.host());
    tf.set("ca", cluster.ca_pem());
    tf.set("token", cluster.token());
    tf.set("kubeconfig_text", cluster.kubeconfig_text());
    tf.write(CONFIG_MAP);
    tf
}

#[test]
fn no_cluster_is_ever_guessed() {
    for cli in Cli::BOTH {
        let ns = Namespace::new("unnamed");
        let tf = workspace(cli, &ns);
        tf.file(tf.home().join(".kube/config"), ns.kubeconfig_text());
        tf.env("KUBECONFIG", ns.kubeconfig());
        tf.apply_error().assert_contains("config_path");
        assert!(!ns.exists("configmap", "it"));

        tf.provider(r#"config_path = "~/.kube/config""#);
        tf.apply();
        assert!(ns.exists("configmap", "it"));
    }
}

#[test]
fn variables_stand_in_for_settings() {
    let ns = Namespace::new("variables");
    let tf = workspace(Cli::Tofu, &ns);
    tf.env("KUBE_HOST", ns.host());
    tf.env("KUBE_CLUSTER_CA_CERT_DATA", ns.ca_pem());
    tf.env("KUBE_TOKEN", "not-the-right-token");
    tf.provider("token = var.token");
    tf.apply();

    tf.provider("");
    tf.env("TF_LOG_PROVIDER", "trace");
    tf.plan_error()
        .assert_contains("exec")
        .assert_contains("Served ReadResource")
        .assert_lacks("not-the-right-token");
}

#[test]
fn an_exec_program_runs_once_for_all_resources() {
    for (cli, version) in Cli::BOTH.into_iter().zip(["v1", "v1beta1"]) {
        let ns = Namespace::new("exec");
        let tf = workspace(cli, &ns);
        let api_version = format!("client.authentication.k8s.io/{version}");
        let status = json!({ "token": ns.token() });
        tf.file(
            "credential.json",
            json!({ "apiVersion": api_version, "kind": "ExecCredential", "status": status })
                .to_string(),
        );
        tf.provider(format!(
            r#"host = var.host
            cluster_ca_certificate = var.ca
            exec = {{
                api_version = "{api_version}"
                command = "sh"
                args = ["-c", "echo ran >> runs; cat $FILE"]
                env = {{ FILE = "credential.json" }}
            }}"#
        ));
        tf.write(CONFIG_MAP.to_owned() + &CONFIG_MAP.replace(r#""it""#, r#""other""#));
        tf.apply();

        fs::remove_file(tf.path().join("runs")).unwrap();
        tf.assert_empty_plan();
        assert_eq!(fs::read_to_string(tf.path().join("runs")).unwrap(), "ran\n");
    }
}

#[test]
fn the_cluster_may_be_unknown_until_the_apply() {
    let by_address = "host = terraform_data.cluster.output.host\ncluster_ca_certificate = var.ca\ntoken = var.token";
    let by_text = "config_raw = terraform_data.cluster.output.text";
    for (cli, settings) in Cli::BOTH.into_iter().zip([by_address, by_text]) {
        let ns = Namespace::new("unknown");
        let tf = workspace(cli, &ns);
        tf.chart(&Chart::web());
        tf.provider(settings);
        tf.set("generation", 1);
        tf.file(
            "cluster.tf",
            r#"resource "terraform_data" "cluster" {
                input = { host = var.host, text = var.kubeconfig_text, generation = var.generation }
            }
            resource "windlass_helm_release" "web" {
                name = "web"
                namespace = var.namespace
                chart = "./charts/web"
            }"#,
        );
        tf.apply();
        assert!(ns.exists("configmap", "it") && ns.exists("deployment", "web"));

        // With the settings unknown again, a refresh cannot look and must not forget.
        ns.delete("configmap", "it");
        tf.set("generation", 2);
        tf.apply()
            .assert_contains("0 added, 1 changed, 0 destroyed");
        tf.apply();
        assert!(ns.exists("configmap", "it"));
    }
}

#[test]
fn a_data_source_says_how_to_wait_for_an_unknown_cluster() {
    let ns = Namespace::new("deferred");
    let tf = workspace(Cli::Tofu, &ns);
    tf.provider("config_raw = terraform_data.cluster.output");
    let configure = |options: &str| {
        tf.write(format!(
            r#"resource "terraform_data" "cluster" {{ input = var.kubeconfig_text }}
            data "windlass_object" "own" {{
                api_version = "v1"
                kind = "Namespace"
                metadata = {{ name = var.namespace }}
                {options}
            }}"#
        ));
    };
    configure("");
    tf.plan_error()
        .assert_contains("not known yet")
        .assert_contains("depends_on");
    configure("depends_on = [terraform_data.cluster]");
    tf.apply();
}

#[test]
fn the_driver_decides_where_release_records_live() {
    let ns = Namespace::new("driver");
    let tf = workspace(Cli::Tofu, &ns);
    tf.chart(&Chart::new("empty"));
    tf.provider("config_raw = var.kubeconfig_text\nhelm_driver = \"configmap\"");
    tf.write(
        r#"resource "windlass_helm_release" "it" {
            name = "it"
            namespace = var.namespace
            chart = "./charts/empty"
        }"#,
    );
    tf.apply();
    assert_eq!(ns.select("configmap", "owner=helm").len(), 1);
    assert!(ns.select("secret", "owner=helm").is_empty());
}

#[test]
fn invalid_settings_are_refused_by_name() {
    for (cli, settings, message) in [
        (
            Cli::Tofu,
            "config_path = \"a\"\nin_cluster = true",
            "Both config_path and in_cluster are set",
        ),
        (
            Cli::Terraform,
            "helm_driver = \"sql\"",
            "It must be one of `secret`, `configmap`",
        ),
    ] {
        let tf = offline(cli);
        tf.set("namespace", "default");
        tf.write(CONFIG_MAP);
        tf.provider(settings);
        tf.plan_error().assert_contains(message);
    }
}
