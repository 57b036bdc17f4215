//! Small objects, for the resources that take any.

use serde_json::{Value, json};

use super::Site;

pub(crate) fn deployment(name: &str, image: &str) -> Value {
    let labels = json!({"app": name});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": image}]}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}})
}

/// An API group that no other test uses.
pub(crate) fn group(site: &Site, label: &str) -> String {
    format!("{label}.{}.example.com", site.name())
}

/// The CRD of the kind `Widget`, which is served as `v1` and as `v2`.
pub(crate) fn widget_definition(group: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version =
        |name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version("v1"), version("v2")]},
    })
}

pub(crate) fn widget(group: &str, version: &str) -> Value {
    json!({"apiVersion": format!("{group}/{version}"), "kind": "Widget", "metadata": {"name": "web"}, "spec": {"version": "3.10"}})
}

pub(crate) fn annotated(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["annotations"][key] = json!(value);
    object
}

pub(crate) fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
}

pub(crate) fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

pub(crate) fn claim(name: &str) -> Value {
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec})
}

/// A StatefulSet called `db`, with one claim template.
pub(crate) fn database(template: &str, size: &str) -> Value {
    let mut set = deployment("db", testbed::image::READY);
    let mut spec = claim(template)["spec"].take();
    spec["resources"]["requests"]["storage"] = json!(size);
    set["kind"] = json!("StatefulSet");
    set["spec"]["serviceName"] = json!("db");
    set["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": template}, "spec": spec}]);
    set
}

pub(crate) fn in_namespace(mut object: Value, namespace: &str) -> Value {
    object["metadata"]["namespace"] = json!(namespace);
    object
}
