//! A webhook that fails closed, intercepts pods, and is served by its chart's own pod.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use testbed::{Identity, Namespace, wait_until};

use crate::image;
use crate::objects::{With, deployment, hook, idle};
use crate::release::Release;

pub(crate) const SOCAT: &str = "alpine/socat:1.8.0.3";

/// Answers one review. It admits every pod that does not mention the word "forbidden".
const ANSWER: &str = r#"
while read -r header && [ ${#header} -gt 1 ]; do :; done
read -r review
uid=$(echo "$review" | grep -o '"uid":"[^"]*"' | head -n 1)
case $review in *forbidden*) allowed=false ;; *) allowed=true ;; esac
body='{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{'$uid',"allowed":'$allowed'}}'
printf 'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: %s\r\n\r\n%s' ${#body} "$body"
"#;

pub(crate) fn objects(ns: &Namespace, server_image: &str) -> Vec<Value> {
    let identity = Identity::new(&[&format!("app.{ns}.svc")]);
    let server = json!({
        "name": "server",
        "image": image(server_image),
        "command": ["socat", "OPENSSL-LISTEN:8443,fork,reuseaddr,verify=0,cert=/files/tls.crt,key=/files/tls.key", "EXEC:sh /files/answer"],
        "readinessProbe": {"tcpSocket": {"port": 8443}, "periodSeconds": 1},
        "volumeMounts": [{"name": "files", "mountPath": "/files"}],
    });
    let files =
        json!({"tls.crt": identity.certificate_pem, "tls.key": identity.key_pem, "answer": ANSWER});
    let webhook = json!({
        "name": "gate.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name()}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
        "clientConfig": {"service": {"namespace": ns.name(), "name": "app"}, "caBundle": BASE64_STANDARD.encode(&identity.ca_pem)},
    });
    vec![
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "files"}, "stringData": files}),
        deployment(server).with(
            "spec/template/spec/volumes",
            json!([{"name": "files", "secret": {"secretName": "files"}}]),
        ),
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "app"}, "spec": {"selector": {"app": "app"}, "ports": [{"port": 443, "targetPort": 8443}]}}),
        json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": ns.name()}, "webhooks": [webhook]}),
    ]
}

fn assert_judges_pods(ns: &Namespace) {
    let create = |name| {
        let pod = json!({"metadata": {"name": name}, "spec": {"containers": [idle("app")]}});
        ns.request(
            "POST",
            &format!("/api/v1/namespaces/{ns}/pods?dryRun=All"),
            Some(pod),
        )
    };
    wait_until("the webhook to refuse a pod", || {
        create("forbidden")
            .1
            .to_string()
            .contains("denied the request")
    });
    assert_eq!(create("welcome").0, 201);
}

#[test]
fn a_webhook_does_not_refuse_the_pod_that_is_to_serve_it() {
    let app = Release::new("webhook");
    app.apply(&objects(&app.ns, SOCAT));
    assert_judges_pods(&app.ns);
    app.tf.destroy();
}

#[test]
fn a_corrected_apply_and_its_hook_get_past_the_webhook_that_the_failed_one_left() {
    let app = Release::new("locked-out");
    app.fail_early(&objects(&app.ns, "alpine/socat:no-such-tag"), "");
    app.apply(&[objects(&app.ns, SOCAT), vec![hook("pre-install", "true")]].concat());
    assert_judges_pods(&app.ns);
    app.tf.assert_empty_plan();
    app.tf.destroy();
}
