//! What EKS needs before a member's binding has any effect.

use protocol::{Diagnostic, Partial, Report};

use super::Project;
use crate::validated::Arn;

/// A role's default user name ends in its session, and a binding has no wildcards. The cluster does
/// not show its access entries, so the plan cannot tell whether the role is mapped already.
pub(super) fn warn_of_new_roles(
    config: &Partial<Project>,
    prior: Option<&Project>,
    report: &Report,
) {
    let is_member = |arn: &Arn| {
        prior.is_some_and(|prior| prior.members().iter().any(|list| list.contains(arn)))
    };
    for list in [
        Project::ADMIN_USER_ARNS,
        Project::EDIT_USER_ARNS,
        Project::VIEW_USER_ARNS,
    ] {
        let arns = config.get(list.clone()).unwrap_or_default();
        if arns
            .iter()
            .any(|arn| arn.resource().starts_with("role/") && !is_member(arn))
        {
            let detail = "By default, EKS calls a role `arn:aws:sts::ACCOUNT:assumed-role/ROLE/SESSION`, and under that name it \
                          has no rights in the project. Set `user_name` in the role's access entry, or `username` in \
                          its aws-auth entry, to the role's ARN as it is listed here. The EKS module does this itself.";
            report.warn(
                Diagnostic::new("A role needs its ARN as its Kubernetes user name")
                    .detail(detail)
                    .at(list),
            );
        }
    }
}
