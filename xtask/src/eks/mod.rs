//! `make eks`: modules/eks against moto and a throwaway cluster.

mod aws;
mod bad_input;
mod first_apply;
mod later_changes;

use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Value, json};
use testbed::{Chart, Cli, Cluster, Workspace, items, repository_root, text, wait_until};

use self::aws::Aws;

const STAND_IN: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }}";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The provider's binary
    #[arg(long)]
    provider: PathBuf,
    /// A Python that has moto
    #[arg(long)]
    python: PathBuf,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let started = Instant::now();
    let announce = |step: &str| println!("{:>4} s  {step}", started.elapsed().as_secs());

    let aws = Aws::start(&options.python)?;
    announce("The example is valid");
    validate_example(options, &aws)?;

    let cluster = Cluster::start();
    let tf = Workspace::empty(Cli::Tofu, &options.provider);
    aws.connect(&tf);
    tf.set("kubeconfig", cluster.kubeconfig());
    tf.chart(&Chart::new("stand-in").template("map.yaml", STAND_IN));
    std::os::unix::fs::symlink(repository_root().join("modules/eks"), tf.path().join("eks"))?;
    tf.file("providers.tf", fixture("providers.tf")?);

    announce("Bad input fails in the plan");
    bad_input::check(&tf);

    announce("The first apply");
    tf.write(fixture("main.tf")?);
    tf.run(&["get"]).assert_success();
    tf.apply();
    first_apply::check(&tf, &cluster);

    announce("After other people's changes to the account, the plan is empty");
    aws.change_account();
    tf.assert_empty_plan();

    later_changes::check(&tf, announce)?;

    announce("The destroy");
    tf.destroy();
    assert_eq!(
        cluster
            .helm(&["list", "--all-namespaces", "--output=json"])
            .json(),
        json!([])
    );
    wait_until("the project to go", || !cluster.exists("namespace", "shop"));
    announce("modules/eks passed");
    Ok(())
}

fn validate_example(options: &Options, aws: &Aws) -> anyhow::Result<()> {
    let tf = Workspace::empty(Cli::Tofu, &options.provider);
    aws.connect(&tf);
    let example = "examples/eks/main.tf";
    tf.file(example, std::fs::read(repository_root().join(example))?);
    std::os::unix::fs::symlink(repository_root().join("modules"), tf.path().join("modules"))?;
    for command in ["get", "validate"] {
        tf.run(&["-chdir=examples/eks", command]).assert_success();
    }
    Ok(())
}

fn fixture_path(name: &str) -> PathBuf {
    repository_root().join("modules/eks/test").join(name)
}

fn fixture(name: &str) -> std::io::Result<String> {
    std::fs::read_to_string(fixture_path(name))
}

/// The attributes of one instance of a resource in the module `full`.
fn full(tf: &Workspace, resource: &str, key: &str) -> Value {
    tf.attributes(&format!("module.full.{resource}[{key:?}]"))
}

/// The principals that may assume an admin role, in order.
fn trusted_by(tf: &Workspace, role: &str) -> Vec<Value> {
    let role = full(tf, "aws_iam_role.admin", role);
    let policy: Value = serde_json::from_str(text(&role["assume_role_policy"])).unwrap_or_default();
    let mut principals = items(&policy["Statement"][0]["Principal"]["AWS"]).to_vec();
    principals.sort_by_key(ToString::to_string);
    principals
}
