//! The data sources `windlass_object` and `windlass_objects`.

use serde_json::json;
use testbed::{Cli, Namespace};

use crate::{connected, tofu};

fn lookup(name: &str, kind: &str, options: &str) -> String {
    format!(
        r#"data "windlass_object" "{name}" {{
        api_version = "v1"
        kind = "{kind}"
        metadata = {{ name = "{name}", namespace = var.namespace }}
        {options}
    }}
    "#
    )
}

#[test]
fn an_object_is_looked_up_or_awaited() {
    let ns = Namespace::new("lookup");
    let tf = tofu(&ns);
    tf.write(lookup("late", "ConfigMap", ""));
    tf.plan_error()
        .assert_contains("does not exist")
        .assert_contains("wait = true");

    let options = r#"wait_for = [{ field = "data.phase", value = "done" }]"#;
    tf.write(
        lookup("late", "ConfigMap", options)
            + r#"output "phase" { value = data.windlass_object.late.object.data.phase }"#,
    );
    let running = tf.start_apply();
    running.wait_for_output("Reading...");
    for phase in ["starting", "done"] {
        ns.apply(json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "late" }, "data": { "phase": phase } }));
    }
    running.wait().assert_success();
    assert_eq!(tf.output("phase"), "done");
}

#[test]
fn a_secrets_data_is_sensitive() {
    let ns = Namespace::new("lookup-secret");
    // Client-side apply copies the data into an annotation.
    let tf = tofu(&ns);
    tf.file("secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: swordfish}}");
    ns.kubectl(&[
        "apply",
        "-f",
        &tf.path().join("secret.yaml").display().to_string(),
    ]);
    tf.write(lookup("login", "Secret", "") + r#"
        output "object" { value = data.windlass_object.login.object }
        resource "terraform_data" "copy" { triggers_replace = data.windlass_object.login.secret_data }
    "#);
    tf.apply()
        .assert_contains("Opaque")
        .assert_lacks("swordfish")
        .assert_lacks("c3dvcmRmaXNo");
    assert_eq!(
        tf.attributes("data.windlass_object.login")["secret_data"],
        json!({ "password": "swordfish" })
    );
}

#[test]
fn objects_are_selected_and_a_missing_one_may_be_optional() {
    let ns = Namespace::new("lookup-many");
    for (name, team) in [("b", "shop"), ("a", "shop"), ("c", "bank"), ("d", "shop")] {
        let metadata = json!({"name": name, "labels": {"team": team}});
        ns.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"key": "swordfish"}}));
    }
    for cli in Cli::BOTH {
        let tf = connected(cli, &ns);
        tf.write(
            lookup("missing", "ConfigMap", "optional = true")
                + &lookup("unserved", "Unheard", "optional = true")
                + r#"
            data "windlass_objects" "shop" {
              api_version    = "v1"
              kind           = "Secret"
              namespace      = var.namespace
              label_selector = "team in (shop)"
              field_selector = "metadata.name!=d"
            }
            output "names" { value = data.windlass_objects.shop.objects[*].metadata.name }
            output "absent" { value = [data.windlass_object.missing.object == null, data.windlass_object.unserved.object == null] }
        "#,
        );
        tf.apply();
        assert_eq!(tf.output("names"), json!(["a", "b"]));
        assert_eq!(tf.output("absent"), json!([true, true]));
        assert!(!tf.state_text().contains("c3dvcmRmaXNo"));
    }
    let tf = tofu(&ns);
    tf.write(lookup(
        "missing",
        "ConfigMap",
        "optional = true\nwait = true",
    ));
    tf.plan_error().assert_contains("cannot be waited for");
}
