//! `make addons`: every add-on with its real chart, on a throwaway cluster.

mod later_changes;
mod traefik;
mod unread;

use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use testbed::{Cli, Cluster, Program, Workspace, repository_root, text};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The provider's binary
    #[arg(long)]
    provider: PathBuf,
    /// Traefik's binary
    #[arg(long)]
    traefik: PathBuf,
    /// A folder with each add-on's chart, unpacked under its own name, at the pinned version
    charts: PathBuf,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let charts = options
        .charts
        .canonicalize()
        .context("cannot find the folder of charts")?;
    let cluster = Cluster::start();
    let tf = Workspace::empty(Cli::Tofu, &options.provider);
    tf.copy(repository_root().join("examples/addons"));
    tf.env("TF_VAR_kubeconfig", cluster.kubeconfig());
    tf.env("TF_VAR_chart_mirror", &charts);

    let mut checked = Vec::new();
    let mut unread = Vec::new();
    for controller in ["traefik", "nginx"] {
        tf.env("TF_VAR_controller", controller);
        println!("With {controller}: applied in {:.1?}", tf.apply().elapsed);
        println!("An empty plan took {:.1?}", tf.assert_empty_plan().elapsed);
        for (key, release) in tf.output("releases").as_object().into_iter().flatten() {
            if checked.contains(release) {
                continue;
            }
            let chart = charts.join(text(&release["chart"]));
            let namespace = cluster.within(text(&release["namespace"]));
            // Against the cluster, since a chart may read a value only when `lookup` finds something.
            let template = || {
                let mut command = namespace.command(Program::Helm);
                command
                    .args(["template", "--dry-run=server", text(&release["name"])])
                    .arg(&chart);
                command
            };
            let findings = unread::check(&template, &values_of(&cluster, release))?;
            println!(
                "  {key}: {} of {} values are read",
                findings.total - findings.unread.len(),
                findings.total
            );
            unread.extend(findings.unread.iter().map(|path| format!("{key}: {path}")));
            checked.push(release.clone());
        }
    }
    ensure!(
        unread.is_empty(),
        "the charts do not read these values:\n{}",
        unread.join("\n")
    );
    ensure!(
        checked.len() == 16,
        "only the two ingress controllers should have changed, among 14"
    );

    later_changes::check(&tf, &cluster, &charts)?;
    traefik::check(&options.traefik, &cluster, &tf.output("releases"))?;

    println!("Destroyed in {:.1?}", tf.destroy().elapsed);
    let releases = cluster
        .helm(&["list", "--all-namespaces", "--output=json"])
        .json();
    ensure!(releases == json!([]), "releases remain: {releases}");
    let kinds = "deployments,daemonsets,statefulsets,ingresses,mutatingwebhookconfigurations,validatingwebhookconfigurations";
    let remains = cluster
        .kubectl(&["get", kinds, "--all-namespaces", "--output=name"])
        .stdout;
    ensure!(remains.trim().is_empty(), "objects remain:\n{remains}");
    Ok(())
}

/// The values that Helm reports for an entry of the output `releases`.
pub(crate) fn values_of(cluster: &Cluster, release: &Value) -> Value {
    let namespace = cluster.within(text(&release["namespace"]));
    namespace
        .helm(&["get", "values", text(&release["name"]), "--output=json"])
        .json()
}
