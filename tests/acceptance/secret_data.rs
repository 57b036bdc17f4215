//! A Secret whose data is given beside a manifest's `object`.

use serde_json::json;
use testbed::{Cli, Namespace};

use crate::{offline, tofu};

const VALUE: &str = "s3cr3t-one";

fn manifest(kind: &str, team: &str, data: &str) -> String {
    format!(
        r#"resource "windlass_manifest" "it" {{
          namespace = var.namespace
          object    = {{ apiVersion = "v1", kind = "{kind}", metadata = {{ name = "key", labels = {{ team = "{team}" }} }} }}
          {data}
        }}"#
    )
}

#[test]
fn stored_data_is_hidden_and_follows_the_configuration() {
    let ns = Namespace::new("secret-data");
    let tf = tofu(&ns);
    let data = format!(
        "secret_data = {{ a = \"{VALUE}\", b = 7, c = null }}\nsecret_data_base64 = {{ d = \"AAEC/w==\" }}"
    );
    tf.write(manifest("Secret", "a", &data));
    tf.apply().assert_lacks(VALUE).assert_lacks("AAEC/w==");
    assert_eq!(
        ns.get("secret", "key")["data"],
        json!({"a": "czNjcjN0LW9uZQ==", "b": "Nw==", "d": "AAEC/w=="})
    );

    tf.write(manifest("Secret", "a", "secret_data = { b = 8 }"));
    tf.apply().assert_lacks(VALUE);
    assert_eq!(ns.get("secret", "key")["data"], json!({"b": "OA=="}));
    tf.assert_empty_plan();
}

#[test]
fn write_only_data_is_sent_with_a_new_version_or_to_repair_drift() {
    let ns = Namespace::new("secret-data-wo");
    let tf = tofu(&ns);
    let apply = |team, value: &str, version: u32| {
        tf.write(manifest(
            "Secret",
            team,
            &format!("secret_data_wo = {{ a = \"{value}\" }}\nsecret_data_wo_version = {version}"),
        ));
        tf.apply().assert_lacks(value);
        assert!(!tf.state_text().contains(value));
        let secret = ns.get("secret", "key");
        json!([secret["metadata"]["labels"]["team"], secret["data"]["a"]])
    };
    assert_eq!(apply("a", VALUE, 1), json!(["a", "czNjcjN0LW9uZQ=="]));
    assert_eq!(
        apply("b", "s3cr3t-two", 1),
        json!(["b", "czNjcjN0LW9uZQ=="])
    );
    tf.assert_empty_plan();
    assert_eq!(
        apply("b", "s3cr3t-two", 2),
        json!(["b", "czNjcjN0LXR3bw=="])
    );
    ns.patch("secret", "key", json!({"data": {"a": "eA=="}}));
    assert_eq!(
        apply("b", "s3cr3t-two", 2),
        json!(["b", "czNjcjN0LXR3bw=="])
    );
}

#[test]
fn data_that_cannot_be_applied_is_refused_unquoted() {
    let tf = offline(Cli::Tofu);
    tf.set("namespace", "default");
    tf.set("value", VALUE);
    for (kind, data, message) in [
        (
            "ConfigMap",
            "secret_data = { a = var.value }",
            "no Secret for the data",
        ),
        (
            "Secret",
            "secret_data_base64 = { a = var.value }",
            "`a` is not base64",
        ),
        (
            "Secret",
            "secret_data_wo = { a = var.value }",
            "go together",
        ),
        (
            "Secret",
            "secret_data = {}\nsecret_data_wo = {}\nsecret_data_wo_version = 1",
            "gives all of a Secret's data",
        ),
    ] {
        tf.write(manifest(kind, "a", data));
        tf.plan_error().assert_contains(message).assert_lacks(VALUE);
    }
}
