//! Recognises the fields that controllers fill in or maintain, so that we neither call them drift nor undo them.

use base64::{Engine, prelude::BASE64_STANDARD};
use kube_client::{
    ObjectRef,
    json::{entries, is_empty, items, text},
};
use serde_json::Value;

use crate::{
    field_path::{FieldPath, Step},
    managed_fields::{Holders, ListType},
    object::Quantity,
};

/// The fields of `body` that a controller or a person has rightly moved on from what we declare.
pub(super) fn maintained_paths(body: &Value, live: &Value, holders: &Holders) -> Vec<FieldPath> {
    let mut paths = Vec::new();
    if ObjectRef::of(body).is("", "PersistentVolumeClaim") {
        // A claim can only grow, and its binding never changes.
        let size = FieldPath::of_fields(&["spec", "resources", "requests", "storage"]);
        let [declared, actual] =
            [body, live].map(|claim| size.get(claim).and_then(Quantity::from_json));
        let is_ours = !holders
            .field("spec")
            .field("resources")
            .field("requests")
            .field("storage")
            .ours
            .is_empty();
        paths.extend((actual > declared && !is_ours).then_some(size));
        let bound = ["volumeName", "storageClassName"]
            .into_iter()
            .filter(|name| body["spec"][name].is_null());
        paths.extend(bound.map(|name| FieldPath::of_fields(&["spec", name])));
    }
    for webhook in items(&body["webhooks"]) {
        let step = ListType::Map(vec!["name".into()]).step_to(0, webhook);
        let Some(found) = step.find(&live["webhooks"]) else {
            continue;
        };
        let holders = holders.field("webhooks").item(found);
        // Istio, for one, registers a webhook that fails open, and closes it once its server answers.
        let is_tightened =
            found["failurePolicy"] == "Fail" && is_by_a_controller(&holders.field("failurePolicy"));
        let is_narrowed = holders
            .others
            .iter()
            .any(|manager| manager.name == "admissionsenforcer")
            && selector_without_aks(found) == selector_without_aks(webhook);
        let fields = [
            ("failurePolicy", is_tightened),
            ("namespaceSelector", is_narrowed),
        ];
        let webhook = FieldPath::of_fields(&["webhooks"]).then(step);
        paths.extend(
            fields
                .into_iter()
                .filter(|(_, applies)| *applies)
                .map(|(name, _)| webhook.then(Step::Field(name.into()))),
        );
    }
    paths
}

/// A webhook's selector without the terms by which AKS keeps webhooks off its own namespaces.
fn selector_without_aks(webhook: &Value) -> (&Value, Vec<&Value>) {
    let selector = &webhook["namespaceSelector"];
    let is_ours = |term: &&Value| {
        term["key"] != "control-plane" && !text(&term["key"]).starts_with("kubernetes.azure.com/")
    };
    (
        &selector["matchLabels"],
        items(&selector["matchExpressions"])
            .iter()
            .filter(is_ours)
            .collect(),
    )
}

fn is_by_a_controller(holders: &Holders) -> bool {
    holders
        .others
        .iter()
        .any(|manager| !manager.is_named("kubectl*"))
}

/// The fields of an object that are there only for a controller to fill in.
pub(super) struct Placeholders<'a> {
    object: ObjectRef,
    body: &'a Value,
}

impl<'a> Placeholders<'a> {
    pub(super) fn of(body: &'a Value) -> Self {
        Self {
            object: ObjectRef::of(body),
            body,
        }
    }

    /// Removes from `wanted` those that someone has filled in.
    pub(super) fn remove(&self, wanted: &mut Value, holders: &Holders) {
        match wanted {
            _ if holders.others.is_empty() => {}
            Value::Object(fields) => fields.retain(|name, value| {
                let holders = holders.field(name);
                self.remove(value, &holders);
                holders.others.is_empty() || !self.includes(name, value, &holders)
            }),
            Value::Array(list) => list
                .iter_mut()
                .for_each(|item| self.remove(item, &holders.item(item))),
            _ => {}
        }
    }

    fn includes(&self, name: &str, value: &Value, holders: &Holders) -> bool {
        match (self.object.kind.as_str(), name) {
            _ if value.is_null() => true,
            (_, "caBundle") => {
                is_by_a_controller(holders) || self.asks_for_injection() || !is_certificate(value)
            }
            ("ClusterRole", "rules") => !self.body["aggregationRule"].is_null(),
            ("Secret", _) | ("Endpoints", "subsets") | ("ServiceAccount", "imagePullSecrets") => {
                is_empty(value)
            }
            ("PersistentVolumeClaim", "volumeName") => *value == "",
            (kind, _) => {
                (kind == "ConfigMap" || !self.object.is_built_in())
                    && *value == ""
                    && is_by_a_controller(holders)
            }
        }
    }

    fn asks_for_injection(&self) -> bool {
        entries(&self.body["metadata"]["annotations"]).any(|(key, _)| key.contains("/inject-"))
    }
}

fn is_certificate(bundle: &Value) -> bool {
    let pem = BASE64_STANDARD
        .decode(text(bundle).replace(['\r', '\n'], ""))
        .unwrap_or_default();
    String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE-----")
}
