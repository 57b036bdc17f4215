//! `windlass_namespaced_controller_resource`, on the real CRD. The test plays the operator.

use serde_json::{Value, json};
use testbed::{Namespace, Output, Workspace};

use crate::{crds, tofu};

const ADDRESS: &str = "windlass_namespaced_controller_resource.it";
const KIND: &str = "namespacedcontrollerresource";
const NAME: &str = "cnrm-controller-manager";

fn configure(tf: &Workspace, resources: &str, options: &str) {
    tf.write(format!(
        r#"resource "windlass_namespaced_controller_resource" "it" {{
        metadata = {{ name = "{NAME}", namespace = var.namespace }}
        spec = {{ containers = [{{ name = "manager", resources = {{ {resources} }} }}] }}
        {options}
    }}"#
    ));
}

/// Applies, and answers the object's `generation` with `errors`.
fn apply_with_verdict(tf: &Workspace, ns: &Namespace, generation: u8, errors: &[&str]) -> Output {
    let running = tf.start_apply();
    ns.wait_for(KIND, NAME, |object| {
        object["metadata"]["generation"] == generation
    });
    let status =
        json!({ "healthy": errors.is_empty(), "errors": errors, "observedGeneration": generation });
    ns.patch_status(KIND, NAME, json!({ "status": status }));
    running.wait()
}

fn limits(ns: &Namespace) -> Value {
    ns.get(KIND, NAME)["spec"]["containers"][0]["resources"]["limits"].clone()
}

#[test]
fn an_apply_ends_with_the_operators_verdict() {
    let ns = Namespace::new("controller");
    crds::install(&ns, crds::CONTROLLER_RESOURCE);
    let tf = tofu(&ns);
    configure(&tf, "limits = { cpu = 0.5 }", "timeout = 4");
    tf.apply_error().assert_contains("ConfigConnectorContext");
    configure(&tf, "limits = { cpu = 0.5 }", "");
    apply_with_verdict(&tf, &ns, 1, &[]).assert_success();
    assert_eq!(limits(&ns), json!({ "cpu": "0.5" }));
    assert_eq!(tf.attributes(ADDRESS)["status"]["healthy"], true);

    ns.patch_status(
        KIND,
        NAME,
        json!({ "status": { "healthy": false, "errors": ["the manifest has changed"] } }),
    );
    tf.assert_empty_plan()
        .assert_contains("healthy: false")
        .assert_contains("the manifest has changed");

    let set_cpu = |cpu: &str| {
        let containers = json!([{ "name": "manager", "resources": { "limits": { "cpu": cpu } } }]);
        ns.patch(KIND, NAME, json!({ "spec": { "containers": containers } }));
    };
    set_cpu("500m");
    tf.assert_empty_plan();
    set_cpu("3");
    apply_with_verdict(&tf, &ns, 4, &[])
        .assert_success()
        .assert_contains("spec.containers");

    configure(&tf, "limits = { cpu = 2 }", "");
    apply_with_verdict(&tf, &ns, 5, &["no such StatefulSet"])
        .assert_failure()
        .assert_contains("no such StatefulSet");
    tf.destroy();
    assert!(!ns.exists(KIND, NAME));
}

#[test]
fn an_existing_object_is_imported_and_never_taken_silently() {
    let ns = Namespace::new("controller-import");
    crds::install(&ns, crds::CONTROLLER_RESOURCE);
    let containers = json!([{ "name": "manager", "resources": { "limits": { "cpu": 1 } } }]);
    ns.apply(json!({
        "apiVersion": "customize.core.cnrm.cloud.google.com/v1beta1",
        "kind": "NamespacedControllerResource",
        "metadata": { "name": NAME },
        "spec": { "containers": containers },
    }));
    let tf = tofu(&ns);
    configure(
        &tf,
        r#"limits = { cpu = 1 }, requests = { memory = "1Gi" }"#,
        "wait = false",
    );
    tf.apply_error()
        .assert_contains("import")
        .assert_contains("512Mi");
    tf.import(ADDRESS, format!("{ns}/{NAME}"));
    tf.apply();
    tf.assert_empty_plan();

    configure(
        &tf,
        r#"limits = { cpu = "500m" }, requests = { cpu = 1 }"#,
        "",
    );
    tf.plan_error().assert_contains("below the request");
}
