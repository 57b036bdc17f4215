//! The arguments of `windlass_cluster_addons`.

mod aws;
mod ingress;
mod observability;
mod selection;

use std::collections::BTreeMap;

use anyhow::anyhow;
use protocol::{Diagnostic, Model, Partial, Report};

use self::aws::{ClusterName, RoleArn, VpcId};
pub(super) use self::ingress::{Controller, Exposure, Gateway};
pub(super) use self::observability::Stream;
pub(super) use self::selection::{Override, Selection};
use super::catalogue::{Addon, Aws};

/// Installs a cluster's add-ons, each as a Helm release at a pinned version, as many at once as
/// their webhooks allow.
#[derive(Model)]
pub(crate) struct Arguments {
    /// The cluster's name. It names log groups, and marks DNS records and load balancers as its own.
    pub(super) cluster_name: ClusterName,
    #[attribute(flatten)]
    pub(super) selection: Selection,
    /// The cluster's VPC. Without it, the load balancer controller asks the instance metadata service.
    pub(super) vpc_id: Option<VpcId>,
    /// The IAM role of each add-on that calls AWS, by key. `cert_manager` and `vpc_cni` can do
    /// without one.
    #[attribute(optional)]
    pub(super) role_arns: BTreeMap<Addon, RoleArn>,
    /// One repository, registry or folder that has every add-on's chart.
    pub(super) chart_mirror: Option<String>,
    /// Takes over a release of an add-on's name that something else installed, and upgrades it.
    /// The objects that Helm had installed stay when the add-on goes.
    #[attribute(default)]
    pub(super) upgrade_install: bool,
}

impl Arguments {
    /// Empty off AWS, where no add-on that uses it is installed.
    pub(super) fn region(&self) -> &str {
        self.selection.region.as_deref().unwrap_or_default()
    }

    /// This needs to know only whether each role is given, since the same apply may create it.
    pub(super) fn check_roles(config: &Partial<Self>, report: &Report) {
        let role = |addon: Addon| Self::ROLE_ARNS.key(addon.as_str());
        for addon in Addon::ALL.into_iter().filter(|addon| !addon.takes_role()) {
            if config.is_set(role(addon)) == Some(true) {
                let error = anyhow!(
                    "Add-on {addon} takes no role\nIt does not call AWS. Remove this entry."
                );
                report.error(Diagnostic::from(error).at(role(addon)));
            }
        }
        let Some(selection) = config.get(Self::SELECTION) else {
            return;
        };
        for doubt in selection.doubts() {
            report.warn(anyhow!(doubt));
        }
        let lacking: Vec<_> = selection
            .installed()
            .filter(|addon| {
                addon.usual_entry().aws == Aws::RequiredWithRole
                    && config.is_set(role(*addon)) == Some(false)
            })
            .map(|addon| addon.as_str())
            .collect();
        if !lacking.is_empty() {
            let error = anyhow!(
                "Add-ons need an IAM role: {}\nGive each an entry in `role_arns`, or turn it off in \
                 `overrides`. The EKS module creates these roles.",
                lacking.join(", ")
            );
            report.error(Diagnostic::from(error).at(Self::ROLE_ARNS));
        }
    }
}
