//! `make record-state`: the state that this version writes, for later versions to load.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use testbed::{Cli, Cluster, Workspace, repository_root};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The provider's binary
    #[arg(long)]
    provider: PathBuf,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let folder = repository_root()
        .join("tests/states")
        .join(env!("CARGO_PKG_VERSION"));
    let cluster = Cluster::start();
    let workspace = Workspace::new(Cli::Tofu, &options.provider);
    workspace.copy(&folder);
    workspace.env("KUBE_CONFIG_PATH", cluster.kubeconfig());
    workspace.apply();
    workspace.assert_empty_plan();

    let path = folder.join("state.json");
    fs::write(&path, format!("{:#}\n", workspace.state()))
        .with_context(|| format!("Cannot write {}", path.display()))
}
