//! What stays, and what has to wait, when an add-on goes or moves.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testbed::{Chart, Namespace, Workspace, wait_until};

use super::{CONFIGURATION, configure};
use crate::tofu;

fn with_arguments(tf: &Workspace, arguments: &str) {
    tf.write(CONFIGURATION.replacen("cluster_name", &format!("{arguments}\ncluster_name"), 1));
}

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
}

fn chart_of(name: &str, objects: &[Value]) -> Chart {
    let documents: Vec<_> = objects.iter().map(Value::to_string).collect();
    Chart::new(name).template("objects.yaml", documents.join("\n---\n"))
}

#[test]
fn an_adopted_workload_stays_with_what_it_needs() {
    let ns = Namespace::new("addons-adopted");
    let daemons = |volumes: Value| {
        let pod = json!({"containers": [{"name": "cni", "image": "cni"}], "volumes": volumes});
        let spec = json!({"selector": {"matchLabels": {"app": "cni"}}, "template": {"metadata": {"labels": {"app": "cni"}}, "spec": pod}});
        json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "aws-node"}, "spec": spec})
    };
    let uid = ns.apply_as("eks", daemons(json!([])))["metadata"]["uid"].clone();
    let tf = tofu(&ns);
    let mounting = daemons(json!([{"name": "config", "configMap": {"name": "mounted"}}]));
    tf.chart(&chart_of(
        "cni",
        &[mounting, config_map("mounted"), config_map("unused")],
    ));
    let select = |overrides: Value, arguments: &str| {
        configure(&tf, &overrides);
        with_arguments(&tf, arguments);
        tf.apply();
    };
    let assert_stayed = || {
        assert_eq!(ns.get("daemonset", "aws-node")["metadata"]["uid"], uid);
        assert!(ns.exists("configmap", "mounted") && !ns.exists("configmap", "unused"));
    };

    select(
        json!({"vpc_cni": {"chart": "cni"}}),
        "take_ownership = true",
    );
    tf.assert_empty_plan();
    select(json!({}), "");
    assert_stayed();
    select(json!({"vpc_cni": {"chart": "cni"}}), "");
    tf.destroy();
    assert_stayed();
}

#[test]
fn the_objects_of_an_adopted_release_stay() {
    let ns = Namespace::new("addons-helm");
    let tf = tofu(&ns);
    configure(&tf, &json!({"vpc_cni": {}, "calico": {}}));
    ns.helm(&[
        "install",
        "vpc-cni",
        tf.path().join("charts/web").to_str().unwrap(),
    ])
    .assert_success();
    with_arguments(&tf, "upgrade_install = true");
    tf.apply();
    tf.destroy();
    assert_eq!(ns.names("deployment"), ["vpc-cni"]);
}

#[test]
fn moving_an_addon_or_switching_it_off_keeps_its_crds() {
    let (ns, other) = (Namespace::new("addons-from"), Namespace::new("addons-to"));
    let group = format!("{ns}.test");
    let crd = |plural: &str, kind: &str, annotations: Value| {
        let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}"), "annotations": annotations},
            "spec": {"group": group, "scope": "Namespaced", "names": {"plural": plural, "kind": kind}, "versions": [version]},
        })
    };
    let tf = tofu(&ns);
    let kept = crd(
        "issuers",
        "Issuer",
        json!({"helm.sh/resource-policy": "keep"}),
    );
    tf.chart(&chart_of(
        "crds",
        &[
            kept,
            crd("orders", "Order", json!({})),
            config_map("settings"),
        ],
    ));
    configure(&tf, &json!({"cert_manager": {"chart": "crds"}}));
    tf.apply();
    let uids = || {
        ["issuers", "orders"]
            .map(|plural| ns.get("crd", &format!("{plural}.{group}"))["metadata"]["uid"].clone())
    };
    let before = uids();

    tf.set("namespace", other.name());
    tf.apply().assert_lacks("will fail");
    tf.assert_empty_plan();
    assert!(other.exists("configmap", "settings") && !ns.exists("configmap", "settings"));
    assert_eq!(uids(), before);

    tf.set("overrides", json!({}));
    tf.apply();
    assert!(!other.exists("configmap", "settings"));
    assert_eq!(uids(), before);
}

#[test]
fn only_a_destroy_deletes_an_addons_claim() {
    let ns = Namespace::new("addons-claim");
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": spec});
    let tf = tofu(&ns);
    tf.chart(&chart_of("stateful", &[claim]));
    configure(&tf, &json!({"argocd": {"chart": "stateful"}}));
    tf.apply();
    let uid =
        ns.wait_for("pvc", "data", |claim| claim["status"]["phase"] == "Bound")["metadata"]["uid"]
            .clone();

    for overrides in [
        json!({}),
        json!({"argocd": {"chart": "stateful", "name": "renamed"}}),
    ] {
        tf.set("overrides", overrides);
        tf.apply();
        assert_eq!(ns.get("pvc", "data")["metadata"]["uid"], uid);
    }
    tf.destroy();
    assert!(!ns.exists("pvc", "data"));
}

#[test]
fn the_plan_names_the_load_balancers_that_would_lose_their_controller() {
    let ns = Namespace::new("addons-stranded");
    let balanced = |name: &str| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}});
    ns.apply(balanced("own"));
    let tf = tofu(&ns);
    tf.chart(&chart_of("balanced", &[balanced("leaving")]));
    configure(
        &tf,
        &json!({"load_balancer_controller": {}, "ingress_default": {"chart": "balanced"}}),
    );
    with_arguments(&tf, "wait = false");
    tf.apply();

    let destroy = tf.run(&["plan", "-destroy"]).assert_success();
    tf.set("overrides", json!({}));
    for plan in [&destroy, &tf.plan()] {
        let printed = plan.text();
        let (_, rest) = printed.split_once("Delete them first:").unwrap();
        let (listed, _) = rest.split_once("\n\n").unwrap_or((rest, ""));
        assert_eq!(listed.trim(), format!("Service {ns}/own"));
    }
    tf.set("overrides", json!({"load_balancer_controller": {}}));
    tf.plan().assert_lacks(format!("Service {ns}/own"));
}

#[test]
fn external_dns_outlives_the_ingresses_by_long_enough_to_remove_their_records() {
    let ns = Namespace::new("addons-dns");
    let backend = json!({"service": {"name": "argocd", "port": {"number": 80}}});
    let ingress = json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "argocd"}, "spec": {"defaultBackend": backend}});
    let tf = tofu(&ns);
    tf.chart(&chart_of("console", &[ingress]));
    configure(
        &tf,
        &json!({"external_dns": {}, "argocd": {"chart": "console"}}),
    );
    tf.apply();
    ns.patch_status(
        "ingress",
        "argocd",
        json!({"status": {"loadBalancer": {"ingress": [{"hostname": "nlb.test"}]}}}),
    );

    let started = Instant::now();
    let running = tf.start_destroy();
    wait_until("external-dns to go", || {
        !ns.exists("deployment", "external-dns")
    });
    assert!(!ns.exists("ingress", "argocd") && started.elapsed() >= Duration::from_secs(10));
    running.wait().assert_success();
}
