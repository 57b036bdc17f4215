//! The function `manifest_decode`.

use serde_json::json;
use testbed::Cli;

use crate::offline;

const OBJECTS: &str = "# Nothing but a comment.
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {replicas: 2, paused: null}}
  - {apiVersion: x.io/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
";

#[test]
fn yaml_is_split_by_each_objects_key() {
    for cli in Cli::BOTH {
        let tf = offline(cli);
        tf.write(
            r#"
            output "objects" { value = provider::windlass::manifest_decode(file("objects.yaml")) }
            output "none" { value = provider::windlass::manifest_decode("") }
        "#,
        );
        tf.file("objects.yaml", OBJECTS);
        tf.apply();
        let objects = tf.output("objects");
        assert_eq!(
            objects.as_object().unwrap().keys().collect::<Vec<_>>(),
            [
                "Deployment.apps/shop/web",
                "Deployment.x.io/shop/web",
                "Namespace/shop"
            ]
        );
        assert_eq!(
            objects["Deployment.apps/shop/web"]["spec"],
            json!({"replicas": 2, "paused": null})
        );
        assert_eq!(tf.output("none"), json!({}));

        tf.file("objects.yaml", format!("{OBJECTS}---\n{OBJECTS}"));
        tf.plan_error()
            .assert_contains("\"text\" parameter")
            .assert_contains("Namespace shop is in document");
    }
}
