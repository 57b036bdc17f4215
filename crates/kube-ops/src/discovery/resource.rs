use serde_json::Value;

use crate::{
    ObjectRef,
    object::{group_of, items, text},
    request::escape,
};

/// Kubernetes' own kinds by group: those in a namespace, then those of the whole cluster.
const BUILT_IN: [(&str, &[&str], &[&str]); 15] = [
    (
        "",
        &[
            "ConfigMap",
            "Endpoints",
            "Event",
            "LimitRange",
            "PersistentVolumeClaim",
            "Pod",
            "PodTemplate",
            "ReplicationController",
            "ResourceQuota",
            "Secret",
            "Service",
            "ServiceAccount",
        ],
        &["Namespace", "Node", "PersistentVolume"],
    ),
    (
        "admissionregistration.k8s.io",
        &[],
        &[
            "MutatingAdmissionPolicy",
            "MutatingAdmissionPolicyBinding",
            "MutatingWebhookConfiguration",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
            "ValidatingWebhookConfiguration",
        ],
    ),
    ("apiextensions.k8s.io", &[], &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io", &[], &["APIService"]),
    (
        "apps",
        &[
            "ControllerRevision",
            "DaemonSet",
            "Deployment",
            "ReplicaSet",
            "StatefulSet",
        ],
        &[],
    ),
    ("autoscaling", &["HorizontalPodAutoscaler"], &[]),
    ("batch", &["CronJob", "Job"], &[]),
    ("coordination.k8s.io", &["Lease"], &[]),
    ("discovery.k8s.io", &["EndpointSlice"], &[]),
    (
        "networking.k8s.io",
        &["Ingress", "NetworkPolicy"],
        &["IngressClass"],
    ),
    ("node.k8s.io", &[], &["RuntimeClass"]),
    ("policy", &["PodDisruptionBudget"], &["PodSecurityPolicy"]),
    (
        "rbac.authorization.k8s.io",
        &["Role", "RoleBinding"],
        &["ClusterRole", "ClusterRoleBinding"],
    ),
    ("scheduling.k8s.io", &[], &["PriorityClass"]),
    (
        "storage.k8s.io",
        &["CSIStorageCapacity"],
        &[
            "CSIDriver",
            "CSINode",
            "StorageClass",
            "VolumeAttributesClass",
        ],
    ),
];

/// Where the API server keeps the objects of one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Resource {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) plural: String,
    pub(crate) namespaced: bool,
}

/// Whether a kind of Kubernetes' own lives in namespaces; `None` for any other kind.
pub(crate) fn built_in_scope(object: &ObjectRef) -> Option<bool> {
    let (_, namespaced, global) = BUILT_IN
        .iter()
        .find(|(group, ..)| *group == object.group())?;
    let kind = object.kind.as_str();
    (namespaced.contains(&kind) || global.contains(&kind)).then(|| namespaced.contains(&kind))
}

/// Whether no CRD can add kinds to a group.
pub(crate) fn is_built_in_group(group: &str) -> bool {
    !group.contains('.') || BUILT_IN.iter().any(|(built_in, ..)| *built_in == group)
}

impl Resource {
    pub(super) fn built_in(api_version: &str, kind: &str) -> Option<Self> {
        let namespaced = built_in_scope(&ObjectRef::new(api_version, kind, None, ""))?;
        let singular = kind.to_ascii_lowercase();
        let plural = match singular.strip_suffix('y') {
            Some(stem) => format!("{stem}ies"),
            None if kind == "Endpoints" => singular,
            None if kind.ends_with('s') => format!("{singular}es"),
            None => format!("{singular}s"),
        };
        Some(Self {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            plural,
            namespaced,
        })
    }

    /// What a CRD serves.
    pub(crate) fn defined_by(definition: &Value) -> impl Iterator<Item = Self> {
        let spec = &definition["spec"];
        items(&spec["versions"])
            .iter()
            .filter(|version| version["served"] == true)
            .map(|version| Self {
                api_version: format!("{}/{}", text(&spec["group"]), text(&version["name"])),
                kind: text(&spec["names"]["kind"]).to_owned(),
                plural: text(&spec["names"]["plural"]).to_owned(),
                namespaced: spec["scope"] == "Namespaced",
            })
    }

    pub(crate) fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// The URL path of the objects in one namespace, or in all.
    pub(crate) fn collection(&self, namespace: Option<&str>) -> String {
        let (root, plural) = (root_of(&self.api_version), escape(&self.plural));
        match namespace.filter(|_| self.namespaced) {
            Some(namespace) => format!("{root}/namespaces/{}/{plural}", escape(namespace)),
            None => format!("{root}/{plural}"),
        }
    }

    pub(crate) fn path(&self, object: &ObjectRef) -> String {
        format!(
            "{}/{}",
            self.collection(Some(object.namespace_or_default())),
            escape(&object.name)
        )
    }

    /// Gives an answer its real type, which list items and bare metadata lack.
    pub(crate) fn typed(&self, mut answer: Value) -> Value {
        if let Value::Object(fields) = &mut answer {
            fields.insert("apiVersion".into(), self.api_version.as_str().into());
            fields.insert("kind".into(), self.kind.as_str().into());
        }
        answer
    }
}

pub(super) fn root_of(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escape(group), escape(version)),
        None => format!("/api/{}", escape(api_version)),
    }
}
