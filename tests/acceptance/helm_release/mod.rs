//! `windlass_helm_release` and `windlass_helm_template`.

mod adoption;
mod bad_input;
mod drift;
mod faults;
mod lifecycle;
mod outputs;
mod recovery;
mod secrets;
mod taking_turns;
mod template;
mod versions;

use serde_json::Value;
use testbed::{Chart, Namespace, Workspace};

use crate::tofu;

const WEB: &str = "windlass_helm_release.web";

/// The release `web`, in the test's namespace.
fn release(arguments: &str) -> String {
    format!(
        "resource \"windlass_helm_release\" \"web\" {{\n  name = \"web\"\n  namespace = var.namespace\n{arguments}\n}}\n"
    )
}

/// The release `web` of the chart in `charts/web`.
fn local(arguments: &str) -> String {
    release(&format!("chart = \"./charts/web\"\n{arguments}"))
}

fn installed(label: &str, chart: &Chart, arguments: &str) -> (Namespace, Workspace) {
    let ns = Namespace::new(label);
    let tf = tofu(&ns);
    tf.chart(chart);
    tf.write(local(arguments));
    tf.apply();
    (ns, tf)
}

fn revision(tf: &Workspace) -> Value {
    tf.attributes(WEB)["revision"].clone()
}

fn message(ns: &Namespace) -> Value {
    ns.get("configmap", "web")["data"]["message"].clone()
}

fn stored_values(ns: &Namespace) -> Value {
    ns.helm(&["get", "values", "web", "--output=json"]).json()
}
