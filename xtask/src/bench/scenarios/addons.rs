//! The add-on set, beside the same charts and values as a chain of `helm_release` resources.

use anyhow::{Context, ensure};
use serde_json::{Map, Value, json};
use testbed::{Cli, Cluster, Repository, text};

use super::{Contender, Scenario};
use crate::addons::values_of;
use crate::bench::Options;
use crate::bench::evidence::Evidence;
use crate::bench::figures::Command;
use crate::bench::rig::Rig;
use crate::chart_folder::ChartFolder;
use crate::provider::Provider;

const EXAMPLE: (&str, &str) = (
    "addons/main.tf",
    include_str!("../../../../examples/addons/main.tf"),
);
const CONFIGURATION: &str = r#"module "addons" {
  source       = "./addons"
  kubeconfig   = var.kubeconfig
  chart_mirror = var.repository
}

output "releases" {
  value = module.addons.releases
}
"#;

pub(super) fn whole_set(options: &Options, rig: &mut Rig) -> anyhow::Result<Scenario> {
    let folder = options
        .addon_charts
        .as_deref()
        .context("the add-on set: --addon-charts is missing")?;
    let repository = Repository::serve(&[]);
    for chart in ChartFolder::all_in(folder)? {
        chart.publish(&repository)?;
    }

    let releases = rig.on_cluster(|cluster| installed_releases(cluster, &repository, options))?;
    let (count, work) = (releases.len(), format!("{} add-ons", releases.len()));
    let evidence = Evidence::Releases(count);
    let mut ours = Contender::new(
        &work,
        Provider::Windlass,
        CONFIGURATION.to_owned(),
        1,
        evidence,
    );
    ours.files.push((EXAMPLE.0, EXAMPLE.1.to_owned()));
    let mut peer = Contender::new(&work, Provider::Helm, String::new(), count, evidence);
    peer.files
        .push(("chain.tf.json", chain(&releases).to_string()));
    for contender in [&mut ours, &mut peer] {
        contender.commands = &[Command::Create, Command::Plan, Command::Destroy];
    }
    Ok(Scenario::new(repository, [ours, peer]))
}

/// Installs the set once, to learn its releases and their values, in an order that works.
fn installed_releases(
    cluster: &Cluster,
    repository: &Repository,
    options: &Options,
) -> anyhow::Result<Vec<Value>> {
    let workspace = Provider::Windlass.workspace(Cli::Tofu, &options.provider, cluster);
    workspace.set("repository", repository.url());
    workspace.write(CONFIGURATION);
    workspace.file(EXAMPLE.0, EXAMPLE.1);
    workspace.init();
    let output = workspace.start_apply().wait();
    ensure!(output.success(), "{output}");

    let listed = workspace.output("releases");
    let mut releases: Vec<_> = listed
        .as_object()
        .into_iter()
        .flat_map(Map::values)
        .cloned()
        .collect();
    for release in &mut releases {
        release["values"] = values_of(cluster, release);
    }
    // A release's record is last written when it is ready, and so before any that needs it.
    releases.sort_by_cached_key(|release| {
        let record = format!("sh.helm.release.v1.{}.v1", text(&release["name"]));
        let record = cluster
            .within(text(&release["namespace"]))
            .get("secret", &record);
        text(&record["metadata"]["resourceVersion"])
            .parse::<u64>()
            .ok()
    });
    Ok(releases)
}

fn chain(releases: &[Value]) -> Value {
    let resources = releases.iter().enumerate().map(|(index, release)| {
        let values = release["values"]
            .to_string()
            .replace("${", "$${")
            .replace("%{", "%%{");
        let previous = index
            .checked_sub(1)
            .map(|previous| format!("helm_release.addon{previous}"));
        let resource = json!({
            "name": release["name"],
            "namespace": release["namespace"],
            "create_namespace": true,
            "repository": "${var.repository}",
            "chart": release["chart"],
            "version": release["version"],
            "values": [values],
            "wait": true,
            "depends_on": previous.as_slice(),
        });
        (format!("addon{index}"), resource)
    });
    json!({"resource": {"helm_release": resources.collect::<Map<_, _>>()}})
}
