//! User stories that need containers which really run. `make test-node` runs them on the testbed's real node, or on the
//! cluster that `WINDLASS_TEST_KUBECONFIG` names.
#![cfg(test)]

mod chall_manager;
mod explanations;
mod hooks;
mod objects;
mod own_registry;
mod pulls;
mod recovery;
mod release;
mod rollouts;
mod webhook;

use std::env;

use testbed::real_node::REGISTRY_VARIABLE;
use testbed::{Access, Cli, Cluster, Workspace};

/// A configuration whose provider uses this cluster, with `var.namespace` set.
fn tofu(cluster: &Access) -> Workspace {
    assert!(
        !Cluster::shared().is_simulated(),
        "these tests need real containers: run `make test-node`"
    );
    let workspace = Workspace::new(Cli::Tofu, env!("CARGO_BIN_EXE_terraform-provider-windlass"));
    workspace.connect(cluster);
    workspace
}

/// The registry to use in place of the public ones.
fn mirror() -> Option<String> {
    env::var(REGISTRY_VARIABLE)
        .ok()
        .filter(|registry| !registry.is_empty())
}

/// The full name of an image from Docker Hub.
fn image(name: &str) -> String {
    format!("{}/{name}", mirror().as_deref().unwrap_or("docker.io"))
}
