//! What the README says of hashicorp/helm. The other modules test Windlass's side of each row.

use serde_json::json;
use testbed::{Namespace, image};

use super::local;
use super::recovery::{await_rollout_of, with_widget};
use crate::tofu;

#[test]
fn hashicorp_helm_behaves_as_the_readme_says() {
    let ns = Namespace::new("peer");
    let tf = tofu(&ns);
    tf.require("helm");
    let configure = |arguments: &str| {
        let provider = "provider \"helm\" { kubernetes = { config_path = var.kubeconfig } }\n";
        let release = local(arguments).replace("windlass_helm_release", "helm_release");
        tf.write(format!("{provider}{release}"));
    };
    let with_image =
        |image: &str, rest: &str| configure(&format!("values = [\"image: {image}\"]\n{rest}"));
    tf.chart(&with_widget(&ns, "old"));
    configure("wait = false");
    tf.apply();

    // Edits and deletions by hand, and an edit of the chart.
    ns.patch("deployment", "web", json!({"spec": {"replicas": 3}}));
    ns.delete("configmap", "web");
    tf.chart(&with_widget(&ns, "new").without("templates/widget.yaml"));
    tf.assert_empty_plan();

    // An upgrade leaves `crds/`, and a missing image ends in a timeout that names no pod.
    with_image(image::UNPULLABLE, "timeout = 2");
    tf.apply_error()
        .assert_contains("deadline exceeded")
        .assert_lacks("web-");
    let crd = ns.get("crd", &format!("widgets.{ns}.example.com"));
    assert!(
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["old"].is_object()
    );

    // A killed upgrade blocks the next one.
    with_image(image::NEVER_READY, "");
    let running = tf.start_apply();
    await_rollout_of(&ns, image::NEVER_READY);
    running.kill();
    running.wait();
    with_image(image::READY, "wait = false");
    tf.apply_error().assert_contains("another operation");

    // A refresh that is refused drops the release.
    let refused = ns.with_token("expired");
    tf.set("kubeconfig", refused.kubeconfig());
    tf.refresh();
    assert!(tf.addresses().is_empty());
}
