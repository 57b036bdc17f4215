//! `make corpus`: does every chart in a folder install, plan empty and go away again?

mod batch;
mod helm_view;
mod report;

use std::path::PathBuf;

use anyhow::ensure;
use testbed::Cluster;

use crate::chart_folder::ChartFolder;
use batch::{Batch, Scenario};
use report::{Outcome, Stage};

#[derive(clap::Args)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is a flag of the command"
)]
pub(crate) struct Options {
    /// A folder with one folder per chart
    charts: PathBuf,
    /// The provider's binary
    #[arg(long)]
    provider: PathBuf,
    /// Only the charts whose folder's name ends with one of these
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Uses terraform instead of tofu
    #[arg(long)]
    terraform: bool,
    /// Uses hashicorp/helm instead of Windlass, to see whether a chart fails there too
    #[arg(long)]
    peer: bool,
    /// Also upgrades, and checks `helm list`, `helm get values` and `helm history`
    #[arg(long)]
    upgrade: bool,
    /// Also installs each chart with hashicorp/helm, moves it to Windlass and upgrades it
    #[arg(long, conflicts_with = "peer")]
    compare: bool,
    /// Charts in one run of the CLI
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
    /// Each release's timeout, in seconds
    #[arg(long, default_value_t = 120)]
    timeout: u32,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let mut charts = ChartFolder::all_in(&options.charts)?;
    if !options.only.is_empty() {
        charts.retain(|chart| {
            options
                .only
                .iter()
                .any(|ending| chart.label.ends_with(ending))
        });
        ensure!(
            !charts.is_empty(),
            "no chart's folder ends with one of {:?}",
            options.only
        );
    }

    let mut installs = try_all(&charts, Scenario::Install, options)?;
    let verdict = report::print(&mut installs);
    if options.upgrade && !options.peer {
        report::print_forecasts(&installs);
    }
    if options.compare {
        eprintln!("Moving from hashicorp/helm");
        report::print_comparison(&installs, &try_all(&charts, Scenario::Move, options)?)?;
    }
    verdict
}

fn try_all<'a>(
    charts: &'a [ChartFolder],
    scenario: Scenario,
    options: &Options,
) -> anyhow::Result<Vec<Outcome<'a>>> {
    let mut cluster = None;
    let mut outcomes = Vec::new();
    let mut suspects = Vec::new();
    for batch in deal(charts, options.batch.into()) {
        let shared = batch.len() > 1;
        for outcome in try_batch(&mut cluster, &batch, scenario, options)? {
            // Charts can clash over cluster-wide objects, so only a failure alone counts.
            match outcome.failure {
                Some((Stage::Render | Stage::UpgradeWithHelm, _)) | None => outcomes.push(outcome),
                Some(_) if shared => suspects.push(outcome.chart),
                Some(_) => outcomes.push(outcome),
            }
        }
        eprintln!(
            "{} of {} done, {} to try alone",
            outcomes.len(),
            charts.len(),
            suspects.len()
        );
    }
    for chart in suspects {
        eprintln!("Trying {} alone", chart.label);
        outcomes.extend(try_batch(&mut cluster, &[chart], scenario, options)?);
    }
    Ok(outcomes)
}

/// Deals the charts out like cards: neighbours are often siblings that own the same CRDs.
fn deal(charts: &[ChartFolder], size: usize) -> impl Iterator<Item = Vec<&ChartFolder>> {
    let batches = charts.len().div_ceil(size);
    (0..batches).map(move |first| charts.iter().skip(first).step_by(batches).collect())
}

/// Keeps the cluster for the next batch unless something may be left on it.
fn try_batch<'a>(
    clean: &mut Option<Cluster>,
    charts: &[&'a ChartFolder],
    scenario: Scenario,
    options: &Options,
) -> anyhow::Result<Vec<Outcome<'a>>> {
    let cluster = clean.take().unwrap_or_else(Cluster::start);
    let outcomes = Batch::new(&cluster, charts, scenario, options).run()?;
    let all_passed = outcomes.iter().all(|outcome| outcome.failure.is_none());
    if scenario == Scenario::Install && all_passed && cluster.names("crd").is_empty() {
        *clean = Some(cluster);
    }
    Ok(outcomes)
}
