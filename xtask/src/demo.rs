//! `make demo`: a release's whole life on a throwaway cluster.

use std::path::PathBuf;

use anyhow::ensure;
use testbed::{Cli, Cluster, Output, Program, Workspace, repository_root};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The provider's binary
    #[arg(long)]
    provider: PathBuf,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    heading("Starting a throwaway control plane with a simulated node");
    let cluster = Cluster::start();
    println!(
        "It listens at {}. Your own kubeconfig is not read.",
        cluster.host()
    );

    let workspace = Workspace::empty(Cli::Tofu, &options.provider);
    workspace.copy(repository_root().join("examples/demo"));
    workspace.env("TF_VAR_kubeconfig", cluster.kubeconfig());
    let tofu = |line: &str| show("tofu", line, |arguments| workspace.run(arguments));
    let other = |name, program: Program, line: &str| {
        show(name, line, |arguments| {
            let mut command = cluster.command(program);
            command.args(arguments);
            testbed::run(command)
        })
    };

    heading("Applying examples/demo");
    workspace.init();
    tofu("apply -auto-approve")?;

    heading("Helm sees an ordinary release");
    other("helm", Program::Helm, "list --namespace demo")?;
    other(
        "kubectl",
        Program::Kubectl,
        "get deployments,services --namespace demo",
    )?;

    heading("A second plan is empty");
    tofu("plan -detailed-exitcode")?;

    heading("Destroying it");
    tofu("destroy -auto-approve")?;

    drop(cluster);
    heading("Done. The control plane and its files are gone.");
    Ok(())
}

fn heading(text: &str) {
    println!("\n==> {text}\n");
}

fn show(program: &str, line: &str, run: impl FnOnce(&[&str]) -> Output) -> anyhow::Result<()> {
    println!("$ {program} {line}");
    let output = run(&line.split(' ').collect::<Vec<_>>());
    println!("{}\n", output.text().trim());
    ensure!(output.success(), "`{program} {line}` failed");
    Ok(())
}
