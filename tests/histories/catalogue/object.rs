//! The Kubernetes objects.

use serde_json::{Value, json};
use testbed::text;

use super::Field;

const WIDGETS: &str = "histories.example.com";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Object {
    /// A ConfigMap.
    Settings,
    /// A Secret.
    Login,
    /// A Deployment.
    Web,
    /// A Service.
    Front,
    /// A custom resource.
    Gear,
    /// A claim.
    Data,
    /// Another claim.
    Logs,
    /// A namespace.
    Annex,
    /// A custom resource that belongs to someone else, and is only ever patched.
    Shared,
    /// The project's namespace.
    Team,
    /// The project's quota.
    Quota,
    /// The project's limit range, which is optional.
    Limits,
    /// Chall-Manager's Deployment.
    Manager,
    /// Chall-Manager's claim.
    Challenges,
    /// The history's entry in `aws-auth`, which all histories share.
    Role,
}

impl Object {
    /// Those that any manifest or release may declare.
    pub(crate) const FREE: [Self; 8] = [
        Self::Settings,
        Self::Login,
        Self::Web,
        Self::Front,
        Self::Gear,
        Self::Data,
        Self::Logs,
        Self::Annex,
    ];

    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        Self::FREE.into_iter().chain([
            Self::Shared,
            Self::Team,
            Self::Quota,
            Self::Limits,
            Self::Manager,
            Self::Challenges,
            Self::Role,
        ])
    }

    pub(crate) fn fields(self) -> impl Iterator<Item = Field> {
        Field::ALL
            .into_iter()
            .filter(move |field| field.object() == self)
    }

    pub(crate) fn kind(self) -> &'static str {
        match self {
            Self::Settings | Self::Role => "ConfigMap",
            Self::Login => "Secret",
            Self::Web | Self::Manager => "Deployment",
            Self::Front => "Service",
            Self::Gear | Self::Shared => "Widget",
            Self::Data | Self::Logs | Self::Challenges => "PersistentVolumeClaim",
            Self::Annex | Self::Team => "Namespace",
            Self::Quota => "ResourceQuota",
            Self::Limits => "LimitRange",
        }
    }

    pub(crate) fn is_claim(self) -> bool {
        self.kind() == "PersistentVolumeClaim"
    }

    pub(crate) fn is_namespace(self) -> bool {
        self.kind() == "Namespace"
    }

    pub(crate) fn can_hold_data(self) -> bool {
        self.is_claim() || self.is_namespace()
    }

    /// `home` is the history's namespace, here and below.
    pub(crate) fn name(self, home: &str) -> String {
        match self {
            Self::Annex => format!("{home}-annex"),
            Self::Team => format!("{home}-team"),
            Self::Quota | Self::Limits => "default".to_owned(),
            Self::Manager => format!("cm-{home}"),
            Self::Role => "aws-auth".to_owned(),
            Self::Challenges => format!("cm-{home}-data"),
            _ => format!("{self:?}").to_lowercase(),
        }
    }

    pub(crate) fn namespace(self, home: &str) -> Option<String> {
        match self {
            Self::Annex | Self::Team => None,
            Self::Role => Some("kube-system".to_owned()),
            Self::Quota | Self::Limits => Some(Self::Team.name(home)),
            _ => Some(home.to_owned()),
        }
    }

    /// `namespace/name`, or only the name.
    pub(crate) fn qualified_name(self, home: &str) -> String {
        let namespace = self.namespace(home).map(|namespace| namespace + "/");
        namespace.unwrap_or_default() + &self.name(home)
    }

    /// What messages call it.
    pub(crate) fn title(self, home: &str) -> String {
        match self {
            Self::Role => role_arn(home),
            _ => format!("{} {}", self.kind(), self.qualified_name(home)),
        }
    }

    pub(crate) fn api_version(self) -> String {
        match self.kind() {
            "Deployment" => "apps/v1".to_owned(),
            "Widget" => format!("{WIDGETS}/v1"),
            _ => "v1".to_owned(),
        }
    }

    pub(crate) fn collection_path(self, home: &str) -> String {
        let version = self.api_version();
        let root = if version == "v1" { "api" } else { "apis" };
        let scope = self
            .namespace(home)
            .map(|namespace| format!("/namespaces/{namespace}"));
        format!(
            "/{root}/{version}{}/{}s",
            scope.unwrap_or_default(),
            self.kind().to_lowercase()
        )
    }

    pub(crate) fn path(self, home: &str) -> String {
        format!("{}/{}", self.collection_path(home), self.name(home))
    }

    /// The part of a live object that this stands for, which is all of it but for an entry in `aws-auth`.
    pub(crate) fn part_of(self, live: Value, home: &str) -> Option<Value> {
        if self != Self::Role {
            return Some(live);
        }
        let (_, rest) = text(&live["data"]["mapRoles"]).split_once(&role_username(home, ""))?;
        Some(json!({"metadata": {}, "username": rest.split(['\n', '"', '\'', ',', '}']).next()}))
    }

    /// Only what identifies it.
    pub(crate) fn header(self, home: &str) -> Value {
        json!({"apiVersion": self.api_version(), "kind": self.kind(), "metadata": {"name": self.name(home)}})
    }

    /// The whole object, as a user would write it.
    pub(crate) fn document(self, home: &str, value_of: impl Fn(Field) -> Value) -> Value {
        let mut document = self.header(home);
        match self {
            // A paused Deployment makes no pods, which would cost more than all the rest.
            Self::Web => {
                document["spec"] = json!({"paused": true, "template": {"spec": {"containers": [{"name": "app"}]}}});
            }
            Self::Front => document["spec"] = json!({"ports": [{"name": "web", "port": 80}]}),
            Self::Data | Self::Logs => {
                document["spec"] = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
            }
            _ => {}
        }
        for field in self.fields() {
            field.write(&mut document, &value_of(field));
        }
        document
    }
}

pub(crate) fn role_arn(home: &str) -> String {
    format!("arn:aws:iam::111122223333:role/{home}")
}

pub(crate) fn role_username(home: &str, value: &str) -> String {
    format!("{home}-as-{value}")
}

pub(crate) fn widget_definition() -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{WIDGETS}")},
        "spec": {
            "group": WIDGETS,
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}
