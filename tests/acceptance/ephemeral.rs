//! The ephemeral resources `windlass_token` and `windlass_object`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use testbed::{Cli, Namespace, text};

use crate::connected;

const COPY: &str = r#"
    ephemeral "windlass_token" "robot" {
      service_account    = "robot"
      namespace          = var.namespace
      audiences          = ["vault"]
      expiration_seconds = 600
      # depends_on = [terraform_data.cluster]
    }
    ephemeral "windlass_object" "login" {
      api_version = "v1"
      kind        = "Secret"
      metadata    = { name = "login", namespace = var.namespace }
      # depends_on = [terraform_data.cluster]
    }
    resource "windlass_manifest" "copy" {
      namespace = var.namespace
      object    = { apiVersion = "v1", kind = "Secret", metadata = { name = "copy" } }
      secret_data_wo = {
        token    = ephemeral.windlass_token.robot.token
        password = ephemeral.windlass_object.login.secret_data.password
      }
      secret_data_wo_version = 1
    }
"#;

#[test]
fn a_token_and_a_secret_are_passed_on_and_never_stored() {
    for cli in Cli::BOTH {
        let ns = Namespace::new("ephemeral");
        ns.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"password": "swordfish"}}));
        let tf = connected(cli, &ns);
        tf.write(COPY);
        tf.plan_error()
            .assert_contains(format!("ServiceAccount {ns}/robot does not exist"));

        // The provider's settings are unknown in the plan, as they are when the same apply makes the cluster.
        ns.kubectl(&["create", "serviceaccount", "robot"]);
        tf.file(
            "cluster.tf",
            r#"resource "terraform_data" "cluster" { input = var.kubeconfig }"#,
        );
        tf.provider("config_path = terraform_data.cluster.output");
        if cli == Cli::Tofu {
            tf.plan_error()
                .assert_contains("`depends_on` names that resource");
            tf.write(COPY.replace("# depends_on", "depends_on"));
        }
        let printed = tf.apply().text();
        let copied = |key: &str| {
            let encoded = BASE64_STANDARD.decode(text(&ns.get("secret", "copy")["data"][key]));
            String::from_utf8(encoded.unwrap()).unwrap()
        };
        let token = copied("token");
        assert_eq!(copied("password"), "swordfish");
        let review = json!({"spec": {"token": token, "audiences": ["vault"]}});
        let (_, review) = ns.request(
            "POST",
            "/apis/authentication.k8s.io/v1/tokenreviews",
            Some(review),
        );
        assert_eq!(
            review["status"]["user"]["username"],
            format!("system:serviceaccount:{ns}:robot")
        );
        let everything = printed + &tf.state_text();
        assert!(!everything.contains(&token) && !everything.contains("swordfish"));
    }
}
