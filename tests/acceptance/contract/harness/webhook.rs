//! An admission webhook for one object.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::{Json, Router, routing::post};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::{Access, Identity, Server, wait_until};

use super::{Site, objects};

const CONFIGURATION: &str = "MutatingWebhookConfiguration";

/// It judges the writes to one object of a site, until it is dropped.
pub(crate) struct Webhook {
    cluster: Access,
    _server: Server,
}

impl Webhook {
    /// Refuses each update of the object at `path` with the `Status` that `refusal` makes of it.
    pub(crate) fn refusing(site: &Site, path: &str, refusal: fn(&Value) -> Value) -> Self {
        Self::register(
            site,
            path,
            "UPDATE",
            move |object| json!({"allowed": false, "status": refusal(object)}),
        )
    }

    /// Replaces a text in the row's field, whenever its object is written.
    pub(crate) fn rewriting(site: &Site, old: String, new: String) -> Self {
        let pointer = site.row.field.pointer;
        Self::register(site, &site.path(), "*", move |object| {
            let Some(field) = object.pointer(pointer) else {
                return json!({"allowed": true});
            };
            let value: Value =
                serde_json::from_str(&field.to_string().replace(&old, &new)).unwrap();
            let patch = json!([{"op": "replace", "path": pointer, "value": value}]);
            json!({"allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string())})
        })
    }

    fn register(
        site: &Site,
        path: &str,
        operation: &str,
        judge: impl Fn(&Value) -> Value + Clone + Send + Sync + 'static,
    ) -> Self {
        let (collection, name) = path.rsplit_once('/').unwrap();
        let (name, plural) = (name.to_owned(), collection.rsplit('/').next().unwrap());
        let was_called = Arc::new(AtomicBool::new(false));
        let called = was_called.clone();
        let review = async move |Json(review): Json<Value>| {
            called.store(true, Ordering::SeqCst);
            let request = &review["request"];
            let mut response = if request["name"] == name {
                judge(&request["object"])
            } else {
                json!({"allowed": true})
            };
            response["uid"] = request["uid"].clone();
            Json(
                json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}),
            )
        };
        let identity = Identity::new(&["127.0.0.1"]);
        let server = Server::start(
            Router::new().route("/", post(review)),
            Some(identity.acceptor()),
        );

        let rule = |plural, operation| json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": [plural], "operations": [operation]});
        site.apply(json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": CONFIGURATION,
            "metadata": {"name": site.name()},
            "webhooks": [{
                "name": "contract.example.com",
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "timeoutSeconds": 30,
                "clientConfig": {"url": server.url(), "caBundle": BASE64_STANDARD.encode(&identity.ca_pem)},
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": site.name()}},
                "rules": [rule(plural, operation), rule("namespaces", "UPDATE")],
            }],
        }));
        // The API server takes a moment to load it. A dry run on the namespace shows when it has.
        let probe = format!("/api/v1/namespaces/{}?dryRun=All", site.name());
        wait_until("the webhook to be called", || {
            site.request("PATCH", &probe, Some(objects::namespace(site.name())));
            was_called.load(Ordering::SeqCst)
        });
        Self {
            cluster: site.within(site.name()),
            _server: server,
        }
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.cluster
            .delete(CONFIGURATION, self.cluster.namespace_name());
    }
}
