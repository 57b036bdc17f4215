//! `.Capabilities` in a release, beside Helm.

use serde_json::json;
use testbed::{Chart, Cluster, Fault, Spy};

use crate::tofu;

const TEMPLATE: &str = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data:
  apis: {{ .Capabilities.APIVersions | sortAlpha | join " " | quote }}
  {{- with .Capabilities }}
  printed: "{{ .KubeVersion }} {{ .KubeVersion.String }} {{ toString .KubeVersion }}"
  parts: "{{ .KubeVersion.Version }} {{ .KubeVersion.GitVersion }} {{ .KubeVersion.Major }} {{ .KubeVersion.Minor }}"
  {{- end }}
"#;

/// The cluster is this test's own, since a broken aggregated API holds up the deletion of every namespace.
#[test]
fn capabilities_equal_helms_with_a_broken_api_and_a_vendors_version() {
    let cluster = Cluster::start();
    let ns = cluster.namespace("capabilities");
    ns.apply(json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.down.test"},
        "spec": {"group": "down.test", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
            "insecureSkipTLSVerify": true, "service": {"name": "none", "namespace": "default"}},
    }));
    ns.wait_for("apiservice", "v1.down.test", |service| {
        service["status"]["conditions"][0]["status"] == "False"
    });
    testbed::wait_until("discovery lists the broken API", || {
        ns.request("GET", "/apis", None)
            .1
            .to_string()
            .contains("down.test/v1")
    });
    let spy = Spy::on(&ns);
    let version = json!({"gitVersion": "v1.34.1-eks-abc", "major": "1", "minor": "34+"});
    spy.always(|request| request.path == "/version", Fault::Answer(version));

    let tf = tofu(&spy.access());
    let chart = tf.chart(&Chart::new("capabilities").template("it.yaml", TEMPLATE));
    spy.access()
        .helm(&["install", "theirs", chart.to_str().unwrap()]);
    tf.write(
        r#"resource "windlass_helm_release" "ours" {
            name = "ours"
            namespace = var.namespace
            chart = "./charts/capabilities"
        }"#,
    );
    tf.apply();

    let ours = &ns.get("configmap", "ours")["data"];
    assert_eq!(*ours, ns.get("configmap", "theirs")["data"]);
    let apis = testbed::text(&ours["apis"]);
    assert!(
        apis.contains(" v1/Eviction ")
            && apis.contains(" apps/v1/Scale ")
            && !apis.contains("down.test")
    );
    assert!(testbed::text(&ours["printed"]).starts_with("v1.34.1-eks-abc v1.34.1-eks-abc"));
}
