//! Users confined by RBAC.

use serde_json::{Value, json};

use super::Access;
use crate::api::{items, text};
use crate::namespace::unique_name;
use crate::wait_until;

const RBAC: &str = "rbac.authorization.k8s.io";

impl Access {
    /// A user who has these Role rules in this namespace, and no other rights.
    #[track_caller]
    #[must_use]
    #[expect(
        clippy::needless_pass_by_value,
        reason = "callers write `json!` in place"
    )]
    pub fn user(&self, rules: Value) -> Self {
        let name = unique_name("user");
        let (api_version, metadata) = (format!("{RBAC}/v1"), json!({"name": name}));
        self.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
        self.apply(json!({
            "apiVersion": api_version, "kind": "Role", "metadata": metadata, "rules": rules,
        }));
        self.apply(json!({
            "apiVersion": api_version, "kind": "RoleBinding", "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": self.namespace}],
        }));
        let user = self.service_account(&name);
        if let Some(rule) = items(&rules)
            .iter()
            .find(|rule| rule["resourceNames"].is_null())
        {
            let first = |field: &str| text(&rule[field][0]);
            wait_until("the Role to take effect", || {
                user.can(first("verbs"), first("apiGroups"), first("resources"))
            });
        }
        user
    }

    /// A user who has every right in this namespace, and none outside it.
    #[track_caller]
    #[must_use]
    pub fn admin_user(&self) -> Self {
        self.user(json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]))
    }

    /// Acts as an existing service account of this namespace.
    #[track_caller]
    #[must_use]
    pub fn service_account(&self, name: &str) -> Self {
        let path = format!(
            "/api/v1/namespaces/{}/serviceaccounts/{name}/token",
            self.namespace
        );
        let issued = self.demand("POST", &path, Some(json!({"spec": {}})));
        self.with_token(text(&issued["status"]["token"]))
    }

    /// Whether this user may do so in this namespace. `resource` may name a subresource: `pods/log`.
    #[track_caller]
    pub fn can(&self, verb: &str, group: &str, resource: &str) -> bool {
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let review = json!({"spec": {"resourceAttributes": {
            "namespace": self.namespace,
            "verb": verb,
            "group": group,
            "resource": resource,
            "subresource": subresource,
        }}});
        let path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
        self.demand("POST", path, Some(review))["status"]["allowed"] == true
    }
}
