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

/// How a PEM block of an RSA key begins, in base64.
const RSA_KEY: &str = "LS0tLS1CRUdJTiBSU0Eg";

pub(super) fn even_sample(options: &Options) -> anyhow::Result<Scenario> {
    rendered(options, "public charts from folders", |_| true)
}

/// Finding primes takes most of the time of the whole sample, and about as long in Rust as in Go.
pub(super) fn without_keys(options: &Options) -> anyhow::Result<Scenario> {
    let has_no_key = |manifest: &str| !manifest.contains(RSA_KEY);
    rendered(options, "public charts that make no RSA key", has_no_key)
}

fn rendered(
    options: &Options,
    title: &str,
    is_wanted: fn(&str) -> bool,
) -> anyhow::Result<Scenario> {
    let folder = options
        .charts
        .as_deref()
        .context("`folders` needs --charts")?;
    let available = ChartFolder::all_in(folder)?;
    // An even sample, so that nobody chooses the charts.
    let sample = available.iter().step_by((available.len() / COUNT).max(1));
    let charts: Vec<_> = sample
        .filter_map(|chart| Some((chart, manifest_with_its_name(chart)?)))
        .take(COUNT)
        .filter_map(|(chart, manifest)| is_wanted(&manifest).then_some(chart))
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
        let work = format!("Rendering {} {title}", charts.len());
        Contender::reading(&work, provider, &sources, &holding_stamp, charts.len())
    };
    Ok(Scenario::new(Repository::serve(&[]), RIVALS.map(contender)).with_idle())
}

/// What Helm renders with the default values, if the release's name is in it.
fn manifest_with_its_name(chart: &ChartFolder) -> Option<String> {
    let name = Command::Plan.stamp();
    let mut template = Program::Helm.command();
    template
        .args(["template", "--kube-version", KUBE_VERSION, name])
        .arg(&chart.path);
    let output = testbed::run(template);
    (output.success() && output.stdout.contains(name)).then_some(output.stdout)
}
