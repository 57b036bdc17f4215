//! Windlass and the providers that it is compared with.

use std::path::Path;

use testbed::{Access, Cli, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Provider {
    Windlass,
    /// The provider that does nothing, which stands in Windlass's place
    Idle,
    /// The same, but it waits a round trip for each dry run, write and data source
    Waiting,
    Helm,
    Kubectl,
    Kubernetes,
}

impl Provider {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Windlass => "Windlass",
            Self::Idle => "A provider that does nothing",
            Self::Waiting => "A provider that only waits",
            Self::Helm => "hashicorp/helm",
            Self::Kubectl => "alekc/kubectl",
            Self::Kubernetes => "hashicorp/kubernetes",
        }
    }

    /// The local name, with which its resource types begin.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Windlass | Self::Idle | Self::Waiting => "windlass",
            Self::Helm => "helm",
            Self::Kubectl => "kubectl",
            Self::Kubernetes => "kubernetes",
        }
    }

    /// Whether it stands in Windlass's place, and touches no cluster.
    pub(crate) fn is_stand_in(self) -> bool {
        matches!(self, Self::Idle | Self::Waiting)
    }

    /// The type of its Helm `release` or `template`.
    pub(crate) fn helm_type(self, kind: &str) -> String {
        let prefix = if self.name() == Self::Windlass.name() {
            "windlass_"
        } else {
            ""
        };
        format!("{prefix}helm_{kind}")
    }

    /// A configuration with this provider alone, and `var.namespace`.
    pub(crate) fn workspace(self, cli: Cli, windlass: &Path, cluster: &Access) -> Workspace {
        let workspace = Workspace::empty(cli, windlass);
        workspace.require(self.name());
        workspace.set("kubeconfig", cluster.kubeconfig());
        workspace.set("namespace", cluster.namespace_name());
        let settings = match self {
            Self::Helm => "kubernetes = { config_path = var.kubeconfig }",
            _ => "config_path = var.kubeconfig",
        };
        workspace.file(
            "provider.tf",
            format!("provider {:?} {{\n  {settings}\n}}\n", self.name()),
        );
        workspace
    }
}
