//! `windlass_certificate_patch` and the data source `windlass_certificate`, on the real CRD.

use serde_json::{Value, json};
use testbed::{Cli, Namespace, Workspace};

use crate::{crds, offline, terraform, tofu};

const ADDRESS: &str = "windlass_certificate_patch.it";

fn original() -> Value {
    json!({ "secretName": "web-tls", "issuerRef": { "name": "staging" }, "dnsNames": ["a.example.com"] })
}

fn with_certificate(label: &str) -> Namespace {
    let ns = Namespace::new(label);
    crds::install(&ns, crds::CERTIFICATE);
    let metadata = json!({ "name": "web" });
    ns.apply_as("chart", json!({ "apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": metadata, "spec": original() }));
    ns
}

fn spec(ns: &Namespace) -> Value {
    ns.get("certificate", "web")["spec"].clone()
}

fn patch(name: &str, body: &str) -> String {
    format!(
        "resource \"windlass_certificate_patch\" \"{name}\" {{\nmetadata = {{ name = \"web\", namespace = var.namespace }}\n{body}\n}}\n"
    )
}

fn configure(tf: &Workspace, body: &str) {
    tf.write(patch("it", body));
}

fn report_ready(ns: &Namespace, generation: u8) {
    let ready = json!({ "type": "Ready", "status": "True", "observedGeneration": generation });
    ns.patch_status(
        "certificate",
        "web",
        json!({ "status": { "conditions": [ready], "revision": generation } }),
    );
}

#[test]
fn patches_share_a_certificate_and_leave_it_as_it_was() {
    let ns = with_certificate("certificate");
    let tf = tofu(&ns);
    let key = patch(
        "key",
        r#"spec = { private_key = { algorithm = "ECDSA" }, is_ca = false }"#,
    );
    tf.write(key.clone() + &patch("it", r#"spec = { duration = "2160h" }"#));
    tf.apply();
    let mut expected = original();
    (expected["duration"], expected["isCA"]) = (json!("2160h"), json!(false));
    expected["privateKey"] = json!({ "algorithm": "ECDSA" });
    assert_eq!(spec(&ns), expected);
    assert_eq!(
        tf.attributes(ADDRESS)["live"]["spec"]["secret_name"],
        "web-tls"
    );

    // cert-manager respells durations whenever it writes the object.
    ns.patch(
        "certificate",
        "web",
        json!({ "spec": { "duration": "2160h0m0s" } }),
    );
    tf.assert_empty_plan();

    let issuer = r#"spec = { duration = "2160h", issuer_ref = { name = "production" } }"#;
    tf.write(key.clone() + &patch("it", issuer));
    let plan = tf.plan();
    plan.assert_contains("chart")
        .assert_contains("spec.issuerRef.name");
    plan.apply_error()
        .assert_contains("force = true")
        .assert_lacks("spec.duration");
    tf.write(key + &patch("it", &format!("{issuer}\nforce = true")));
    tf.apply();

    ns.patch(
        "certificate",
        "web",
        json!({ "spec": { "issuerRef": { "name": "by-hand" } } }),
    );
    tf.apply().assert_contains("spec.issuerRef.name");
    assert_eq!(spec(&ns)["issuerRef"]["name"], "production");
    tf.destroy();
    let mut left = spec(&ns);
    left.as_object_mut().unwrap().remove("duration");
    assert_eq!(left, original());
}

#[test]
fn a_wait_outlasts_a_stale_ready_condition() {
    let ns = with_certificate("certificate-wait");
    report_ready(&ns, 1);
    let tf = terraform(&ns);
    let lookup = r#"
        data "windlass_certificate" "web" {
            metadata = { name = windlass_certificate_patch.it.live.metadata.name, namespace = var.namespace }
            wait = true
        }
        output "seen" { value = [data.windlass_certificate.web.spec.usages[0], data.windlass_certificate.web.status.revision] }
    "#;
    tf.write(patch("it", "spec = { usages = [\"server auth\"] }\nwait = true") + lookup);
    let running = tf.start_apply();
    running.wait_for_output("Still creating");
    report_ready(&ns, 2);
    running.wait().assert_success();
    assert_eq!(tf.attributes(ADDRESS)["status"]["revision"], 2);
    assert_eq!(tf.output("seen"), json!(["server auth", 2]));
}

#[test]
fn import_recovers_the_fields_of_a_manager() {
    let ns = with_certificate("certificate-import");
    let fields = json!({ "renewBefore": "240h", "subject": { "countries": ["FR"] } });
    let metadata = json!({ "name": "web" });
    ns.apply_as("pulumi-kubernetes-1a2b", json!({ "apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": metadata, "spec": fields }));
    let tf = tofu(&ns);
    configure(
        &tf,
        r#"spec = { renew_before = "240h", subject = { countries = ["FR"] } }"#,
    );
    tf.import(ADDRESS, format!("{ns}/web/pulumi-kubernetes-1a2b"));
    let imported = spec(&ns);
    tf.apply();
    assert_eq!(spec(&ns), imported);
    tf.assert_empty_plan();
    configure(&tf, r#"spec = { renew_before = "120h" }"#);
    tf.apply();
    assert_eq!(
        (&spec(&ns)["renewBefore"], spec(&ns).get("subject")),
        (&json!("120h"), None)
    );
}

#[test]
fn what_cannot_stick_or_be_undone_is_said_in_the_plan() {
    let ns = with_certificate("certificate-plan");
    let tf = tofu(&ns);
    configure(
        &tf,
        "spec = { secret_name = \"other\" }\nforce = true\non_destroy = \"release\"",
    );
    tf.plan().assert_contains("could not be destroyed");

    let keystores = json!({ "jks": { "create": true, "password": "the-old-password" } });
    ns.patch(
        "certificate",
        "web",
        json!({ "spec": { "keystores": keystores } }),
    );
    configure(
        &tf,
        "spec = { keystores = { jks = { password = \"the-new-password\" } } }\nforce = true\npreview = \"full\"",
    );
    tf.plan()
        .assert_contains("spec.keystores.jks.password")
        .assert_lacks("the-old-password")
        .assert_lacks("the-new-password");

    let backend = json!({ "service": { "name": "web", "port": { "number": 80 } } });
    let ingress = ns.apply(json!({ "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": { "name": "shop" }, "spec": { "defaultBackend": backend } }));
    let owner = json!({ "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "name": "shop", "uid": ingress["metadata"]["uid"], "controller": true });
    ns.patch(
        "certificate",
        "web",
        json!({ "metadata": { "ownerReferences": [owner] } }),
    );
    configure(&tf, r#"spec = { duration = "48h" }"#);
    tf.plan_error()
        .assert_contains("Ingress shop")
        .assert_contains("cert-manager.io/duration");
}

#[test]
fn bad_input_fails_the_plan_and_names_the_attribute() {
    let tf = offline(Cli::Tofu);
    tf.set("namespace", "shop");
    configure(&tf, "spec = {\nduration = \"90d\"\n}");
    tf.plan_error()
        .assert_contains("At spec.duration")
        .assert_contains("2160h");
}
