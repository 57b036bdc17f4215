//! What the service may do in the cluster: manage instances in the target namespace.

use anyhow::Result;
use k8s_openapi::api::core::v1::ServiceAccount;
use k8s_openapi::api::rbac::v1::{PolicyRule, Role, RoleBinding, RoleRef, Subject};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube_ops::Object;

use super::strings;
use crate::resources::chall_manager::arguments::ChallManager;

const MANAGE: [&str; 7] = [
    "create", "delete", "get", "list", "patch", "update", "watch",
];

impl ChallManager {
    /// The account that the service runs as. With a kubeconfig it needs none.
    pub(super) fn account(&self) -> Option<String> {
        let account = self
            .service_account
            .get()
            .map_or_else(|| self.stem(), str::to_owned);
        (!self.has_remote_target()).then_some(account)
    }

    pub(super) fn access(&self) -> Result<Vec<Object>> {
        if self.service_account.get().is_some() || self.has_remote_target() {
            return Ok(Vec::new());
        }
        let account = ServiceAccount {
            metadata: self.metadata(self.stem()),
            ..ServiceAccount::default()
        };
        let role = Role {
            metadata: self.target_metadata(self.stem()),
            rules: Some(rules()),
        };
        let binding = RoleBinding {
            metadata: self.target_metadata(format!(
                "ctfer-io:chall-manager:{}",
                self.target_namespace()
            )),
            role_ref: RoleRef {
                api_group: Some("rbac.authorization.k8s.io".into()),
                kind: "Role".into(),
                name: self.stem(),
            },
            subjects: Some(vec![Subject {
                kind: "ServiceAccount".into(),
                name: self.stem(),
                namespace: Some(self.service_namespace()),
                ..Subject::default()
            }]),
        };
        Ok(vec![
            Object::from_typed(&account)?,
            Object::from_typed(&role)?,
            Object::from_typed(&binding)?,
        ])
    }

    pub(super) fn target_metadata(&self, name: String) -> ObjectMeta {
        ObjectMeta {
            namespace: Some(self.target_namespace()),
            ..self.metadata(name)
        }
    }
}

fn rules() -> Vec<PolicyRule> {
    let core = [
        "configmaps",
        "endpoints",
        "persistentvolumeclaims",
        "pods",
        "resourcequotas",
        "secrets",
        "services",
    ];
    vec![
        rule("", strings(core), strings(MANAGE)),
        rule(
            "apps",
            strings(["deployments", "replicasets", "statefulsets"]),
            strings(MANAGE),
        ),
        rule("batch", strings(["cronjobs", "jobs"]), strings(MANAGE)),
        rule(
            "networking.k8s.io",
            strings(["ingresses", "networkpolicies"]),
            strings(MANAGE),
        ),
        rule(
            "events.k8s.io",
            strings(["events"]),
            strings(["get", "list", "watch"]),
        ),
    ]
}

fn rule(group: &str, resources: Vec<String>, verbs: Vec<String>) -> PolicyRule {
    PolicyRule {
        api_groups: Some(strings([group])),
        resources: Some(resources),
        verbs,
        ..PolicyRule::default()
    }
}
