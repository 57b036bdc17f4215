//! `windlass_cluster_addons`, with small charts standing in for the real ones.

mod removal;

use std::sync::{Arc, Mutex};

use axum::{Json, Router, routing::post};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::{Chart, Cli, Identity, Namespace, Repository, Server, Workspace, image};

use crate::{offline, terraform, tofu};

const ADDONS: &str = "windlass_cluster_addons.this";

/// The add-ons in `var.overrides`, each from the chart `web` unless it names another.
const CONFIGURATION: &str = r#"
    resource "windlass_cluster_addons" "this" {
      cluster_name = "shop"
      region       = "eu-west-1"
      addons       = { only = keys(var.overrides) }
      ingress      = { default = { domain = "apps.test", enable_tls_termination = false } }
      role_arns    = { for key in ["ebs_csi", "external_dns", "load_balancer_controller"] : key => "arn:aws:iam::123456789012:role/a" }

      overrides = {
        for key, override in var.overrides : key => {
          name      = try(override.name, replace(key, "_", "-"))
          namespace = var.namespace
          chart     = "./charts/${try(override.chart, "web")}"
          values    = [yamlencode(try(override.values, {}))]
        }
      }
    }"#;

fn configure(tf: &Workspace, overrides: &Value) {
    tf.chart(&Chart::web());
    tf.write(CONFIGURATION);
    tf.set("overrides", overrides);
}

fn revisions(tf: &Workspace) -> Value {
    let attributes = tf.attributes(ADDONS);
    let releases = attributes["releases"].as_object().unwrap();
    releases
        .iter()
        .map(|(key, release)| (key, release["revision"].clone()))
        .collect()
}

/// A controller whose webhook sees the Services of other releases come and go. It refuses them
/// unless the controller's Deployment is available, which no retry would cure.
fn controller_with_webhook(ns: &Namespace) -> (Chart, Server, Arc<Mutex<Vec<String>>>) {
    let identity = Identity::new(&["127.0.0.1"]);
    let (admitted, cluster) = (Arc::<Mutex<Vec<String>>>::default(), ns.within(ns.name()));
    let log = admitted.clone();
    let review = move |Json(review): Json<Value>| async move {
        let find = move || cluster.find("deployment", "load-balancer-controller");
        let controller = tokio::task::spawn_blocking(find).await.unwrap();
        let allowed = controller.is_some_and(|found| found["status"]["availableReplicas"] == 1);
        let request = &review["request"];
        if request["dryRun"] != true {
            let [operation, name] = ["operation", "name"].map(|key| request[key].as_str().unwrap());
            log.lock()
                .unwrap()
                .push(format!("{operation} {name} {allowed}"));
        }
        let response = json!({"uid": request["uid"], "allowed": allowed});
        Json(
            json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}),
        )
    };
    let server = Server::start(
        Router::new().route("/", post(review)),
        Some(identity.acceptor()),
    );
    let webhook = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": ns.name()},
        "webhooks": [{
            "name": "services.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "clientConfig": {"url": server.url(), "caBundle": BASE64_STANDARD.encode(&identity.ca_pem)},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name()}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["services"], "operations": ["CREATE", "DELETE"]}],
        }],
    });
    let chart = Chart::web()
        .named("controller")
        .without("templates/service.yaml");
    (
        chart.template("webhook.yaml", go_yaml::to_string(&webhook)),
        server,
        admitted,
    )
}

#[test]
fn a_webhook_serves_before_what_it_intercepts_and_until_that_is_gone() {
    let ns = Namespace::new("addons-order");
    let (controller, _server, admitted) = controller_with_webhook(&ns);
    let tf = tofu(&ns);
    tf.chart(&controller);
    configure(
        &tf,
        &json!({
            "load_balancer_controller": {"chart": "controller", "values": {"image": image::slow(2)}},
            "cert_manager": {},
            "ingress_default": {},
        }),
    );

    tf.apply();
    tf.assert_empty_plan();
    // A tainted resource is destroyed without its private state.
    tf.run(&["taint", ADDONS]).assert_success();
    tf.destroy();

    assert_eq!(
        *admitted.lock().unwrap(),
        [
            "CREATE cert-manager true",
            "CREATE ingress-default true",
            "DELETE ingress-default true",
            "DELETE cert-manager true",
        ]
    );
    assert_eq!(ns.select("secret", "owner=helm"), [] as [Value; 0]);
    assert!(!ns.exists("validatingwebhookconfiguration", ns.name()));
}

#[test]
fn after_a_failure_the_next_apply_leaves_the_finished_ones_as_they_are() {
    let ns = Namespace::new("addons-failure");
    let tf = terraform(&ns);
    let mut overrides = json!({
        "load_balancer_controller": {"values": {"image": image::UNPULLABLE}},
        "cert_manager": {},
        "calico": {},
        "ebs_csi": {},
    });
    configure(&tf, &overrides);

    tf.apply_error()
        .assert_contains("Add-on load_balancer_controller: Release")
        .assert_contains("Not started, as they wait for those: cert_manager.")
        .assert_contains("Finished: calico, ebs_csi.")
        .assert_contains(format!("helm uninstall calico --namespace {ns}"));
    assert!(tf.addresses().is_empty() && !ns.exists("deployment", "cert-manager"));
    let finished = ns.get("configmap", "calico");

    overrides["load_balancer_controller"] = json!({});
    overrides["ebs_csi"] = json!({"values": {"message": "changed meanwhile"}});
    configure(&tf, &overrides);
    tf.apply();

    assert_eq!(
        revisions(&tf),
        json!({"load_balancer_controller": 2, "cert_manager": 1, "calico": 1, "ebs_csi": 2})
    );
    assert_eq!(ns.get("configmap", "calico"), finished);

    // One that fails in an update is in state, so that a destroy removes it.
    overrides["argocd"] = json!({"values": {"image": image::UNPULLABLE}});
    configure(&tf, &overrides);
    tf.apply_error();
    assert_eq!(
        tf.attributes(ADDONS)["releases"]["argocd"]["status"],
        "failed"
    );
    tf.destroy();
    assert!(ns.names("deployment").is_empty());
}

#[test]
fn independent_addons_install_at_once_and_ctrl_c_loses_nothing() {
    let ns = Namespace::new("addons-concurrent");
    let tf = tofu(&ns);
    let stuck = json!({"values": {"image": image::NEVER_READY}});
    configure(&tf, &json!({"argocd": stuck, "dashboard": stuck}));

    let running = tf.start_apply();
    testbed::wait_until("both rollouts to begin", || {
        ns.names("deployment").len() == 2
    });
    running.interrupt();
    running.wait().assert_failure();

    configure(&tf, &json!({"argocd": {}, "dashboard": {}}));
    tf.apply();
    assert_eq!(revisions(&tf), json!({"argocd": 2, "dashboard": 2}));
}

#[test]
fn a_change_to_one_addon_touches_no_other() {
    let ns = Namespace::new("addons-change");
    let tf = tofu(&ns);
    configure(
        &tf,
        &json!({"argocd": {}, "calico": {}, "cert_manager": {}, "dashboard": {}, "ebs_csi": {}, "vpc_cni": {}}),
    );
    tf.apply();
    let untouched = || {
        (
            ns.get("configmap", "vpc-cni"),
            ns.select("secret", "name=vpc-cni"),
        )
    };
    let before = untouched();

    ns.delete("configmap", "cert-manager");
    ns.helm(&["uninstall", "ebs-csi"]);
    configure(
        &tf,
        &json!({
            "argocd": {"values": {"replicas": 2}},
            "calico": {"name": "renamed"},
            "cert_manager": {},
            "ebs_csi": {},
            "vpc_cni": {},
        }),
    );
    tf.apply()
        .assert_contains(format!("Release {ns}/argocd"))
        .assert_contains(format!("Release {ns}/dashboard will be uninstalled"))
        .assert_contains(format!(
            "cert_manager: ConfigMap {ns}/cert-manager: missing"
        ))
        .assert_lacks("/vpc-cni");

    assert_eq!(
        revisions(&tf),
        json!({"argocd": 2, "calico": 1, "cert_manager": 1, "ebs_csi": 1, "vpc_cni": 1})
    );
    assert_eq!(
        ns.names("deployment"),
        ["argocd", "cert-manager", "ebs-csi", "renamed", "vpc-cni"]
    );
    assert!(ns.exists("configmap", "cert-manager"));
    assert_eq!(untouched(), before);
    tf.assert_empty_plan();
}

#[test]
fn a_strangers_release_is_neither_taken_nor_destroyed() {
    let ns = Namespace::new("addons-stranger");
    let tf = tofu(&ns);
    configure(&tf, &json!({"calico": {}}));
    tf.apply();
    ns.helm(&[
        "install",
        "argocd",
        tf.path().join("charts/web").to_str().unwrap(),
    ]);

    configure(&tf, &json!({"calico": {}, "argocd": {}}));
    tf.apply_error().assert_contains("upgrade_install");
    tf.destroy();

    assert_eq!(ns.names("deployment"), ["argocd"]);
}

#[test]
fn a_provider_that_pins_another_version_shows_it_in_the_plan() {
    let ns = Namespace::new("addons-pin");
    let headlamp = |version| Chart::web().named("headlamp").version(version);
    let mirror = Repository::serve(&[headlamp("0.1.0"), headlamp("0.45.0"), headlamp("9.0.0")]);
    let tf = tofu(&ns);
    tf.set("mirror", mirror.url());
    tf.set("pin", "0.1.0");
    tf.write(
        r#"
        resource "windlass_cluster_addons" "this" {
          cluster_name = "shop"
          chart_mirror = var.mirror
          addons       = { only = ["dashboard"] }
          overrides    = { dashboard = { namespace = var.namespace, version = var.pin } }
        }"#,
    );
    tf.apply();
    let downloads = mirror.requests().len();
    tf.assert_empty_plan();
    assert_eq!(mirror.requests().len(), downloads);

    // This leaves the state that a provider with 0.1.0 in its catalogue would have written.
    tf.set("pin", Value::Null);
    let mut state = tf.state();
    state["resources"][0]["instances"][0]["attributes"]["overrides"]["dashboard"]["version"] =
        Value::Null;
    tf.file("terraform.tfstate", state.to_string());

    tf.plan()
        .assert_contains(r#""dashboard" = "0.1.0" -> "0.45.0""#);
}

#[test]
fn bad_input_fails_in_the_plan_on_its_attribute() {
    let tf = offline(Cli::Terraform);
    tf.write(
        r#"
        resource "terraform_data" "role" {}

        resource "windlass_cluster_addons" "leaves" {
          cluster_name = "shop"
          ingress      = { admin = { domain = "a.test", whitelist = ["10.0.0.0/33"] } }
          role_arns    = { adot = "adot" }
          metrics      = { data_retention = 2 }
          overrides    = { argo = { enabled = false } }
        }

        resource "windlass_cluster_addons" "roles" {
          cluster_name = terraform_data.role.id
          region       = "eu-west-1"
          addons       = { only = ["adot", "cert_manager", "ebs_csi"] }
          role_arns    = { adot = terraform_data.role.id }
        }"#,
    );

    tf.plan_error()
        .assert_contains(r#"whitelist = ["10.0.0.0/33"]"#)
        .assert_contains(r#"role_arns = { adot = "adot" }"#)
        .assert_contains("metrics = { data_retention = 2 }")
        .assert_contains("overrides = { argo =")
        .assert_contains("Add-ons need an IAM role: ebs_csi with");
}
