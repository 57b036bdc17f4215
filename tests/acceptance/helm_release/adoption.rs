use serde_json::{Value, json};
use testbed::{Chart, Cli, Namespace, Repository, Workspace};

use super::{WEB, local, message, release, revision, stored_values};
use crate::{connected, tofu};

fn pods(ns: &Namespace) -> Value {
    json!([
        ns.names("pod"),
        ns.get("deployment", "web")["metadata"]["generation"]
    ])
}

fn installed_by_helm(ns: &Namespace, settings: &str) -> Workspace {
    let tf = tofu(ns);
    tf.chart(&Chart::web());
    let chart = tf.path().join("charts/web");
    ns.helm3(&["install", "web", chart.to_str().unwrap(), "--set", settings]);
    ns.wait_for("deployment", "web", |deployment| {
        deployment["status"]["availableReplicas"] == 1
    });
    tf
}

#[test]
fn an_import_makes_no_revision_and_stores_no_secret_value() {
    let ns = Namespace::new("import");
    let tf = installed_by_helm(&ns, "message=imported,token=s3cr3t-t0ken");
    let before = pods(&ns);
    tf.write(local("set = { message = \"imported\" }"));
    tf.apply_error()
        .assert_contains("already exists")
        .assert_contains("import");

    tf.import(WEB, format!("{ns}/web"));
    assert!(!tf.state_text().contains("s3cr3t-t0ken"));
    tf.plan()
        .assert_contains("token")
        .assert_contains("drop")
        .assert_lacks("s3cr3t-t0ken");

    tf.write(local(
        "set = { message = \"imported\" }\nset_sensitive = { token = \"s3cr3t-t0ken\" }",
    ));
    tf.apply().assert_contains("will keep its revision");
    assert_eq!((revision(&tf), pods(&ns)), (json!(1), before));
    tf.assert_empty_plan();
}

#[test]
fn upgrade_install_takes_over_an_existing_release() {
    let ns = Namespace::new("take-over");
    let tf = installed_by_helm(&ns, "message=theirs");
    tf.write(local("upgrade_install = true"));
    tf.apply();
    assert_eq!((revision(&tf), message(&ns)), (json!(2), json!("hello")));
}

#[test]
fn a_release_moves_from_hashicorp_helm_untouched() {
    for cli in Cli::BOTH {
        let ns = Namespace::new("moved");
        let repository = Repository::serve(&[Chart::web()]);
        let source = format!(
            "repository = \"{}\"\nchart = \"web\"\nvalues = [\"message: moved\"]\n",
            repository.url()
        );
        let tf = connected(cli, &ns);
        tf.require("helm");
        let peer = "provider \"helm\" { kubernetes = { config_path = var.kubeconfig } }\n";
        let old = release(&format!(
            r#"{source}
            wait = false
            set = [
              {{ name = "tag", value = "123", type = "string" }},
              {{ name = "notes.example\\.com/hosts", value = "a\\,b" }},
            ]
            set_list      = [{{ name = "zones", value = ["a", "b"] }}]
            set_sensitive = [{{ name = "password", value = "pass\\,word" }}]"#
        ));
        tf.write(format!(
            "{peer}{}",
            old.replace("windlass_helm_release", "helm_release")
        ));
        tf.apply();
        ns.wait_for("deployment", "web", |deployment| {
            deployment["status"]["availableReplicas"] == 1
        });
        let before = (pods(&ns), stored_values(&ns));
        repository.publish(&Chart::web().version("1.1.0"));

        let moved = |password: &str| {
            let new = release(&format!(
                r#"{source}
                set           = {{ "notes.example\\.com/hosts" = "a,b", zones = "{{a,b}}" }}
                set_string    = {{ tag = "123" }}
                set_sensitive = {{ password = "{password}" }}"#
            ));
            format!("{peer}{new}moved {{\n from = helm_release.web\n to = {WEB}\n}}")
        };
        tf.write(moved(r"pass\\,word"));
        tf.plan()
            .assert_contains("reads set_sensitive differently")
            .assert_contains("will be upgraded");

        tf.write(moved("pass,word"));
        tf.apply()
            .assert_contains("will keep its revision")
            .assert_lacks("differently");
        assert_eq!(revision(&tf), 1);
        assert_eq!((pods(&ns), stored_values(&ns)), before);
        tf.assert_empty_plan();
    }
}
