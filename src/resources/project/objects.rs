//! A project's objects.

use std::collections::BTreeSet;

use anyhow::Result;
use k8s_openapi::api::core::v1::{
    LimitRange, LimitRangeItem, LimitRangeSpec, Namespace, ResourceQuota, ResourceQuotaSpec,
};
use k8s_openapi::api::rbac::v1::{
    ClusterRole, ClusterRoleBinding, PolicyRule, RoleBinding, RoleRef, Subject,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube_ops::Object;

use super::{Amounts, Project};
use crate::validated::Arn;

const RBAC: &str = "rbac.authorization.k8s.io";
pub(super) const ENFORCE_LABEL: &str = "pod-security.kubernetes.io/enforce";
const WARN_LABEL: &str = "pod-security.kubernetes.io/warn";

/// The built-in cluster roles, whose names the bindings share.
pub(super) const ROLES: [&str; 3] = ["admin", "edit", "view"];

impl Project {
    pub(super) fn own_namespace(&self) -> Result<Object> {
        // Enforcement refuses only pods. The warning tells whoever applies a workload why it gets none.
        let labels = [ENFORCE_LABEL, WARN_LABEL]
            .map(|key| (key.to_owned(), self.pod_security.as_str().to_owned()));
        Ok(Object::from_typed(&Namespace {
            metadata: ObjectMeta {
                labels: Some(labels.into()),
                ..named(self.namespace())
            },
            ..Namespace::default()
        })?)
    }

    pub(super) fn quota(&self) -> Result<Object> {
        let mut hard = self.resources.requests("requests.");
        hard.extend(self.resources.limits("limits."));
        let spec = ResourceQuotaSpec {
            hard: (!hard.is_empty()).then_some(hard),
            ..ResourceQuotaSpec::default()
        };
        Ok(Object::from_typed(&ResourceQuota {
            metadata: named("default"),
            spec: Some(spec),
            status: None,
        })?)
    }

    pub(super) fn limit_range(&self) -> Result<Option<Object>> {
        let defaults = &self.container_defaults;
        if *defaults == Amounts::default() {
            return Ok(None);
        }
        // The server would make each missing request equal to its limit.
        let (limits, mut requests) = (defaults.limits(""), defaults.limits(""));
        requests.extend(defaults.requests(""));
        let item = LimitRangeItem {
            type_: "Container".into(),
            default: (!limits.is_empty()).then_some(limits),
            default_request: Some(requests),
            ..LimitRangeItem::default()
        };
        let range = LimitRange {
            metadata: named("default"),
            spec: Some(LimitRangeSpec { limits: vec![item] }),
        };
        Ok(Some(Object::from_typed(&range)?))
    }

    pub(super) fn cluster_reader(&self) -> Result<[Object; 2]> {
        let look_around = PolicyRule {
            api_groups: Some(vec![String::new()]),
            resources: Some(vec!["namespaces".into(), "nodes".into()]),
            verbs: vec!["get".into(), "list".into(), "watch".into()],
            ..PolicyRule::default()
        };
        let role = ClusterRole {
            metadata: named(&self.name),
            rules: Some(vec![look_around]),
            aggregation_rule: None,
        };
        let binding = ClusterRoleBinding {
            metadata: named(&self.name),
            role_ref: cluster_role(&self.name),
            subjects: Some(users(self.members().into_iter().flatten())),
        };
        Ok([Object::from_typed(&role)?, Object::from_typed(&binding)?])
    }

    pub(super) fn bindings(&self) -> Result<Vec<Object>> {
        let bindings = ROLES
            .into_iter()
            .zip(self.members())
            .map(|(role, members)| RoleBinding {
                metadata: named(role),
                role_ref: cluster_role(role),
                subjects: Some(users(members)),
            });
        bindings
            .map(|binding| Ok(Object::from_typed(&binding)?))
            .collect()
    }

    pub(super) fn members(&self) -> [&[Arn]; 3] {
        [
            &self.admin_user_arns,
            &self.edit_user_arns,
            &self.view_user_arns,
        ]
    }
}

fn named(name: &str) -> ObjectMeta {
    ObjectMeta {
        name: Some(name.into()),
        ..ObjectMeta::default()
    }
}

fn cluster_role(name: &str) -> RoleRef {
    RoleRef {
        api_group: Some(RBAC.into()),
        kind: "ClusterRole".into(),
        name: name.into(),
    }
}

fn users<'a>(arns: impl IntoIterator<Item = &'a Arn>) -> Vec<Subject> {
    let user = |arn: &Arn| Subject {
        api_group: Some(RBAC.into()),
        kind: "User".into(),
        name: arn.to_string(),
        namespace: None,
    };
    arns.into_iter()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(user)
        .collect()
}
