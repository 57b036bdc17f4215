use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::built_in;
use crate::json::text;

/// The namespace of a namespaced object that names none.
pub const DEFAULT_NAMESPACE: &str = "default";

/// Names one object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectRef {
    pub api_version: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub name: String,
}

/// The identity of an object. Two references name the same object exactly if their keys are equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectKey {
    kind: String,
    group: String,
    namespace: Option<String>,
    name: String,
}

impl ObjectRef {
    pub fn new(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Self {
        Self {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            namespace: namespace
                .filter(|namespace| !namespace.is_empty())
                .map(str::to_owned),
            name: name.to_owned(),
        }
    }

    /// The reference of an object in JSON form.
    pub fn of(object: &Value) -> Self {
        let metadata = &object["metadata"];
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        Self::new(
            api_version,
            kind,
            metadata["namespace"].as_str(),
            text(&metadata["name"]),
        )
    }

    /// The API group that serves this kind today: `extensions` was split over three others.
    pub fn group(&self) -> &str {
        match (group_of(&self.api_version), self.kind.as_str()) {
            ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
            ("extensions", "DaemonSet" | "Deployment" | "ReplicaSet") => "apps",
            ("extensions", "PodSecurityPolicy") => "policy",
            (group, _) => group,
        }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    /// Whether Kubernetes itself defines the kind.
    pub fn is_built_in(&self) -> bool {
        self.built_in_scope().is_some()
    }

    /// Whether a built-in kind is namespaced. Any other kind gives `None`.
    pub fn built_in_scope(&self) -> Option<bool> {
        built_in::is_namespaced(self.group(), &self.kind)
    }

    pub fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Whether it is a pod, or a built-in controller of pods.
    pub fn runs_pods(&self) -> bool {
        matches!(
            (self.group(), self.kind.as_str()),
            ("", "Pod" | "ReplicationController")
                | (
                    "apps",
                    "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet"
                )
                | ("batch", "Job")
        )
    }

    /// Whether an optional kind and an optional name both fit.
    pub fn matches(&self, kind: Option<&str>, name: Option<&str>) -> bool {
        kind.is_none_or(|kind| kind.eq_ignore_ascii_case(&self.kind))
            && name.is_none_or(|name| name == self.name)
    }

    /// The namespace in which the object is looked for, if its kind is namespaced.
    pub fn namespace_or_default(&self) -> &str {
        self.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE)
    }

    /// The reference that the object would have if its kind were cluster-scoped.
    #[must_use]
    pub fn without_namespace(&self) -> Self {
        Self {
            namespace: None,
            ..self.clone()
        }
    }

    /// The smallest object that has this reference.
    pub fn skeleton(&self) -> Value {
        let mut object = json!({"apiVersion": self.api_version, "kind": self.kind, "metadata": {"name": self.name}});
        if let Some(namespace) = &self.namespace {
            object["metadata"]["namespace"] = json!(namespace);
        }
        object
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey {
            kind: self.kind.clone(),
            group: self.group().to_owned(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        }
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name),
            None => write!(f, "{} {}", self.kind, self.name),
        }
    }
}

/// The group of an API version such as `apps/v1`. The core group is empty.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}
