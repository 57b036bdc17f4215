//! A plan that renders many real charts from their folders.

use anyhow::Context;
use serde_json::json;
use testbed::{Program, Repository};

use super::releases::RIVALS;
use super::{Contender, Scenario};
use crate::bench::Options;
use crate::bench::figures::Command;
use crate::chart_folder::ChartFolder;
use crate::provider::Provider;

const COUNT: usize = 55;
const KUBE_VERSION: &str = "1.34.3";

pub(super) fn rendered(options: &Options) -> anyhow::Result<Scenario> {
    let folder = options
        .charts
        .as_deref()
        .context("`folders` needs --charts")?;
    let available = ChartFolder::all_in(folder)?;
    // An even sample, so that nobody chooses the charts.
    let sample = available.iter().step_by((available.len() / COUNT).max(1));
    let charts: Vec<_> = sample
        .filter(|chart| renders_its_name(chart))
        .take(COUNT)
        .collect();

    let contender = |provider: Provider| {
        let source = provider.helm_type("template");
        let render = |(index, chart): (usize, &&ChartFolder)| {
            format!(
                "data {source:?} \"chart{index}\" {{
  name         = var.stamp
  chart        = {}
  kube_version = {KUBE_VERSION:?}
}}
",
                json!(chart.path)
            )
        };
        let sources: String = charts.iter().enumerate().map(render).collect();
        let manifests =
            (0..charts.len()).map(|index| format!("data.{source}.chart{index}.manifest"));
        let holding_stamp = format!(
            "[for text in [{}] : 1 if nonsensitive(sensitive(strcontains(text, var.stamp)))]",
            manifests.collect::<Vec<_>>().join(", ")
        );
        let work = format!("Rendering {} public charts from folders", charts.len());
        Contender::reading(&work, provider, &sources, &holding_stamp, charts.len())
    };
    Ok(Scenario::new(Repository::serve(&[]), RIVALS.map(contender)).with_idle())
}

/// Whether Helm renders it with its default values, and the release's name is in the result.
fn renders_its_name(chart: &ChartFolder) -> bool {
    let name = Command::Plan.stamp();
    let mut template = Program::Helm.command();
    template
        .args(["template", "--kube-version", KUBE_VERSION, name])
        .arg(&chart.path);
    let output = testbed::run(template);
    output.success() && output.stdout.contains(name)
}
