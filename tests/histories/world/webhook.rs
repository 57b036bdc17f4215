//! A mutating webhook that sends images to a mirror, in the namespaces that ask for it.

use std::sync::LazyLock;

use axum::routing::post;
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use testbed::{Access, Identity, Server, text, wait_until};

use super::CLUSTER;
use crate::catalogue::Object;

pub(crate) const MIRROR: &str = "mirror.test/";
const IMAGE: &str = "/spec/template/spec/containers/0/image";

static SERVER: LazyLock<Server> = LazyLock::new(|| {
    let identity = Identity::new(&["127.0.0.1"]);
    let server = Server::start(
        Router::new().route("/", post(review)),
        Some(identity.acceptor()),
    );
    CLUSTER.apply(json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": label(&server)},
        "webhooks": [{
            "name": "mirror.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"url": server.url(), "caBundle": BASE64_STANDARD.encode(&identity.ca_pem)},
            "namespaceSelector": {"matchLabels": {label(&server): "true"}},
            "rules": [{"operations": ["CREATE", "UPDATE"], "apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"]}],
        }],
    }));
    server
});

/// It has the port in it, so that runs which share a cluster each have their own webhook.
fn label(server: &Server) -> String {
    format!("mirror-{}", server.address().port())
}

/// Returns once the API server acts on the change.
pub(super) fn switch(namespace: &Access, on: bool) {
    let home = namespace.namespace_name();
    namespace.patch(
        "namespace",
        home,
        json!({"metadata": {"labels": {label(&SERVER): on.to_string()}}}),
    );
    let mut probe = Object::Web.document(home, |field| field.value(0));
    probe["metadata"]["name"] = json!("probe");
    let path = format!("{}?dryRun=All", Object::Web.collection_path(home));
    wait_until("the webhook to be switched", || {
        let (_, answer) = namespace.request("POST", &path, Some(probe.clone()));
        answer
            .pointer(IMAGE)
            .is_some_and(|image| text(image).starts_with(MIRROR) == on)
    });
}

async fn review(Json(review): Json<Value>) -> Json<Value> {
    let image = review["request"]["object"].pointer(IMAGE).map_or("", text);
    let mut response = json!({"uid": review["request"]["uid"], "allowed": true});
    if image.starts_with("app:") {
        let patch = json!([{"op": "replace", "path": IMAGE, "value": format!("{MIRROR}{image}")}]);
        response["patchType"] = json!("JSONPatch");
        response["patch"] = json!(BASE64_STANDARD.encode(patch.to_string()));
    }
    Json(
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}),
    )
}
