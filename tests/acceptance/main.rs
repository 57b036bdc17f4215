//! User stories, told with the real `tofu` and `terraform` against a real API server.
#![cfg(test)]

mod capabilities;
mod certificate;
mod chall_manager;
mod changes;
mod cluster_addons;
mod cluster_auth;
mod contract;
mod controller_resource;
mod crds;
mod ephemeral;
mod examples;
mod functions;
mod helm_release;
mod manifest;
mod migrate;
mod object;
mod patch;
mod process;
mod project;
mod proxies;
mod query;
mod secret_data;
mod settings;
mod stored_state;

use testbed::{Access, Cli, Workspace};

/// A configuration whose provider has no cluster.
fn offline(cli: Cli) -> Workspace {
    Workspace::new(cli, env!("CARGO_BIN_EXE_terraform-provider-windlass"))
}

/// A configuration whose provider uses this cluster, with `var.namespace` set.
fn connected(cli: Cli, cluster: &Access) -> Workspace {
    let workspace = offline(cli);
    workspace.connect(cluster);
    workspace
}

fn tofu(cluster: &Access) -> Workspace {
    connected(Cli::Tofu, cluster)
}

fn terraform(cluster: &Access) -> Workspace {
    connected(Cli::Terraform, cluster)
}

/// Completes a generated configuration, in which no release has a repository.
fn with_repository(generated: &str, repository: &str) -> String {
    let complete = |line: &str| match line.split_whitespace().next() {
        Some("repository") => format!("  repository = {repository:?}\n"),
        _ => format!("{line}\n"),
    };
    generated.lines().map(complete).collect()
}
