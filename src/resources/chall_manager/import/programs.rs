//! Reads back the arguments that shape the pods of the service and the janitor.

use kube_client::json::{items, text};
use serde_json::{Map, Value, json};

use crate::arguments::decode_text;
use crate::resources::chall_manager::ChallManager;
use crate::resources::chall_manager::objects::{OCI_PASSWORD_KEY, OCI_USERNAME_KEY, variable_key};

/// The workloads and the Secret as they are in the cluster. One that is missing is null.
pub(super) struct Programs<'a> {
    pub(super) service: &'a Value,
    pub(super) janitor: &'a Value,
    pub(super) secret: &'a Value,
}

impl Programs<'_> {
    /// What both programs share is read from the janitor, since `envs` may override it for the service.
    pub(super) fn arguments(&self, bare: &ChallManager) -> Value {
        let (pod, service) = (pod_of(self.service), container_of(self.service));
        let janitor = container_of(self.janitor);
        let image = text(&service["image"]).rsplit_once("/ctferio/chall-manager:");
        let mut volumes = items(&pod["volumes"]).iter();
        let coverage = volumes.find(|volume| volume["name"] == "coverdir");
        let pull_secrets = items(&pod["imagePullSecrets"]).iter();
        let account = pod["serviceAccountName"].as_str();
        json!({
            "registry": image.map(|(registry, _)| registry).filter(|it| *it != "docker.io"),
            "tag": image.map(|(_, tag)| tag),
            "image_pull_secrets": pull_secrets.map(|secret| &secret["name"]).collect::<Vec<_>>(),
            "log_level": variable(janitor, "LOG_LEVEL"),
            "janitor_cron": self.janitor["spec"]["schedule"],
            "janitor_ticker": variable(janitor, "TICKER"),
            "janitor_requests": janitor["resources"]["requests"],
            "janitor_limits": janitor["resources"]["limits"],
            "requests": service["resources"]["requests"],
            "limits": service["resources"]["limits"],
            "romeo_claim_name": coverage.map(|volume| &volume["persistentVolumeClaim"]["claimName"]),
            "service_account": account.filter(|account| *account != bare.stem()),
            "run_as_root": service["securityContext"]["runAsUser"] == 0,
            "swagger": is_on(service, "SWAGGER"),
            "otel": telemetry(janitor, bare),
            "oci_insecure": is_on(service, "OCI_INSECURE"),
            "oci_username": self.credential(OCI_USERNAME_KEY),
            "oci_password": self.credential(OCI_PASSWORD_KEY),
        })
    }

    /// The service's variables that do not follow from the `known` arguments.
    pub(super) fn variables(&self, known: &ChallManager) -> Value {
        let built_in = json!(known.service_container().env);
        let (mut plain, mut secret) = (Map::new(), Map::new());
        let container = container_of(self.service);
        let live = items(&container["env"]).iter();
        for entry in live.filter(|entry| !items(&built_in).contains(entry)) {
            let name = text(&entry["name"]);
            if let Some(value) = self.credential(&variable_key(name)) {
                secret.insert(name.to_owned(), value.into());
            } else if entry["valueFrom"].is_null() {
                plain.insert(name.to_owned(), value_of(entry).into());
            }
        }
        json!({"envs": plain, "secret_envs": secret})
    }

    pub(super) fn credential(&self, key: &str) -> Option<String> {
        decode_text(self.secret["data"][key].as_str()?)
    }
}

fn pod_of(workload: &Value) -> &Value {
    let spec = workload.pointer("/spec/jobTemplate/spec");
    &spec.unwrap_or(&workload["spec"])["template"]["spec"]
}

fn container_of(workload: &Value) -> &Value {
    &pod_of(workload)["containers"][0]
}

fn variable(container: &Value, name: &str) -> Option<String> {
    let mut entries = items(&container["env"]).iter();
    entries.find(|entry| entry["name"] == name).map(value_of)
}

fn value_of(entry: &Value) -> String {
    text(&entry["value"]).replace("$$", "$")
}

fn is_on(container: &Value, name: &str) -> bool {
    variable(container, name).is_some_and(|value| value == "true")
}

fn telemetry(janitor: &Value, bare: &ChallManager) -> Option<Value> {
    let traced_name = variable(janitor, "OTEL_SERVICE_NAME")?;
    let prefix = traced_name.strip_suffix("-chall-manager-janitor");
    Some(json!({
        "endpoint": variable(janitor, "OTEL_EXPORTER_OTLP_ENDPOINT")?,
        "service_name": prefix.filter(|prefix| **prefix != *bare.name),
        "insecure": is_on(janitor, "OTEL_EXPORTER_OTLP_INSECURE"),
    }))
}
