//! `make test-cdk`: generates bindings, then compiles, synthesises and applies `examples/cdk`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use testbed::{Cli, Cluster, Program, Workspace, repository_root};

const FILES: [&str; 5] = [
    "cdktf.json",
    "main.ts",
    "package.json",
    "package-lock.json",
    "tsconfig.json",
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The provider's binary
    #[arg(long)]
    provider: PathBuf,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let workspace = Workspace::empty(Cli::Tofu, &options.provider);
    // CDK runs `init` itself, so the provider has to come from a mirror.
    workspace.init();
    let examples = repository_root().join("examples");
    for file in FILES.map(|name| format!("cdk/{name}")) {
        workspace.file(&file, fs::read(examples.join(&file))?);
    }
    symlink(examples.join("demo"), workspace.path().join("demo"))?;

    let cluster = Cluster::shared();
    for line in [
        "npm ci --ignore-scripts --no-audit --no-fund",
        "npx cdktn get",
        "npx cdktn synth",
        "npx cdktn deploy shop --skip-synth --skip-provider-lock --auto-approve",
    ] {
        println!("\n$ {line}");
        let status = Command::new("sh")
            .args(["-c", line])
            .current_dir(workspace.path().join("cdk"))
            .env("TERRAFORM_BINARY_NAME", Program::Tofu.path())
            .env("TF_CLI_CONFIG_FILE", workspace.cli_configuration())
            .env("CDKTF_HOME", workspace.home())
            .env("TF_VAR_kubeconfig", cluster.kubeconfig())
            .envs([
                ("CHECKPOINT_DISABLE", "1"),
                ("DISABLE_VERSION_CHECK", "true"),
                ("CI", "1"),
            ])
            .status()
            .with_context(|| format!("Cannot run `{line}`"))?;
        ensure!(status.success(), "`{line}` failed");
    }

    let tofu = |stack: &str, line: &str| {
        let line = format!("-chdir=cdk/cdktf.out/stacks/{stack} {line}");
        println!("$ tofu {line}");
        workspace
            .run(&line.split(' ').collect::<Vec<_>>())
            .assert_success()
    };
    tofu("platform", "init");
    tofu("platform", "validate");

    workspace.env("TF_VAR_kubeconfig", cluster.kubeconfig());
    let outputs = tofu("shop", "output -json").json();
    ensure!(
        outputs["status"]["value"] == "deployed" && outputs["spec"]["value"]["replicas"] == 2,
        "Wrong outputs: {outputs}"
    );
    tofu("shop", "plan -detailed-exitcode");
    tofu("shop", "destroy -auto-approve");
    Ok(())
}
