//! Reading and changing objects.
//!
//! A `kind` is a kind, plural or short name in any case, optionally followed by `.group`.

use reqwest::{Method, Url};
use serde_json::{Value, json};

use super::Access;
use crate::api::{has_condition, items, name_of, text};
use crate::background::block_on;
use crate::system::lasting_file;
use crate::waiting::poll;
use crate::{eventually, wait_until};

impl Access {
    /// The status code and the answer; a `PATCH` is a merge patch.
    #[expect(
        clippy::needless_pass_by_value,
        reason = "callers write `json!` in place"
    )]
    pub fn request(&self, method: &str, path: &str, body: Option<Value>) -> (u16, Value) {
        let method: Method = method.parse().expect("an HTTP method");
        block_on(self.api.send(method, path, body.as_ref()))
    }

    #[track_caller]
    pub fn find(&self, kind: &str, name: &str) -> Option<Value> {
        match self.request("GET", &format!("{}/{name}", self.served_path(kind)?), None) {
            (200, object) => Some(object),
            (404, _) => None,
            (status, answer) => panic!("reading {kind} {name} gave {status}: {answer}"),
        }
    }

    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> Value {
        let Some(object) = self.find(kind, name) else {
            panic!("no {kind} {name} among {:?}", self.names(kind));
        };
        object
    }

    #[track_caller]
    pub fn exists(&self, kind: &str, name: &str) -> bool {
        self.find(kind, name).is_some()
    }

    #[track_caller]
    pub fn list(&self, kind: &str) -> Vec<Value> {
        self.select(kind, "")
    }

    #[track_caller]
    pub fn select(&self, kind: &str, labels: &str) -> Vec<Value> {
        let url = Url::parse_with_params(self.host(), [("labelSelector", labels)]).expect("a URL");
        let path = format!("{}?{}", self.path(kind), url.query().unwrap_or_default());
        items(&self.demand("GET", &path, None)["items"]).to_vec()
    }

    #[track_caller]
    pub fn names(&self, kind: &str) -> Vec<String> {
        self.list(kind)
            .iter()
            .map(|object| name_of(object).to_owned())
            .collect()
    }

    /// A forced server-side apply. A CRD is established by the time this returns.
    #[track_caller]
    pub fn apply(&self, object: Value) -> Value {
        self.apply_as("testbed", object)
    }

    #[track_caller]
    pub fn apply_as(&self, manager: &str, object: Value) -> Value {
        let resource = eventually(&format!("the kind {} to be served", object["kind"]), || {
            block_on(self.api.resource(|resource| {
                object["kind"] == resource.kind && object["apiVersion"] == resource.api_version
            }))
        });
        let namespace = object["metadata"]["namespace"]
            .as_str()
            .unwrap_or(&self.namespace);
        let (path, name) = (resource.path(namespace), name_of(&object).to_owned());
        let path = format!("{path}/{name}?fieldManager={manager}&force=true");
        let applied = self.demand("PATCH", &path, Some(object));
        if resource.kind == "CustomResourceDefinition" {
            return self.wait_for("crd", &name, |crd| has_condition(crd, "Established"));
        }
        applied
    }

    /// Like [`Access::apply`], for any number of documents.
    #[track_caller]
    pub fn apply_yaml(&self, yaml: &str) {
        let file = format!("--filename={}", lasting_file(yaml).display());
        let options = [
            "--server-side",
            "--force-conflicts",
            "--field-manager=testbed",
        ];
        self.kubectl(&[&["apply", "--validate=false", &file], &options[..]].concat());
    }

    /// A merge patch by the field manager `by-hand`.
    #[track_caller]
    pub fn patch(&self, kind: &str, name: &str, patch: Value) -> Value {
        let target = format!("{}/{name}?fieldManager=by-hand", self.path(kind));
        self.demand("PATCH", &target, Some(patch))
    }

    /// Takes the status, or an object with nothing but a `status`.
    #[track_caller]
    pub fn patch_status(&self, kind: &str, name: &str, patch: Value) -> Value {
        let patch = if patch["status"].is_object() {
            patch
        } else {
            json!({"status": patch})
        };
        self.patch(kind, &format!("{name}/status"), patch)
    }

    /// Does not wait for the object to go.
    #[track_caller]
    pub fn delete(&self, kind: &str, name: &str) {
        let options = json!({"propagationPolicy": "Background"});
        self.demand(
            "DELETE",
            &format!("{}/{name}", self.path(kind)),
            Some(options),
        );
    }

    #[track_caller]
    pub fn wait_for(&self, kind: &str, name: &str, condition: impl Fn(&Value) -> bool) -> Value {
        let Some(object) = poll(|| self.find(kind, name).filter(&condition)) else {
            panic!(
                "gave up waiting for {kind} {name}: {:#}",
                json!(self.find(kind, name))
            );
        };
        object
    }

    #[track_caller]
    pub fn wait_until_gone(&self, kind: &str, name: &str) {
        wait_until(&format!("{kind} {name} to go"), || !self.exists(kind, name));
    }

    #[track_caller]
    pub(super) fn demand(&self, method: &str, path: &str, body: Option<Value>) -> Value {
        let (status, answer) = self.request(method, path, body);
        let reason = answer.get("message").unwrap_or(&answer);
        assert!(
            matches!(status, 200..300),
            "{method} {path} gave {status}: {}",
            text(reason)
        );
        answer
    }

    #[track_caller]
    fn path(&self, kind: &str) -> String {
        eventually(&format!("the kind {kind} to be served"), || {
            self.served_path(kind)
        })
    }

    fn served_path(&self, kind: &str) -> Option<String> {
        let resource = block_on(self.api.resource(|resource| resource.is_called(kind)))?;
        Some(resource.path(&self.namespace))
    }
}
