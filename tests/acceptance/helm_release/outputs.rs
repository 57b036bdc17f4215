//! `store_manifest`, and the data source `windlass_helm_release`.

use serde_json::{Value, json};
use testbed::{Chart, Namespace, text};

use super::{WEB, installed, local, revision};
use crate::terraform;

#[test]
fn the_yaml_is_stored_only_on_request() {
    // Under `warn`, a change of settings alone would not even read the release.
    let (_ns, tf) = installed("store", &Chart::web(), "on_drift = \"warn\"");
    let yaml = || {
        json!([
            tf.attributes(WEB)["manifest"],
            tf.attributes(WEB)["resources"]
        ])
    };
    assert_eq!(yaml(), json!([null, null]));

    tf.write(local("on_drift = \"warn\"\nstore_manifest = true"));
    tf.apply();
    assert!(text(&yaml()[0]).contains("kind: Deployment") && yaml()[1].is_object());
    assert_eq!(revision(&tf), 1);

    // Version 0.1.0 stored the YAML, and had no such argument.
    let mut state = tf.state();
    state["resources"][0]["instances"][0]["attributes"]["store_manifest"] = Value::Null;
    tf.file("terraform.tfstate", state.to_string());
    tf.write(local("on_drift = \"warn\""));
    tf.run(&["plan", "-refresh=false", "-detailed-exitcode"])
        .assert_success();
    tf.apply().assert_contains("0 changed");
    assert_eq!(yaml(), json!([null, null]));
}

#[test]
fn any_release_can_be_read() {
    const READ: &str =
        "data \"windlass_helm_release\" \"web\" {\nname = \"web\"\nnamespace = var.namespace\n}\n";
    let ns = Namespace::new("read-release");
    let tf = terraform(&ns);
    tf.write(READ);
    tf.plan_error()
        .assert_contains(format!("Release {ns}/web does not exist"));

    let secret =
        "{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {key: swordfish}}";
    for (version, values) in [
        ("1.0.0", "message=one"),
        ("1.1.0", "message=two,replicas=0"),
    ] {
        let chart = tf.chart(
            &Chart::web()
                .version(version)
                .template("secret.yaml", secret),
        );
        ns.helm(&[
            "upgrade",
            "--install",
            "web",
            chart.to_str().unwrap(),
            "--set",
            values,
        ]);
    }
    tf.apply();
    let read = tf.attributes("data.windlass_helm_release.web");
    let line = |it: &Value| {
        json!([
            it["revision"],
            it["status"],
            it["chart"],
            it["chart_version"],
            it["description"]
        ])
    };
    assert_eq!(
        line(&read),
        json!([2, "deployed", "web", "1.1.0", "Upgrade complete"])
    );
    assert_eq!(
        line(&read["history"][0]),
        json!([1, "superseded", "web", "1.0.0", "Install complete"])
    );
    assert_eq!(line(&read["history"][1]), line(&read));
    assert_eq!(
        read["values"]["value"],
        json!({"message": "two", "replicas": 0})
    );
    assert!(text(&read["manifest"]).contains("message: \"two\""));
    assert!(!tf.state_text().contains("swordfish"));

    let release =
        local("upgrade_install = true\nvalues_wo = \"message: hunter2\"\nvalues_wo_version = 1");
    tf.write(READ.replace("\"web\"\nnamespace", &format!("{WEB}.name\nnamespace")) + &release);
    tf.apply();
    assert_eq!(
        tf.attributes("data.windlass_helm_release.web")["revision"],
        3
    );
    assert!(!tf.state_text().contains("hunter2"));
}
