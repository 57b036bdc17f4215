use serde_json::json;
use testbed::{Chart, Cluster, Fault, Relay, Spy, image};

use super::{WEB, installed, local, message, revision, stored_values};

#[test]
fn edits_and_deletions_are_named_and_repaired_without_a_revision() {
    let chart = Chart::web().hook("migrate", "pre-install,pre-upgrade", image::READY);
    let (ns, tf) = installed("drift", &chart, "");
    let hook = ns.get("job", "web-migrate")["metadata"]["uid"].clone();
    ns.patch(
        "configmap",
        "web",
        json!({"data": {"message": "by hand", "extra": "theirs"}}),
    );
    ns.delete("service", "web");
    tf.refresh();
    assert_eq!(
        tf.attributes(WEB)["drift"],
        json!([
            format!("ConfigMap {ns}/web: data.message"),
            format!("Service {ns}/web: missing")
        ])
    );

    tf.apply().assert_contains("repair").assert_lacks("by hand");
    assert_eq!(
        ns.get("configmap", "web")["data"],
        json!({"message": "hello", "extra": "theirs"})
    );
    assert!(ns.exists("service", "web"));
    assert_eq!(revision(&tf), 1);
    assert_eq!(ns.get("job", "web-migrate")["metadata"]["uid"], hook);
    tf.assert_empty_plan();
}

#[test]
fn drift_can_be_only_reported_or_ignored() {
    let (ns, tf) = installed("warn", &Chart::web(), "on_drift = \"warn\"");
    ns.patch("configmap", "web", json!({"data": {"message": "by hand"}}));
    tf.assert_empty_plan()
        .assert_contains("has drifted")
        .assert_contains("data.message");

    tf.write(local("ignore_fields = [{ kind = \"ConfigMap\", path = \"data.message\" }]\nset = { replicas = 2 }"));
    tf.apply();
    assert_eq!((revision(&tf), message(&ns)), (json!(2), json!("by hand")));
    tf.assert_empty_plan().assert_lacks("has drifted");
}

#[test]
fn a_rollback_by_someone_else_plans_an_upgrade() {
    let (ns, tf) = installed("rollback", &Chart::web(), "");
    tf.write(local("set = { message = \"second\" }"));
    tf.apply();
    ns.helm(&["rollback", "web", "1"]);

    tf.apply().assert_contains("upgrade (to revision");
    assert_eq!((revision(&tf), message(&ns)), (json!(4), json!("second")));
}

#[test]
fn ignored_values_stay_as_someone_else_set_them() {
    let (ns, tf) = installed(
        "ignored",
        &Chart::web(),
        "ignore_values = [\"image\"]\nset = { image = \"app:1\" }",
    );
    let chart = tf.path().join("charts/web");
    ns.helm(&[
        "upgrade",
        "web",
        chart.to_str().unwrap(),
        "--set=image=app:2",
    ]);
    tf.assert_empty_plan();

    tf.write(local(
        "ignore_values = [\"image\"]\nset = { image = \"app:1\", message = \"new\" }",
    ));
    tf.apply();
    assert_eq!(
        stored_values(&ns),
        json!({"image": "app:2", "message": "new"})
    );
}

#[test]
fn replicas_under_an_autoscaler_are_left_alone() {
    let (ns, tf) = installed("autoscaler", &Chart::web(), "");
    ns.apply(json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "web"},
        "spec": {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
            "minReplicas": 3,
            "maxReplicas": 5,
        },
    }));
    ns.wait_for("deployment", "web", |deployment| {
        deployment["spec"]["replicas"] == 3
    });
    tf.assert_empty_plan();

    let generation = ns.get("deployment", "web")["metadata"]["generation"]
        .as_u64()
        .unwrap();
    tf.write(local("set = { message = \"new\" }"));
    tf.apply();
    let deployment = ns.get("deployment", "web");
    assert_eq!(deployment["spec"]["replicas"], 3);
    // Scaled down by us and up again by the autoscaler, it would have changed twice.
    assert_eq!(deployment["metadata"]["generation"], generation + 1);
}

#[test]
fn only_the_clusters_own_word_removes_a_release_from_state() {
    let (ns, tf) = installed("absence", &Chart::web(), "timeout = 60");
    tf.connect(&ns.with_token("expired"));
    tf.plan_error()
        .assert_contains("401")
        .assert_contains("state rm");
    tf.run(&["destroy", "-auto-approve", "-refresh=false"])
        .assert_failure()
        .assert_contains("401");

    let proxy = Spy::on(&ns);
    proxy.always(|_| true, Fault::ProxyPage(404));
    tf.connect(&proxy.access());
    tf.destroy_error().assert_contains("404");

    let route = Relay::to(&ns);
    route.go_away();
    tf.connect(&route.access());
    tf.destroy_error()
        .assert_contains("cannot reach the cluster");
    assert_eq!(tf.addresses(), [WEB]);

    tf.connect(&ns);
    ns.helm(&["uninstall", "web"]);
    tf.refresh();
    assert!(tf.addresses().is_empty());
}

#[test]
fn another_cluster_is_an_error_unless_it_is_allowed() {
    let (ns, tf) = installed("elsewhere", &Chart::web(), "create_namespace = true");
    let elsewhere = Cluster::second().within(ns.name());
    tf.connect(&elsewhere);
    tf.plan_error().assert_contains("allow_cluster_change");

    tf.provider(format!(
        "config_path = \"{}\"\nallow_cluster_change = true",
        elsewhere.kubeconfig().display()
    ));
    tf.apply();
    assert!(elsewhere.exists("deployment", "web"));
}
